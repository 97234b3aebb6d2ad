"""The Harkback service."""
