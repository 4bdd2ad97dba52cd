"""A period in a few lines, for the next session."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engram.engine import Engine
from engram.extract.prompts.summarize import summarize
from engram.extract.small_talk import is_small_talk
from engram.ids import derive_id
from engram.models import Models
from engram.steps.facts import as_line
from engram.steps.observe import Stretch, observe_stretch, read_stretch, rest_of
from engram.store.importance import first_importance
from engram.store.record import Record
from engram.text.chunks import clip
from engram.text.escape import one_line
from engram.work.episodes import OVERFLOW, episodes_of, facts_drawn_from
from engram.work.outcome import Outcome
from engram.work.payloads import Summarize

ONLY_PROFILE = "The user said who they are or how they want to be answered."
_MESSAGES = 200
_FACTS = 12
_REQUESTS = 3
_LINE_CHARS = 300
_LABELS = {"decision": "Decided", "correction": "Corrected", "preference": "Prefers"}
_SUBSTANCE = re.compile(r"(?:\S+\s+){4}\S|[\u3040-\u9fff]{6}")


@dataclass
class Conversation:
    left: Stretch
    episodes: list[Record]
    facts: list[Record]
    """Of every status."""


def read_conversation(engine: Engine, work: Summarize) -> Conversation:
    episodes = episodes_of(engine, work.period, work.through - _MESSAGES, work.through)
    return Conversation(read_stretch(engine, work), episodes, facts_drawn_from(engine, episodes))


def summarize_conversation(models: Models, conversation: Conversation) -> Outcome:
    left = conversation.left
    outcome = observe_stretch(models, left, "summarize-session")
    if left.through < left.work.through:
        return outcome
    model = models.language_model("summarize-session", left.period.agent)
    if model and left.has_new:
        # Stored first, so that a summary that fails does not take the observations with it.
        outcome.follow_on.append(rest_of(left, "summarize-session"))
        return outcome
    facts = sorted([*conversation.facts, *outcome.add], key=lambda fact: fact.said_at)
    # The profile has its own place, and a name that is later replaced must not live on here.
    unfit = {key for f in facts if f.type == "profile" or f.status == "superseded" for key in f.evidence}
    episodes = [
        e
        for e in conversation.episodes
        if e.status != "superseded" and e.id not in unfit and OVERFLOW not in e.tags
    ]
    current = [fact for fact in facts if fact.type != "profile" and fact.status != "superseded"]
    if model:
        text = summarize(model, [as_line(episode) for episode in episodes], [fact.text for fact in current])
    else:
        text = "\n".join(_listed(current, episodes))
    if not text and any(fact.type == "profile" for fact in facts):
        text = ONLY_PROFILE
    if text and conversation.episodes:
        summary = _summary(text, conversation, [*current, *episodes])
        summary.made_by = f"summarize/1 {model.name}" if model else "rules"
        outcome.add.append(summary)
        outcome.skipped = None
    return outcome


def _listed(facts: Sequence[Record], episodes: Sequence[Record]) -> list[str]:
    """With no model: the weightiest facts as they stand, and what else the user brought up."""
    weightiest = {fact.id for fact in sorted(facts, key=lambda fact: fact.importance, reverse=True)[:_FACTS]}
    lines = [_line(_LABELS.get(fact.type or "", "Said"), fact) for fact in facts if fact.id in weightiest]
    used = {key for fact in facts for key in fact.evidence}
    others = [e for e in episodes if e.origin == "user" and e.id not in used and _has_substance(e.text)]
    first_and_last = others if len(others) <= _REQUESTS else [others[0], *others[1 - _REQUESTS :]]
    return list(dict.fromkeys([*lines, *(_line("Brought up", episode) for episode in first_and_last)]))


def _has_substance(text: str) -> bool:
    return bool(_SUBSTANCE.search(text)) and not is_small_talk(text)


def listed_text(line: str) -> str:
    """What a line of `_listed` repeats."""
    return line.partition(": ")[2]


def _line(label: str, record: Record) -> str:
    who = f" ({record.speaker})" if record.scope.startswith("group:") and record.speaker else ""
    return clip(one_line(f"{label}{who}: {record.text}"), _LINE_CHARS)


def _summary(text: str, conversation: Conversation, sources: Sequence[Record]) -> Record:
    period, last = conversation.left.period, conversation.episodes[-1]
    return Record(
        id=derive_id("summary", period.id, conversation.left.work.through),
        kind="fact",
        type="session_summary",
        text=text,
        scope=period.scope,
        agent=period.agent,
        agent_only=True,
        project=last.project,
        origin="agent",
        said_at=last.said_at,
        received_at=last.received_at,
        source_kind="conversation",
        session=last.session,
        thread=period.id,
        slot=f"summary/{period.id}",
        importance=first_importance("session_summary", "medium"),
        entities=list(dict.fromkeys(name for source in sources for name in source.entities)),
        evidence=[source.id for source in sources],
    )
