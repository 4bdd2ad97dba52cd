"""Removing text from everything that Engram wrote."""
