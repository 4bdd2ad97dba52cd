"""Memory for the programs of other libraries."""
