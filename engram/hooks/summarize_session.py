"""`summarize-session`: sums up a period in a few lines, for the next session."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engram.base.ids import derive_id
from engram.domain.importance import first_importance
from engram.domain.outcome import Outcome
from engram.domain.payloads import Summarize
from engram.domain.record import SUMMARY, Fact, Record, fingerprint
from engram.domain.summary import ONLY_PROFILE
from engram.hooks.facts import as_line
from engram.hooks.observe import Scopes, Window, observe_window, read_window, rest_of
from engram.inference.models import Models
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW, episodes_of, facts_drawn_from
from engram.storage.lance import where
from engram.text.chunks import clip
from engram.text.escape import one_line
from engram.understanding.prompts.summarize import summarize
from engram.understanding.takeaways import Takeaway, takeaways

_MESSAGES = 200
_FACTS = 8
_TAKEAWAYS = 6
_LINE_CHARS = 450
_LABELS = {"decision": "Decided", "correction": "Corrected", "preference": "Prefers"}
_ADDRESS = re.compile(r", (\w+)(?=[.!]?$)")


@dataclass
class Conversation:
    left: Window
    episodes: list[Record]
    facts: list[Record]
    """Of every status."""
    names: list[Record]
    """The profile facts that say what to call somebody."""


def read_conversation(engine: Engine, work: Summarize, scopes: Scopes | None = None) -> Conversation:
    episodes = episodes_of(engine.memories, work.period, work.through - _MESSAGES, work.through)
    left = read_window(engine, work, scopes)
    names = engine.memories.select(where.equals(scope=left.period.scope, slot="name"))
    return Conversation(left, episodes, facts_drawn_from(engine.memories, episodes), names)


def summarize_conversation(models: Models, conversation: Conversation) -> Outcome:
    left = conversation.left
    outcome = observe_window(models, left, "summarize-session")
    if left.through < left.work.through:
        return outcome
    model = models.language_model("summarize-session", left.period.agent)
    if model and left.has_new:
        # Stored first, so that a summary that fails does not take the observations with it.
        outcome.follow_on.append(rest_of(left, "summarize-session"))
        return outcome
    facts = sorted([*conversation.facts, *outcome.add], key=lambda fact: fact.said_at)
    # The profile has its own place, and a name that is later replaced must not live on here.
    unfit = {key for f in facts if f.type == "profile" or not f.is_current for key in f.evidence}
    episodes = [
        e
        for e in conversation.episodes
        if e.status != "superseded" and e.id not in unfit and OVERFLOW not in e.tags
    ]
    current = [fact for fact in facts if fact.type != "profile" and fact.is_current]
    if model:
        text = summarize(model, [as_line(episode) for episode in episodes], [fact.text for fact in current])
    else:
        names = [*conversation.names, *(fact for fact in facts if fact.slot == "name")]
        others = [_without_address(each, names) for each in _takeaways(conversation, episodes)]
        text = "\n".join(_listed(current, others))
    if not text and any(fact.type == "profile" for fact in facts):
        text = ONLY_PROFILE
    if text and conversation.episodes:
        summary = _summary(text, conversation, [*current, *episodes])
        summary.made_by = f"summarize/1 {model.name}" if model else "rules"
        outcome.add.append(summary)
        outcome.skipped = None
    return outcome


def _takeaways(conversation: Conversation, usable: Sequence[Record]) -> list[Takeaway]:
    """The takeaways of the `usable` messages. All are read, so that replies pair with their questions."""
    episodes = [episode for episode in conversation.episodes if OVERFLOW not in episode.tags]
    found = takeaways([as_line(e) for e in episodes], in_project=any(e.project for e in episodes))
    allowed = {as_line(episode) for episode in usable}
    return [takeaway for takeaway in found if allowed.issuperset(takeaway.lines)][-_TAKEAWAYS:]


def _without_address(takeaway: Takeaway, names: Sequence[Record]) -> Takeaway:
    address = _ADDRESS.search(takeaway.text)
    is_name = address and any(address[1] in re.findall(r"\w+", fact.text) for fact in names)
    return replace(takeaway, text=_ADDRESS.sub("", takeaway.text)) if is_name else takeaway


def _listed(facts: Sequence[Record], others: Sequence[Takeaway]) -> list[str]:
    """With no model: the most important facts, then what was done, answered or left open."""
    most_important = {
        fact.id for fact in sorted(facts, key=lambda fact: fact.importance, reverse=True)[:_FACTS]
    }
    lines = [f"{_label(fact)}: {fact.text}" for fact in facts if fact.id in most_important]
    stated = {fingerprint(fact.text) for fact in facts}
    lines += [f"{other.label}: {other.text}" for other in others if fingerprint(other.text) not in stated]
    return list(dict.fromkeys(clip(one_line(line), _LINE_CHARS) for line in lines))


def _label(fact: Record) -> str:
    label = _LABELS.get(fact.type or "", "Learned")
    if fact.origin == "agent":
        return f"{label} (assistant)"
    return f"{label} ({fact.speaker})" if fact.scope.is_group and fact.speaker else label


def _summary(text: str, conversation: Conversation, sources: Sequence[Record]) -> Fact:
    period, last = conversation.left.period, conversation.episodes[-1]
    return Fact(
        id=derive_id("summary", period.id, conversation.left.work.through),
        type=SUMMARY,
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
        importance=first_importance(SUMMARY, "medium"),
        entities=list(dict.fromkeys(name for source in sources for name in source.entities)),
        evidence=[source.id for source in sources],
    )
