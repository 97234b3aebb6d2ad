"""Collections of JSON records, and SQL over them."""
