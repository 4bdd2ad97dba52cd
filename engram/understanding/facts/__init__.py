"""Finding the facts and the profile in a conversation, with no language model."""
