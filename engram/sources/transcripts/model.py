"""The common form of imported conversations."""

from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel, ConfigDict

from engram.model.fields import Name, Role, Time
from engram.model.session import OWNER, Session
from engram.sources.bookmarks.model import Words


class ChatMessage(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    id: Name
    role: Role
    text: Words
    at: Time | None = None
    user: Name = OWNER
    """Who said it or, for the assistant, who was answered."""
    name: Name | None = None


class Conversation(BaseModel):
    """The messages of one session that belong to one scope: a person's, or a group's."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    key: Words
    """The same each time that the transcript is read, however much it has grown."""
    session: Session
    messages: list[ChatMessage]


@dataclass
class Transcripts:
    format: str
    conversations: list[Conversation] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What was left out, each with its place in the file."""
    host_owners: set[str] = field(default_factory=set)
    """Senders whom the host calls owners. That alone does not make them Engram's."""

    def add(
        self, key: str, session: Session, messages: list[ChatMessage], near: datetime | None = None
    ) -> None:
        """One private session can hold several people's messages; each gets a conversation of their own.

        `near` stands in for the time if no message has one.
        """
        by_user: dict[str, list[ChatMessage]] = {}
        # A message without a time takes its neighbour's.
        at = next((said.at for said in messages if said.at), near)
        for said in messages:
            at = said.at = said.at or at
            by_user.setdefault(session.user if session.group else said.user, []).append(said)
        for user, theirs in by_user.items():
            own = session.model_copy(update={"user": user})
            self.conversations.append(Conversation(key=key, session=own, messages=theirs))
