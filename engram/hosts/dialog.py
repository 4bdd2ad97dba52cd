"""How an installer talks to its user."""

from typing import Protocol


class Dialog(Protocol):
    """Every default is the safe answer, and the one that `--yes` takes."""

    def say(self, text: str) -> None: ...

    def confirm(self, question: str, *, default: bool) -> bool: ...

    def ask(self, question: str, *, default: str) -> str: ...
