"""Entities: finding mentions, linking them, and the graph that they form."""
