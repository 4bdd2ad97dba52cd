"""Long-term memory for AI agents. `Client` and the models in `engram.model` are the whole public API."""
