"""Recall: from a question to the few memories that answer it, one stage a file."""
