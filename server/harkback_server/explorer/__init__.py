"""The explorer: a local page that shows a user's graph. It is a client of the service, like any other."""
