"""The two blocks that go into the agent's prompt."""
