"""How queued work becomes stored memory: batches, staging and the commit."""
