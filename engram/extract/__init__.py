"""Finding facts in a conversation, by rules or with a language model."""
