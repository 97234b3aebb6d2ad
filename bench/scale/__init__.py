"""How the service holds up with a long history, with many users, and while it is busy."""
