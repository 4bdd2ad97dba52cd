"""Tracks tool failures that have no fix yet, so that an unrelated success starts no flow run."""

import time
from dataclasses import dataclass, field

from engram.domain.payloads import Failure, ToolOutcome
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.ledger.work import WorkQueue
from engram.understanding.tool_errors.jobs import as_step, only_looks, same_job
from engram.understanding.tool_errors.wording import unfixed

_FAILURES_WATCHED = 200
_SCOPES_WATCHED = 500
_STEPS_KEPT = 3
_REREAD_SECONDS = 60
"""Failures also arrive by other ways than events: from a child that ended, or in an import."""


@dataclass
class Watched:
    failure: Failure
    agent: str
    thread: str | None
    steps: list[str] = field(default_factory=list)


@dataclass
class _Scope:
    watched: dict[str, Watched] = field(default_factory=dict)
    read_at: float | None = None


class ToolWatch:
    """Kept in memory and rebuilt from the stores, so a restart loses only the steps towards a fix.

    Call it inside a ledger transaction, which is also its lock.
    """

    def __init__(self, memories: Memories, work: WorkQueue) -> None:
        self._memories = memories
        self._work = work
        self._scopes: dict[str, _Scope] = {}

    def in_scope(self, scope: str) -> dict[str, Watched]:
        """A scope's unfixed failures by fact id, oldest first. The caller may change the dict."""
        if len(self._scopes) > _SCOPES_WATCHED:
            self._scopes = {}
        known = self._scopes.setdefault(scope, _Scope())
        if known.read_at is None or time.monotonic() - known.read_at > _REREAD_SECONDS:
            known.watched = self._read(scope) | known.watched
            known.read_at = time.monotonic()
        while len(known.watched) > _FAILURES_WATCHED:
            del known.watched[next(iter(known.watched))]
        return known.watched

    def _read(self, scope: str) -> dict[str, Watched]:
        errors = where.all_of(where.equals(scope=scope, type="error", source_kind="tool"), where.CURRENT)
        watched = {
            fact.id: Watched(failure, fact.agent, fact.thread)
            for fact in reversed(self._memories.top(errors, ["said_at"], _FAILURES_WATCHED))
            if (failure := unfixed(fact))
        }
        for payload in self._work.payloads_in("remember-tool-error", scope):
            waiting = ToolOutcome.model_validate_json(payload)
            watched.pop(waiting.failure.id, None)
            if waiting.worked is None:
                watched[waiting.failure.id] = Watched(waiting.failure, waiting.agent, waiting.thread)
        return watched


def fixes(watched: Watched, tool: str, call: str) -> bool:
    failure = watched.failure
    return failure.tool == tool and same_job(failure.call, failure.message, call)


def note_step(watched: list[Watched], tool: str, call: str) -> None:
    if watched and call and not only_looks(tool, call):
        step = as_step(tool, call)
        for each in watched:
            each.steps = [*(other for other in each.steps if other != step), step][-_STEPS_KEPT:]
