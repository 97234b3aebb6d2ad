"""Reads records from JSON, JSON Lines and CSV files, for the command line."""
