"""One request for context, with what both blocks need to know about it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engram.base.hook_names import Hook
from engram.context.render import Item, item_of
from engram.domain.record import Record
from engram.model.requests import ContextRequest
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.storage.lance import where
from engram.storage.ledger.marks import FILE_MARK
from engram.storage.ledger.sessions import Period
from engram.text.chunks import clip_middle
from engram.text.wrappers import strip_wrappers
from engram.understanding.tool_errors.wording import is_failed_lookup

_QUERY_CHARS = 2_000
_LOADED_BYTES = 20_000
"""Hosts cut a longer file; OpenClaw does at this many characters."""
_PARTS: dict[Hook, where.Where] = {
    "learn-correction": where.equals(type="correction"),
    "summarize-session": where.SUMMARIES,
    "remember-tool-error": where.equals(type="error"),
    "ingest-research": where.equals(source_kind="research"),
    "ingest-bookmarks": where.equals(source_kind="bookmark"),
    "sync-workspace": where.equals(source_kind="workspace"),
}
"""What leaves the context when a hook is disabled."""


@dataclass
class ContextQuery:
    engine: Engine
    request: ContextRequest
    caller: Caller
    period: Period

    @cached_property
    def message(self) -> str:
        """The user's message that the agent is about to answer."""
        said = [message.content for message in self.request.recent[-1:] if message.role == "user"]
        return clip_middle(strip_wrappers(self.request.query or "".join(said)).strip(), _QUERY_CHARS)

    @cached_property
    def injectable(self) -> where.Where:
        return where.all_of(self._allowed, where.CURRENT)

    @cached_property
    def findable(self) -> where.Where:
        """What the message can bring in."""
        return where.all_of(self._allowed, where.FINDABLE)

    @cached_property
    def _allowed(self) -> where.Where:
        unwanted = [part for hook, part in _PARTS.items() if not self.engine.settings.runs(hook)]
        if loaded := self._loaded_records():
            unwanted.append(where.one_of("record", loaded))
        return where.all_of(self.caller.viewer.injectable(), *map(where.negate, unwanted))

    def most_important(self, condition: where.Where, limit: int) -> list[Record]:
        """The facts of the highest importance, after decay."""
        some = self.engine.memories.top(
            where.all_of(self.injectable, condition), ["importance", "said_at"], limit * 5
        )
        return sorted(some, key=lambda fact: (fact.importance_now(), fact.said_at), reverse=True)[:limit]

    def newest(self, condition: where.Where, limit: int) -> list[Record]:
        return self.engine.memories.top(
            where.all_of(self.injectable, condition), ["said_at", "received_at"], limit
        )

    def failures(self, tools: Sequence[str] | None, limit: int) -> list[Record]:
        """The newest tool failures, without the lookups that merely found nothing."""
        of_tools = None if tools is None else where.has_any("tags", tools)
        found = self.newest(where.all_of(where.equals(type="error"), of_tools), limit * 5)
        return [fact for fact in found if not is_failed_lookup(fact)][:limit]

    def items(self, records: list[Record]) -> list[Item]:
        return [self.item(record) for record in records]

    def item(self, record: Record, question: Record | None = None) -> Item:
        return item_of(record, self.engine.zone, self.caller.project, question)

    def host_loaded(self, name: str) -> bool:
        """Whether the host puts this workspace file into the prompt itself."""
        workspace = self.engine.settings.agent(self.caller.agent).workspace or Path()
        return any(workspace / loaded == workspace / name for loaded in self.request.already_loaded)

    def _loaded_records(self) -> list[str]:
        workspace = self.engine.settings.agent(self.caller.agent).workspace
        if not self.request.already_loaded or workspace is None:
            return []
        files = self.engine.ledger.marks.starting_with(FILE_MARK)
        return [
            key.removeprefix(FILE_MARK)
            for key, path in files.items()
            if self.host_loaded(path) and _fits(workspace / path)
        ]


def _fits(path: Path) -> bool:
    """Whether a host that loads the file loads all of it."""
    with suppress(OSError):
        return path.stat().st_size <= _LOADED_BYTES
    return False
