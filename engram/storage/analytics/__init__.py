"""Counts and timings in DuckDB. No text of a user's goes there."""
