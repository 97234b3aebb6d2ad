"""Memory during a call in progress, where nothing may hold up speech."""
