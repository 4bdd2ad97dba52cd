"""Who is talking, and what they said."""

from engram.model.fields import Input, Name, Role, Text, Time

OWNER = "owner"
MAIN_AGENT = "main"


class Session(Input):
    id: Name
    user: Name = OWNER
    """In a group, whoever is speaking."""
    agent: Name = MAIN_AGENT
    group: Name | None = None
    project: Name | None = None
    parent: Name | None = None
    """For a subagent, the id of the session that spawned it."""
    channel: Name | None = None


class Message(Input):
    role: Role
    content: Text
    id: Name | None = None
    name: Name | None = None
    at: Time | None = None
