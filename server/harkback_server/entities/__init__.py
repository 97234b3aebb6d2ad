"""Mentions, links and corrections of stored turns, and batch linking."""
