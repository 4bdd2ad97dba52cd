"""The error classes. Their messages end in the next step and never quote a user's text."""


class EngramError(Exception):
    """An expected failure: shown as a sentence, without a traceback."""


class BadInput(EngramError):
    """The caller's request or file cannot be used as it is."""


class NotFound(BadInput):
    """There is no such thing, or the caller may not see it."""


class AlreadyDone(BadInput):
    """The request made sense once, but what it asks for has been settled since."""


class Forbidden(BadInput):
    """The caller's token is good, but not for this."""


class WorkError(EngramError):
    """A piece of work could not be done. `code` is what Prefect and DuckDB are told."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Unavailable(WorkError):
    """Something that the work needs is down or misconfigured. The work is fine, and waits without limit.

    `persistent` failures (a wrong key) back off further than transient ones (a 429).
    `retry_after` is the number of seconds to wait, where that is known.
    """

    def __init__(
        self, code: str, message: str, persistent: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(code, message)
        self.persistent = persistent
        self.retry_after = retry_after


class Damaged(Unavailable):
    """A store's files cannot be read. Work waits for the repair."""

    def __init__(self, message: str) -> None:
        super().__init__("damaged", message, persistent=True)

    def __reduce__(self) -> tuple[type["Damaged"], tuple[str]]:
        return type(self), (self.message,)


class BadReply(WorkError):
    """A model answered, but unusably: cut off, unparsable or refusing. Tried a bounded number of times."""
