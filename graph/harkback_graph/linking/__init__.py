"""Decides which of a user's mentions are the same entity. A wrong merge is worse than a missed one."""
