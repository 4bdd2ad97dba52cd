"""Telling facts that conflict from those that repeat each other or can both be true."""

from engram.understanding.conflicts.verdict import compare

__all__ = ["compare"]
