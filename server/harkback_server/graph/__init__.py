"""The graph in the service: its Kuzu projection, each active user's view of it, and what they are asked."""
