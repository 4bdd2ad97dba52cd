"""Where things were left: a summary or a handoff, or the messages that stand in until it is written."""

from dataclasses import dataclass, field
from itertools import dropwhile

from engram.context.asking import Asking
from engram.context.render import Item, Section, bullet, project_label, remarks_on
from engram.context.tasks import current_tasks, project_of, task_of
from engram.domain.note import Note
from engram.domain.record import Record
from engram.domain.summary import ONLY_PROFILE, listed_text
from engram.runtime.episodes import still_true, thread_tail
from engram.storage.lance import where
from engram.storage.ledger.sessions import Period
from engram.text.chunks import clip_middle
from engram.understanding.small_talk import is_acknowledgement
from engram.understanding.takeaways import LEFT_OPEN

HANDOFF = "handoff"
"""What a child awaits. Anything else that is awaited is the id of a period, for its summary."""
_TASK_TITLES = {"current_task": "Current task", "next_step": "Suggested next step"}
_SUMMARIES = 20
_PERIODS = 3
_MESSAGES = 80
_ANSWERS = 3
_MESSAGE_CHARS = 500
_SHARE = 0.25


@dataclass
class Continuity:
    sections: list[Section] = field(default_factory=list)
    awaits: list[str] = field(default_factory=list)
    task: str = ""


def continuity(asking: Asking) -> Continuity:
    return _of_child(asking) if asking.place.session.is_child else _of_session(asking)


def arrived(asking: Asking, awaited: str) -> list[Section] | None:
    """None while it is still being written."""
    engine = asking.engine
    if awaited == HANDOFF:
        note = engine.notes.get("handoff_summary", asking.place.session.key)
        return _handoff(asking, note) if note else None
    if "summarize-session" in engine.ledger.work.hooks_pending(awaited):
        return None
    summaries = _summaries(asking, where.equals(thread=awaited))
    return [*(_summary(asking, summary) for summary in summaries[:1]), *task_sections(asking)]


def task_sections(asking: Asking) -> list[Section]:
    engine, place = asking.engine, asking.place
    if not engine.settings.runs("observe"):
        return []
    return [
        Section(
            f"{_TASK_TITLES[kind]}, as of {note.at.astimezone(engine.zone).date()}",
            [bullet(project_label(project_of(note), place.project) + note.text, [note.id, *note.evidence])],
        )
        for kind, note in current_tasks(engine, place.scope, place.agent, place.project).items()
    ]


def _summaries(asking: Asking, condition: where.Where | None = None) -> list[Record]:
    """Newest first. One that only points at the profile must not displace one that says something."""
    found = asking.newest(where.all_of(where.SUMMARIES, condition), _SUMMARIES)
    return [summary for summary in found if summary.text != ONLY_PROFILE]


def _of_session(asking: Asking) -> Continuity:
    engine, found = asking.engine, Continuity()
    if not engine.settings.runs("summarize-session"):
        return found
    # The ledger is asked before the store, so that a summary finished in between is not missed in both.
    stand_ins = []
    for period in engine.ledger.sessions.recent_periods(asking.place.scope, asking.place.agent, _PERIODS):
        pending = engine.ledger.work.hooks_pending(period.id)
        is_other = period.id != asking.period.id
        if "summarize-session" in pending:
            found.awaits.append(period.id)
        if "summarize-session" in pending or (is_other and "observe" in pending):
            stand_ins.append(_stand_in(asking, "How a recent conversation ended", period, _MESSAGES))
        elif is_other and period.closed_at is None and (unobserved := period.last_seq - period.observed_seq):
            stand_ins.append(_stand_in(asking, "Just said in another conversation", period, unobserved))
    summaries = _summaries(asking)
    own = [summary for summary in summaries if summary.session == asking.place.session.id]
    last = {summary.id: summary for summary in [*summaries[:1], *own[:1]]}
    found.sections = [*(_summary(asking, summary) for summary in last.values()), *stand_ins]
    return found


def _of_child(asking: Asking) -> Continuity:
    engine, child = asking.engine, asking.place.session
    if not engine.settings.runs("hand-off"):
        return Continuity()
    task = task_of(engine, child) or ""
    found = Continuity(
        [Section("Your task, in the delegating agent's words", [bullet(task)] if task else [])], task=task
    )
    if (sections := arrived(asking, HANDOFF)) is not None:
        found.sections += sections
    elif child.parent:
        found.awaits.append(HANDOFF)
        if period := engine.ledger.sessions.last_period(child.parent):
            found.sections.append(
                _stand_in(asking, "The conversation that you were sent from", period, _MESSAGES)
            )
    return found


def _handoff(asking: Asking, note: Note) -> list[Section]:
    sources = asking.engine.memories.get(note.evidence)
    episodes = [source for source in sources.values() if source.kind == "episode"]
    if len(current := still_true(asking.engine, episodes)) < len(episodes):
        # Something in the summary has been corrected since.
        items = [_message(asking, episode) for episode in sorted(current, key=lambda episode: episode.seq)]
    else:
        items = [bullet(line, [episode.id for episode in episodes]) for line in note.text.splitlines()]
    facts = asking.engine.memories.get(sources, where.all_of(asking.injectable, where.FACTS))
    return [
        Section("The conversation that you were sent from", items, _SHARE * 2),
        Section("Known about your task", asking.items(list(facts.values()))),
    ]


def _summary(asking: Asking, summary: Record) -> Section:
    """A line that repeats a fact word for word stands for it, so that the fact is not told twice."""
    zone = asking.engine.zone
    sources = asking.engine.memories.get(summary.evidence, where.all_of(asking.injectable, where.FACTS))
    by_text = {fact.text: fact for fact in sources.values()}
    project, has_tasks = asking.place.project, asking.engine.settings.runs("observe")
    items = []
    for line in summary.text.splitlines():
        item = bullet(line, [summary.id])
        if fact := by_text.get(listed_text(line)):
            item = Item(f"{item.line} {remarks_on(fact, zone, project)}", [fact.id, summary.id], fact.id)
        # The current task says it, unless it has been finished since.
        if not (has_tasks and line.startswith(f"{LEFT_OPEN}: ")):
            items.append(item)
    place = "" if summary.project in (None, project) else f" in project {summary.project}"
    return Section(f"Summary of the conversation of {summary.said_at.astimezone(zone).date()}{place}", items)


def _stand_in(asking: Asking, title: str, period: Period, count: int) -> Section:
    """What the user said, and the assistant's last answers, as far back as the section's share allows."""
    project = asking.place.project
    tail = [
        e
        for e in thread_tail(asking.engine, period, count)
        if project is None or e.project in (None, project)
    ]
    replies = [e for e in tail if e.role == "assistant" and not is_acknowledgement(e.text)]
    answers = {episode.id for episode in replies[-_ANSWERS:]}
    room = int(asking.engine.settings.context.stable_chars * _SHARE)
    shown: list[Record] = []
    for episode in reversed(still_true(asking.engine, tail)):
        if episode.role == "user" or episode.id in answers:
            if (room := room - len(_message(asking, episode).line)) < 0:
                break
            shown.insert(0, episode)
    # An answer whose question did not fit would not be understood.
    return Section(title, [_message(asking, e) for e in dropwhile(lambda e: e.role != "user", shown)])


def _message(asking: Asking, episode: Record) -> Item:
    return asking.item(episode.model_copy(update={"text": clip_middle(episode.text, _MESSAGE_CHARS)}))
