"""Export and import of a whole home, as JSON Lines."""
