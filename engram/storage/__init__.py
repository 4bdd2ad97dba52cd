"""LanceDB for text, the SQLite ledger for work, and DuckDB for analytics."""
