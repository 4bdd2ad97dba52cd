"""Readers of the files that people already have."""
