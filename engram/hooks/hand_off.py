"""What a subagent is given when it starts."""

from dataclasses import dataclass

from engram.context.render import speaker_label
from engram.domain.note import Note
from engram.domain.outcome import Outcome
from engram.domain.payloads import HandOff
from engram.domain.record import Record
from engram.domain.scope import task_scope
from engram.hooks.facts import as_line
from engram.inference.models import Models
from engram.runtime.callers import caller_of
from engram.runtime.engine import Engine
from engram.runtime.episodes import still_true, thread_tail
from engram.runtime.search import find
from engram.storage.lance import where
from engram.storage.ledger.sessions import SessionRow
from engram.text.chunks import clip
from engram.text.escape import one_line
from engram.understanding.prompts.summarize import summarize

_FACTS = 10
_LINES = 10
_LINE_CHARS = 300


@dataclass
class Briefing:
    child: SessionRow
    task: str
    parent_agent: str
    episodes: list[Record]
    facts: list[Record]


def read_briefing(engine: Engine, work: HandOff) -> Briefing:
    child = engine.ledger.sessions.get(work.child)
    if child.parent is None:
        return Briefing(child, work.task, child.agent, [], [])
    parent = caller_of(engine, engine.ledger.sessions.get(child.parent))
    episodes = []
    if work.parent_period:
        period = engine.ledger.sessions.period(work.parent_period)
        episodes = still_true(
            engine.memories,
            thread_tail(engine.memories, engine.ledger, period, engine.settings.observer.messages),
        )
    own = where.all_of(parent.viewer.injectable(), where.OWN_FACTS)
    facts = [hit.record for hit in find(engine, work.task, own, _FACTS) if hit.relevant]
    return Briefing(child, work.task, parent.agent, episodes, facts)


def write_handoff(models: Models, briefing: Briefing) -> Outcome:
    episodes, facts = briefing.episodes, briefing.facts
    summary = ""
    if episodes and (model := models.language_model("hand-off", briefing.parent_agent)):
        summary = summarize(model, [as_line(episode) for episode in episodes], [])
    if not summary:
        said = [e for e in episodes[:-2] if e.role == "user"] + episodes[-2:]
        summary = "\n".join(
            clip(one_line(f"{speaker_label(episode)}{episode.text}"), _LINE_CHARS)
            for episode in said[-_LINES:]
        )
    key, scope = briefing.child.key, task_scope(briefing.child.id)
    evidence = [record.id for record in [*facts, *episodes]]
    return Outcome(
        notes=[
            Note(kind="handoff_task", key=key, scope=scope, text=briefing.task),
            Note(kind="handoff_summary", key=key, scope=scope, text=summary, evidence=evidence),
        ]
    )
