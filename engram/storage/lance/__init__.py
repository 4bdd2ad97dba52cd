"""LanceDB, the only place where lasting text lives."""
