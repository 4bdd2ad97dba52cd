"""What a request does at once: accept events, remember, list, resolve, back up."""
