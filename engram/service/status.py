"""The running service as the routes see it, and its status."""

from dataclasses import dataclass, field
from typing import Annotated, Protocol

from fastapi import Depends, Request

from engram.base.errors import Forbidden
from engram.base.hook_names import HOOKS, Hook
from engram.model import Status, WorkCounts
from engram.operations.pauses import open_requests, paused_hooks
from engram.operations.switches import HookState, Switch
from engram.runtime.engine import Engine
from engram.service.guard import ADMINISTRATOR_ONLY, APART
from engram.service.lag import Lag
from engram.service.language import LanguageAdvice
from engram.storage.damage import notices
from engram.storage.lance import where
from engram.storage.ledger.work import Trouble


class Runner(Protocol):
    ready: bool
    problem: str | None

    def switched_off(self) -> dict[Switch, set[Hook]]: ...

    def is_busy(self, paused: set[Hook]) -> bool: ...


@dataclass
class Service:
    engine: Engine
    prefect_url: str
    runner: Runner | None = None
    """None until Prefect is imported."""
    lag: Lag = field(default_factory=Lag, init=False)
    _language: LanguageAdvice = field(default_factory=LanguageAdvice, init=False)

    def measure_lag(self) -> None:
        ledger = self.engine.ledger
        self.lag.measure(ledger.work, paused_hooks(ledger) if self.runner and self.runner.ready else HOOKS)

    def hooks(self) -> list[HookState]:
        ledger = self.engine.ledger
        off = self.runner.switched_off() if self.runner else {}
        paused, waiting = paused_hooks(ledger), ledger.work.waiting_by_hook()
        resuming = {hook for hook, request in open_requests(ledger).items() if request == "resume"}
        return [
            HookState(
                name=hook,
                enabled=self.engine.settings.runs(hook),
                paused=hook in paused,
                off_in_prefect=[switch for switch in off if hook in off[switch] - resuming],
                waiting=waiting.get(hook, 0),
            )
            for hook in HOOKS
        ]

    def status(self) -> Status:
        engine, runner, work = self.engine, self.runner, self.engine.ledger.work
        hooks = self.hooks()
        self.measure_lag()
        paused = {hook.name for hook in hooks if hook.paused}
        busy = runner.is_busy(paused) if runner else bool(set(work.due_hooks()) - paused)
        waiting = work.waiting_by_hook()
        episodes = engine.memories.count(where.EPISODES)
        problems = [
            runner.problem if runner else "Engram is starting. Ask again in a moment.",
            *map(explain_pause, hooks),
            self.lag.problem(),
            *map(explain, work.troubles()),
            engine.models.embedder.problem or self._embedder_change(),
            engine.models.reranker.problem if engine.models.reranker else None,
            *list(engine.problems.values()),
            *notices(engine.home),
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


def explain_pause(hook: HookState) -> str | None:
    step = f"Run `engram hooks resume {hook.name}`."
    if hook.paused:
        cause = ": its trigger is off in Prefect" if "trigger" in hook.off_in_prefect else ""
        return f"{hook.name} is paused, with {hook.waiting} waiting{cause}. {step}"
    if "schedule" in hook.off_in_prefect:
        return f"{hook.name} does not run by the clock: its schedule is off in Prefect. {step}"
    return None


def explain(trouble: Trouble) -> str:
    if trouble.failed:
        return f"{trouble.hook}: {trouble.count} failed for good. {trouble.message} Then run `engram retry`."
    return f"{trouble.hook}: {trouble.count} waiting to be tried again. {trouble.message}"


async def _service(request: Request) -> Service:
    """Everybody's memory is behind it. `access.py` has the way in for a scoped token."""
    if request.auth is not None:
        raise Forbidden(ADMINISTRATOR_ONLY)
    service: Service = request.app.state.service
    return service


async def _engine(request: Request) -> Engine:
    return (await _service(request)).engine


async def _lag(request: Request) -> Lag:
    """Large requests take no turns, since only a few of them run at once."""
    lag: Lag = request.app.state.service.lag
    return Lag() if APART in request.scope else lag


TheLag = Annotated[Lag, Depends(_lag)]
TheService = Annotated[Service, Depends(_service)]
TheEngine = Annotated[Engine, Depends(_engine)]
