"""The routes, one module for each topic. Those outside /v1 serve only our own adapters and commands."""
