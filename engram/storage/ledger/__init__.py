"""The SQLite ledger: the truth about what arrived and what is still to do."""
