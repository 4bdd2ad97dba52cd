"""How an event becomes work, and work becomes stored memory."""
