"""What the command shows before it asks. The command imports this, so it imports nothing heavy."""

from engram.model import Forgotten
from engram.model.fields import Output


class Loss(Output):
    id: str
    kind: str
    text: str
    kept: str
    """The rest of a message or summary, which stays."""
    cut: str = ""
    """The sentences that such a one loses."""


class Preview(Forgotten):
    scope: str
    losses: list[Loss]
    """The first of them, facts before episodes."""
