"""Memory for Claude Code, Codex and Gemini CLI, through their hooks: one adapter, and a table for each."""
