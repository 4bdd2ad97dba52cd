"""Reads facts, corrections, conflicts and tool errors out of text. Nothing here writes to a store."""
