"""Noticing that the user says something moved, is off, is done or is no longer so, and which fact that is."""
