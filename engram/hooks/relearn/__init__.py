"""Judging again what was learned from conversations without a language model."""
