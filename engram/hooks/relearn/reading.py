"""Runs today's rules over a stored conversation, with no language model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from engram.base.hook_names import Hook
from engram.domain.importance import first_importance
from engram.domain.note import Note
from engram.domain.outcome import NewWork
from engram.domain.payloads import Capture, LearnCorrection, Observe, Summarize
from engram.domain.record import Record
from engram.hooks.capture import plan_turn
from engram.hooks.learn_correction import Learner
from engram.hooks.observe import Window, observe_window
from engram.hooks.summarize_session import read_conversation, summarize_conversation
from engram.inference.models import Models
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW, START
from engram.settings import Settings
from engram.storage.lance import where
from engram.storage.ledger.sessions import Period
from engram.understanding.corrections import CORRECTION

FactsByMessage = Mapping[str, Sequence[Record]]


class WithoutLanguageModel(Models):
    def __init__(self, models: Models) -> None:
        vars(self).update(vars(models))

    def language_model(self, hook: Hook, agent: str, *, bulk: bool = False) -> None:
        return None


class _Rereader(Learner):
    """Understands a correction from the messages before it and the facts that they yield today.

    It sees nothing that relearning changes, so a second reading agrees with the first.
    """

    _correctable = where.any_of(
        where.EPISODES, where.all_of(where.CURRENT, where.negate(where.equals(made_by="rules")))
    )

    def __init__(self, engine: Engine, drawn: FactsByMessage) -> None:
        super().__init__(engine)
        self._drawn = drawn

    def _learned(self, episode: Record) -> list[Record]:
        return [self._planned[key] for key, source in self._sources.items() if source.id == episode.id]

    def _get(self, key: str) -> Record | None:
        return self._planned.get(key) or self._engine.memories.get([key], where.EPISODES).get(key)

    def _before(self, episode: Record, stored: Iterable[Record]) -> list[Record]:
        as_said = [record.model_copy(update={"status": "active"}) for record in stored]
        earlier = super()._before(episode, as_said)
        drawn = [fact for record in earlier for fact in self._drawn.get(record.id, ())]
        return super()._before(episode, [*drawn, *earlier])


@dataclass
class Reading:
    facts: list[Record] = field(default_factory=list)
    task: Note | None = None
    may_correct: bool = False


def read_again(engine: Engine, episodes: Sequence[Record], drawn: FactsByMessage | None = None) -> Reading:
    """`episodes` are those of one conversation, in order. Nothing is stored.

    Its corrections are among the facts only if `drawn` is given: the scope's facts from a first reading.
    """
    models, first = WithoutLanguageModel(engine.models), episodes[0]
    period = engine.ledger.sessions.find_period(first.thread or "")
    period = period or Period(first.thread or "", "", first.scope, first.agent, 0, 0)
    reading = Reading()
    learner = None if drawn is None else _Rereader(engine, drawn)

    def learn(follow_on: Sequence[NewWork]) -> None:
        for work in follow_on:
            if work.hook == "learn-correction":
                reading.may_correct = True
                if learner:
                    lesson = learner.understand(LearnCorrection.model_validate(work.payload))
                    reading.facts += learner.retire(lesson).add

    turn = Capture(episodes=[episode.model_copy() for episode in episodes])
    learn(plan_turn(models, turn, {(e.thread, e.seq): e for e in episodes}, embed=False).follow_on)
    for window in _windows(engine.settings, period, episodes, list(reading.facts)):
        outcome = observe_window(models, window)
        reading.facts += outcome.add
        learn(outcome.follow_on)
        reading.task = next((note for note in outcome.notes if note.kind == "current_task"), reading.task)
    for fact in reading.facts:
        fact.in_log, fact.supersedes = not fact.imported, []
    return reading


def _windows(
    settings: Settings, period: Period, episodes: Sequence[Record], corrections: list[Record]
) -> Iterator[Window]:
    """Splits a conversation into the observer's windows, since extraction depends on nearby messages."""
    observer = settings.observer
    lines = [episode for episode in episodes if OVERFLOW not in episode.tags]
    starts = [
        line.seq
        for before, line in zip([None, *lines], lines, strict=False)
        if line.role == "user" and (before is None or before.role != "user" or before.said_at != line.said_at)
    ]
    ends = [seq - 1 for seq in starts[observer.every_n_turns :: observer.every_n_turns]] + [episodes[-1].seq]
    start = [line for line in lines if line.seq <= START]
    for after, through in zip([0, *ends], ends, strict=False):
        seen = [line for line in lines if min(after, through - observer.messages) < line.seq <= through]
        work = Observe(period=period.id, after=after, through=through)
        yield Window(period, work, seen, through, corrections, start)


def summarize_again(
    engine: Engine, old: Record, facts: FactsByMessage, names: Sequence[Record]
) -> Record | None:
    """The summary of the same messages. `facts` and `names` are as they will be, of every status."""
    covered = where.all_of(
        where.equals(kind="episode", thread=old.thread), where.between("received_at", None, old.received_at)
    )
    through = max(engine.memories.columns(["seq"], covered)["seq"].to_pylist(), default=0)
    conversation = read_conversation(
        engine, Summarize(period=old.thread or "", after=through, through=through)
    )
    its = {fact.id: fact for episode in conversation.episodes for fact in facts.get(episode.id, ())}
    # Importance drifts once a fact is stored, and must not make the next summary differ.
    drawn = [
        fact.model_copy(update={"importance": first_importance(fact.type or "observation", fact.priority)})
        for fact in its.values()
    ]
    drawn.sort(key=lambda fact: (CORRECTION not in fact.tags, fact.text))
    outcome = summarize_conversation(
        WithoutLanguageModel(engine.models), replace(conversation, facts=drawn, names=list(names))
    )
    return next(iter(outcome.add), None)
