"""The language work that is done once for each turn: noise, passages, terms and vectors."""
