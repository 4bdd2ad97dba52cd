"""The running service as the routes see it, and its status."""

from dataclasses import dataclass, field
from typing import Annotated, Protocol

from fastapi import Depends, Request

from engram.base.hook_names import Hook
from engram.model import Status, WorkCounts
from engram.runtime.engine import Engine
from engram.service.language import LanguageAdvice
from engram.storage.lance import where
from engram.storage.ledger.work import Trouble


class Runner(Protocol):
    ready: bool
    problem: str | None

    def paused(self) -> set[Hook]: ...

    def is_busy(self, paused: set[Hook]) -> bool: ...


@dataclass
class Service:
    engine: Engine
    prefect_url: str
    runner: Runner | None = None
    """None until Prefect is imported."""
    _language: LanguageAdvice = field(default_factory=LanguageAdvice, init=False)

    def status(self) -> Status:
        engine, runner, work = self.engine, self.runner, self.engine.ledger.work
        paused = runner.paused() if runner else set()
        busy = runner.is_busy(paused) if runner else bool(work.due_hooks())
        waiting = work.waiting_by_hook()
        episodes = engine.memories.count(where.EPISODES)
        problems = [
            runner.problem if runner else "Engram is starting. Ask again in a moment.",
            *(
                f"{hook} is paused, with {waiting.get(hook, 0)} waiting. Resume it in the Prefect UI."
                for hook in sorted(paused)
            ),
            *map(explain, work.troubles()),
            engine.models.embedder.problem or self._embedder_change(),
            engine.models.reranker.problem if engine.models.reranker else None,
            *list(engine.problems.values()),
            self._language.text(engine, episodes),
        ]
        return Status(
            ready=bool(runner and runner.ready),
            busy=busy,
            facts=engine.memories.count(where.FACTS),
            episodes=episodes,
            work=WorkCounts(
                waiting=sum(waiting.values()),
                done=engine.ledger.marks.count("done"),
                skipped=engine.ledger.marks.count("skipped"),
                failed=work.count("failed"),
            ),
            problems=list(dict.fromkeys(filter(None, problems))),
        )

    def _embedder_change(self) -> str | None:
        engine = self.engine
        if engine.stored_embedder is None or engine.vectors_are_current or not engine.memories.count():
            return None
        return (
            f"The embedding model changed from {engine.stored_embedder}. Recall uses keywords while"
            " everything is embedded again; there is nothing to do."
        )


def explain(trouble: Trouble) -> str:
    if trouble.failed:
        return f"{trouble.hook}: {trouble.count} failed for good. {trouble.message} Then run `engram retry`."
    return f"{trouble.hook}: {trouble.count} waiting to be tried again. {trouble.message}"


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _engine(request: Request) -> Engine:
    return (await _service(request)).engine


TheService = Annotated[Service, Depends(_service)]
TheEngine = Annotated[Engine, Depends(_engine)]
