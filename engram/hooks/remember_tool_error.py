"""`remember-tool-error`: failures become facts, and a later success at the same job adds what worked."""

from functools import partial

from engram.base import clock
from engram.base.ids import derive_id
from engram.domain.importance import first_importance
from engram.domain.outcome import Edit, Outcome
from engram.domain.payloads import Failure, ToolOutcome
from engram.domain.record import Fact, Record
from engram.model import ToolResult
from engram.runtime.callers import Caller
from engram.runtime.engine import Engine
from engram.runtime.tool_watch import ToolWatch, Watched, fixes, note_step
from engram.settings import Settings
from engram.understanding.tool_errors.jobs import is_empty_lookup
from engram.understanding.tool_errors.signatures import error_line, message_of, normalised
from engram.understanding.tool_errors.wording import failure_text, with_fix


def tool_work(
    settings: Settings, tool_watch: ToolWatch, event: ToolResult, caller: Caller, thread: str
) -> list[ToolOutcome]:
    """The work for a cleaned result: a new failure, or fixes of earlier ones. Most successes give none."""
    call, output, at = str(event.input), str(event.output), event.at or clock.now()
    watched = tool_watch.in_scope(caller.scope)
    work = partial(
        ToolOutcome,
        event=derive_id("event", event.id),
        scope=caller.scope,
        agent=caller.agent,
        session=caller.session.id,
        thread=thread,
    )
    isolated = _isolated_agent(settings, caller.agent)
    if not event.ok:
        if is_empty_lookup(event.tool, call, message_of(output)):
            return []
        error = normalised(error_line(output))
        key = derive_id(caller.scope, isolated, caller.project, event.tool, normalised(call), error)
        failure = Failure(
            id=key, tool=event.tool, project=caller.project, call=call, message=message_of(output), at=at
        )
        watched.pop(key, None)
        watched[key] = Watched(failure, caller.agent, thread)
        return [work(failure=failure, output=output)]

    earlier = [
        each
        for each in watched.values()
        if (each.failure.project, _isolated_agent(settings, each.agent)) == (caller.project, isolated)
        and each.failure.at <= at
    ]
    fixed = [watched.pop(each.failure.id) for each in earlier if fixes(each, event.tool, call)]
    note_step([e for e in earlier if e.thread == thread and e.failure.id in watched], event.tool, call)
    return [work(failure=e.failure, worked=call, steps=e.steps if e.thread == thread else []) for e in fixed]


def _isolated_agent(settings: Settings, agent: str) -> str | None:
    """The agent if it is isolated, and None for the others, which share their failures."""
    return agent if settings.agent(agent).isolated else None


class Learner:
    """Serves one run, in which a failure and its fix often come together."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._facts: dict[str, Record] = {}

    def learn(self, result: ToolOutcome) -> Outcome:
        failure = result.failure
        fact = self._facts.get(failure.id) or self._engine.memories.get([failure.id]).get(failure.id)
        if result.worked is None:
            said = _fact(result)
            fact = self._facts[failure.id] = fact or said
            fact.said_at = max(fact.said_at, failure.at)
            return Outcome(add=[said], edit=[] if fact is said else [Edit(id=fact.id, said_at=fact.said_at)])
        if fact is None:
            return Outcome(skipped="gone")
        fact.text = with_fix(fact.text, failure.call, result.worked, result.steps)
        self._facts[failure.id] = fact
        return Outcome(edit=[Edit(id=fact.id, text=fact.text)])


def _fact(result: ToolOutcome) -> Fact:
    failure = result.failure
    return Fact(
        id=failure.id,
        type="error",
        text=failure_text(failure),
        scope=result.scope,
        agent=result.agent,
        project=failure.project,
        origin="external",
        said_at=failure.at,
        source_kind="tool",
        session=result.session,
        thread=result.thread,
        quote=result.output or None,
        made_by="rules",
        importance=first_importance("error", "medium"),
        tags=[failure.tool],
        evidence=[result.event],
    )
