"""One user's turns in memory, laid out for search."""
