"""Python clients for Harkback, long-term memory for voice agents."""
