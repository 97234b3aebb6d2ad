"""Each call of the service, written once for both clients: a file a service."""
