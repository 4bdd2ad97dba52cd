"""Judging facts against each other: corrections, conflicts, entities and tool errors."""
