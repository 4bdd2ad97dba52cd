"""Where the last conversation ended: its summary or handoff, or its last messages until that is written."""

from dataclasses import dataclass, field
from itertools import dropwhile

from engram.context.query import ContextQuery
from engram.context.render import Item, Section, bullet, other_project, project_label, remarks_on
from engram.context.tasks import current_tasks, project_of, task_of
from engram.domain.note import Note
from engram.domain.project import are_apart, holds_in
from engram.domain.record import Record
from engram.domain.summary import ONLY_PROFILE, listed_text
from engram.recall.repeats import is_echo
from engram.runtime.episodes import still_true, thread_tail
from engram.storage.lance import where
from engram.storage.ledger.sessions import Period
from engram.text.chunks import clip_middle
from engram.text.terms import terms
from engram.understanding.small_talk import is_acknowledgement
from engram.understanding.takeaways import LEFT_OPEN

HANDOFF = "handoff"
"""Names a child's handoff in `unfinished`. Every other entry is the id of a period, for its summary."""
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
    unfinished: list[str] = field(default_factory=list)
    task: str = ""


def continuity(query: ContextQuery) -> Continuity:
    return _of_child(query) if query.caller.session.is_child else _of_session(query)


def arrived(query: ContextQuery, awaited: str) -> list[Section] | None:
    """The sections of a summary or handoff that was unfinished, or None if it still is."""
    engine = query.engine
    if awaited == HANDOFF:
        note = engine.notes.get("handoff_summary", query.caller.session.key)
        return _handoff(query, note) if note else None
    if "summarize-session" in engine.ledger.work.hooks_pending(awaited):
        return None
    summaries = _summaries(query, where.equals(thread=awaited))
    return [*(_summary(query, summary) for summary in summaries[:1]), *task_sections(query)]


def task_sections(query: ContextQuery) -> list[Section]:
    engine, caller = query.engine, query.caller
    if not engine.settings.runs("observe"):
        return []
    return [
        Section(
            f"{_TASK_TITLES[kind]}, as of {note.at.astimezone(engine.zone).date()}",
            [bullet(project_label(project_of(note), caller.project) + note.text, [note.id, *note.evidence])],
            why="task",
        )
        for kind, note in current_tasks(engine, caller.scope, caller.agent, caller.project).items()
    ]


def _summaries(query: ContextQuery, condition: where.Where | None = None) -> list[Record]:
    """The latest summaries, newest first. One that only points at the profile displaces no other."""
    found = query.newest(where.all_of(where.SUMMARIES, condition), _SUMMARIES)
    return [summary for summary in found if summary.text != ONLY_PROFILE]


def _of_session(query: ContextQuery) -> Continuity:
    engine, found = query.engine, Continuity()
    if not engine.settings.runs("summarize-session"):
        return found
    # The ledger is asked before the store, so that a summary finished in between is not missed in both.
    recent = []
    for period in engine.ledger.sessions.recent_periods(query.caller.scope, query.caller.agent, _PERIODS):
        pending = engine.ledger.work.hooks_pending(period.id)
        is_other = period.id != query.period.id
        if "summarize-session" in pending:
            found.unfinished.append(period.id)
        if "summarize-session" in pending or (is_other and "observe" in pending):
            recent.append(_last_messages(query, "How a recent conversation ended", period, _MESSAGES))
        elif is_other and period.closed_at is None and (unobserved := period.last_seq - period.observed_seq):
            recent.append(_last_messages(query, "Just said in another conversation", period, unobserved))
    summaries = _summaries(query)
    own = [summary for summary in summaries if summary.session == query.caller.session.id]
    last = {summary.id: summary for summary in [*summaries[:1], *own[:1]]}
    found.sections = [*(_summary(query, summary) for summary in last.values()), *recent]
    return found


def _of_child(query: ContextQuery) -> Continuity:
    engine, child = query.engine, query.caller.session
    if not engine.settings.runs("hand-off"):
        return Continuity()
    task = task_of(engine.notes, engine.ledger, child) or ""
    found = Continuity(
        [
            Section(
                "Your task, in the delegating agent's words", [bullet(task)] if task else [], why="handoff"
            )
        ],
        task=task,
    )
    if (sections := arrived(query, HANDOFF)) is not None:
        found.sections += sections
    elif child.parent:
        found.unfinished.append(HANDOFF)
        if period := engine.ledger.sessions.last_period(child.parent):
            found.sections.append(
                _last_messages(query, "The conversation that you were sent from", period, _MESSAGES)
            )
    return found


def _handoff(query: ContextQuery, note: Note) -> list[Section]:
    sources = query.engine.memories.get(note.evidence)
    episodes = [source for source in sources.values() if source.kind == "episode"]
    if len(current := still_true(query.engine.memories, episodes)) < len(episodes):
        # Something in the summary has been corrected since.
        items = [_message(query, episode) for episode in sorted(current, key=lambda episode: episode.seq)]
    else:
        items = [bullet(line, [episode.id for episode in episodes]) for line in note.text.splitlines()]
    facts = query.engine.memories.get(sources, where.all_of(query.injectable, where.FACTS))
    return [
        Section("The conversation that you were sent from", items, _SHARE * 2, why="handoff"),
        Section("Known about your task", query.items(list(facts.values())), why="handoff"),
    ]


def _summary(query: ContextQuery, summary: Record) -> Section:
    """A summary as a section. A line that quotes a fact counts as that fact, which is then not repeated."""
    zone = query.engine.zone
    sources = query.engine.memories.get(summary.evidence, where.all_of(query.injectable, where.FACTS))
    by_text = {fact.text: fact for fact in sources.values()}
    project, has_tasks = query.caller.project, query.engine.settings.runs("observe")
    items = []
    for line in summary.text.splitlines():
        item = bullet(line, [summary.id])
        if fact := by_text.get(listed_text(line)):
            item = Item(f"{item.line} {remarks_on(fact, zone, project)}", [fact.id, summary.id], fact.id)
        # The current task says it, unless it has been finished since.
        if not (has_tasks and line.startswith(f"{LEFT_OPEN}: ")):
            items.append(item)
    where_said = (
        "" if holds_in(summary.project, project) else f" in {other_project(summary.project, project)}"
    )
    return Section(
        f"Summary of the conversation of {summary.said_at.astimezone(zone).date()}{where_said}",
        items,
        why="summary",
    )


def _last_messages(query: ContextQuery, title: str, period: Period, count: int) -> Section:
    """What the user said, and the assistant's last answers, as far back as the section's share allows."""
    project = query.caller.project
    tail = [
        e
        for e in thread_tail(query.engine.memories, query.engine.ledger, period, count)
        if not are_apart(e.project, project)
    ]
    replies = [e for e in tail if e.role == "assistant" and not is_acknowledgement(e.text)]
    replies = replies[-_ANSWERS:]
    learned = where.all_of(where.equals(thread=period.id, origin="user"), where.FACTS, query.injectable)
    facts = query.engine.memories.select(learned) if replies else []
    answers = {reply.id for reply in replies if not any(_only_repeats(reply, fact) for fact in facts)}
    room = int(query.engine.settings.context.stable_chars * _SHARE)
    shown: list[Record] = []
    for episode in reversed(still_true(query.engine.memories, tail)):
        if episode.role == "user" or episode.id in answers:
            if (room := room - len(_message(query, episode).line)) < 0:
                break
            shown.insert(0, episode)
    # An answer whose question did not fit would not be understood.
    return Section(
        title, [_message(query, e) for e in dropwhile(lambda e: e.role != "user", shown)], why="recent"
    )


def _only_repeats(reply: Record, fact: Record) -> bool:
    return is_echo(reply, fact) and set(terms(fact.text)) <= set(terms(reply.text))


def _message(query: ContextQuery, episode: Record) -> Item:
    return query.item(episode.model_copy(update={"text": clip_middle(episode.text, _MESSAGE_CHARS)}))
