"""Adapters for the programs that run agents."""
