"""The HTTP API and the life of the service process."""
