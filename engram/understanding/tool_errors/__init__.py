"""Failed tool calls: what is kept of them, and which later call is the fix."""
