"""The command line: a client of the service, one file a command."""
