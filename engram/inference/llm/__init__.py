"""Language models, reached through LiteLLM."""
