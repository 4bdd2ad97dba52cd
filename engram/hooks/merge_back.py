"""`merge-back`: passes a subagent's findings to the session that started it."""

import re
from dataclasses import dataclass

from engram.base import clock
from engram.base.ids import derive_id
from engram.context.render import SUBAGENT
from engram.context.tasks import task_of
from engram.domain.note import Note
from engram.domain.outcome import Outcome
from engram.domain.payloads import MergeBack
from engram.domain.record import Record, fingerprint
from engram.domain.scope import Scope, task_scope
from engram.hooks.external import Destination
from engram.hooks.facts import as_line, facts_from
from engram.hooks.ingest_research import report_record, research_work
from engram.inference.models import Models
from engram.runtime.callers import Caller, caller_of, lineage
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW, episodes_of
from engram.storage.lance import where
from engram.storage.ledger.sessions import SessionRow
from engram.text.chunks import clip_middle
from engram.understanding.agent_findings import agent_findings, is_progress_note
from engram.understanding.prompts.findings import findings
from engram.understanding.types import Draft, Findings

_RESULT_CHARS = 2_000
_URL = re.compile(r"https?://[^\s<>)\]\"']+")
_CITATION = re.compile(r"https?://|\[\^?\d+\]")


@dataclass
class Ending:
    work: MergeBack
    child: SessionRow
    recipient: Caller | None
    """None when its parent is unknown: then everything stays in its task scope."""
    task: str
    episodes: list[Record]
    stored: list[Record]


def read_ending(engine: Engine, work: MergeBack) -> Ending:
    period = engine.ledger.sessions.period(work.period)
    child = engine.ledger.sessions.get(period.session)
    ancestors = lineage(engine.ledger, child)[1:]
    # A parent that has itself ended would never pass it on.
    recipient = next((s for s in ancestors if not s.is_child or s.handoff in (None, "open")), None)
    recipient = recipient or (ancestors[-1] if ancestors else None)
    # The result usually repeats the last turn's answer.
    episodes = episodes_of(engine.memories, period.id, 0, period.last_seq)
    distinct = {(e.role, e.text): e for e in episodes if OVERFLOW not in e.tags}
    return Ending(
        work,
        child,
        caller_of(engine, recipient) if recipient else None,
        task_of(engine.notes, engine.ledger, child) or "",
        list(distinct.values()),
        engine.memories.select(where.all_of(where.equals(scope=period.scope), where.FACTS, where.CURRENT)),
    )


def merge_back(models: Models, ending: Ending) -> Outcome:
    work, child, recipient = ending.work, ending.child, ending.recipient
    answers = [episode for episode in ending.episodes if episode.role == "assistant"]
    result = work.result or (answers[-1].text if answers else "")
    found = _findings(models, ending)
    outcome = Outcome(add=facts_from(found, ending.episodes))
    scope, agent = (recipient.scope, recipient.agent) if recipient else (task_scope(child.id), child.agent)
    outcome.refused = [each.as_note(scope) for each in found.refused]
    if len(set(_URL.findall(result))) >= 2 and models.settings.runs("ingest-research"):
        # What it cites is somebody else's claim, and is kept as that.
        outcome.add = [fact for fact in outcome.add if not _CITATION.search(f"{fact.text} {fact.quote}")]
        record, now = report_record(scope, result), clock.now()
        to = Destination(
            scope=scope, agent=agent, project=child.project, session=child.id, record=record, at=now
        )
        outcome.follow_on.append(research_work(result, None, to))
    if recipient:
        lasting = [f for f in ending.stored if "progress" not in f.tags and not _is_progress(f)]
        outcome.add = [_promoted(fact, child, recipient) for fact in [*lasting, *outcome.add]]
        outcome.remove = [fact.id for fact in lasting]
    if result:
        note = Note(
            kind="handoff_result",
            key=child.key,
            scope=task_scope(child.id),
            text=clip_middle(result, _RESULT_CHARS),
            evidence=[episode.id for episode in answers[-1:]],
        )
        outcome.notes.append(note)
    if work.status != "abandoned" or child.handoff in (None, "open"):
        outcome.handoffs = {child.key: work.status}
    return outcome


def _findings(models: Models, ending: Ending) -> Findings:
    lines = [as_line(episode) for episode in ending.episodes]
    model = models.language_model("merge-back", (ending.recipient or ending.child).agent)
    if model and any(line.role == "assistant" for line in lines):
        return findings(model, ending.task, lines, models.embedder.english())
    drafts = [
        Draft(text, "insight", index, quote=text if text in line.text else "")
        for index, line in enumerate(lines)
        if line.role == "assistant"
        for text in agent_findings(line.text)
    ]
    return Findings("rules", drafts)


def _is_progress(fact: Record) -> bool:
    return fact.origin == "agent" and is_progress_note(fact.text)


def _promoted(fact: Record, child: SessionRow, recipient: Caller) -> Record:
    return fact.model_copy(
        update={
            "id": derive_id("promoted", child.key, recipient.scope, fingerprint(fact.text)),
            "scope": Scope(recipient.scope),
            "agent": recipient.agent,
            "project": child.project,
            "speaker": SUBAGENT if fact.origin == "agent" else fact.speaker,
            "status": "active",
        }
    )
