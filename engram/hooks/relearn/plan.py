"""Working out all that relearning would change, before anything is written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from engram.base.batching import batched
from engram.base.errors import BadInput
from engram.base.ids import random_id
from engram.domain.note import Note
from engram.domain.record import Record
from engram.hooks.relearn.apply import Relearn, batches
from engram.hooks.relearn.judging import Evidence, Judge, Verdict, by_message, with_free_id
from engram.hooks.relearn.reading import Reading, read_again, summarize_again
from engram.hooks.relearn.report import Item, Report, Update
from engram.inference.embed.local import english_encoder
from engram.runtime.engine import Engine
from engram.runtime.tombstones import Tombstones
from engram.settings import Settings
from engram.storage.lance import where
from engram.storage.ledger.ledger import Ledger
from engram.understanding.corrections import CORRECTION, without_outdated_lines

_THREADS_PER_QUERY = 50


@dataclass
class Plan:
    """It holds text, so it is kept only in `engine.cache`."""

    id: str = field(default_factory=random_id)
    report: Report = field(default_factory=Report)
    batches: list[Relearn] = field(default_factory=list)


def check_possible(ledger: Ledger, settings: Settings) -> None:
    if not settings.runs("relearn"):
        raise BadInput("The relearn hook is disabled. Run `engram hooks enable relearn` first.")
    if ledger.work.waiting_by_hook().get("relearn"):
        raise BadInput("An earlier relearning is still being applied. `engram status` shows its progress.")


def fill_plan(engine: Engine, plan: Plan) -> Iterator[Update]:
    """Reads every conversation, and reports its progress on the way."""
    english_encoder()  # Without it, conflicts with the user's own facts would be missed.
    said = where.equals(kind="episode", origin="user", source_kind="conversation")
    rows = engine.memories.columns(["scope", "thread"], said).group_by(["scope", "thread"]).aggregate([])
    threads: dict[str, list[str]] = defaultdict(list)
    for row in rows.to_pylist():
        threads[row["scope"]].append(row["thread"])
    for scope in sorted(threads):
        planner = _ScopePlanner(engine, scope, plan)
        for step in (planner.read(sorted(threads[scope])), planner.decide()):
            for _ in step:
                yield Update(read=plan.report.conversations + plan.report.busy_conversations, total=len(rows))


class _ScopePlanner:
    def __init__(self, engine: Engine, scope: str, plan: Plan) -> None:
        self._engine, self._scope, self._plan = engine, scope, plan
        self._evidence = Evidence()
        self._threads: set[str | None] = set()
        self._tombstones = Tombstones(engine)
        self._tasks = engine.notes.select(where.equals(scope=scope, kind="current_task"))
        self._new_tasks: list[tuple[Note, Note]] = []
        self._own = where.all_of(
            where.equals(scope=scope), where.FACTS, where.negate(where.equals(origin="external"))
        )
        self._makers: dict[str | None, set[bool]] = defaultdict(set)
        """By conversation, whether its facts and summaries were made with a language model, or without."""
        observed = where.all_of(
            self._own,
            where.equals(source_kind="conversation"),
            where.negate(where.has_any("tags", [CORRECTION])),
        )
        for row in engine.memories.columns(["thread", "made_by"], observed).to_pylist():
            self._makers[row["thread"]].add(row["made_by"] != "rules")

    def read(self, threads: Sequence[str]) -> Iterator[None]:
        """Reads each conversation. Those with a correction are read again last, against all the facts."""
        engine, report = self._engine, self._plan.report
        drawn, correcting = [], []
        for thread, episodes in self._conversations(threads):
            if engine.ledger.work.hooks_pending(thread):
                report.busy_conversations += 1
                continue
            reading = read_again(engine, episodes)
            drawn += reading.facts
            if reading.may_correct:
                correcting.append(thread)
            else:
                self._take(thread, episodes, reading)
            yield
        facts = by_message(drawn)
        for thread, episodes in self._conversations(correcting):
            self._take(thread, episodes, read_again(engine, episodes, facts))
            yield

    def _conversations(self, threads: Sequence[str]) -> Iterator[tuple[str, list[Record]]]:
        for batch in batched(threads, _THREADS_PER_QUERY):
            some = where.one_of("thread", batch)
            stored = self._engine.memories.select(where.all_of(where.EPISODES, some))
            stored.sort(key=lambda episode: (episode.thread, episode.seq))
            for thread, episodes in groupby(stored, key=lambda episode: episode.thread or ""):
                yield thread, list(episodes)

    def _take(self, thread: str, episodes: list[Record], reading: Reading) -> None:
        engine, evidence = self._engine, self._evidence
        self._plan.report.conversations += 1
        places = {episode.id: episode.seq for episode in episodes}
        self._threads.add(thread)
        evidence.read.update(places)
        evidence.corrected.update(episode.id for episode in episodes if episode.status == "superseded")
        evidence.facts += reading.facts
        period = engine.ledger.sessions.find_period(thread)
        observed = period.observed_seq if period else episodes[-1].seq
        by_model = self._was_read_by_model(episodes[0])
        for fact in reading.facts:
            if CORRECTION in fact.tags:
                is_due = engine.settings.runs("learn-correction")
            else:
                is_due = not by_model and places[fact.evidence[0]] <= observed
            if not is_due or self._tombstones.admit(fact) is None:
                evidence.closed.add(fact.id)
        if not by_model and observed >= episodes[-1].seq:
            self._judge_tasks(reading, places)

    def _was_read_by_model(self, episode: Record) -> bool:
        """Whether a model read this conversation. If it left no facts, today's settings decide."""
        if makers := self._makers[episode.thread]:
            return True in makers
        return not episode.imported and bool(self._engine.models.language_model("observe", episode.agent))

    def _judge_tasks(self, reading: Reading, messages: dict[str, int]) -> None:
        for old in self._tasks:
            if old.text and not messages.keys().isdisjoint(old.evidence):
                new = reading.task if reading.task and reading.task.key == old.key else None
                text = self._tombstones.clean(self._scope, new.text) if new else ""
                if text != old.text:
                    self._new_tasks.append(
                        (old, (new or old).model_copy(update={"text": text, "at": old.at}))
                    )

    def decide(self) -> Iterator[None]:
        stored = self._engine.memories.select(self._own)
        facts = [fact for fact in stored if not fact.is_summary]
        verdict = Judge(self._engine, self._scope, facts, self._evidence).verdict()
        facts, taken = verdict.applied_to(facts), {fact.id for fact in stored}
        drawn, names = by_message(facts), [fact for fact in facts if fact.slot == "name"]
        corrections = [fact for fact in facts if fact.is_correction and fact.status != "superseded"]
        for old in stored:
            is_judged = old.is_summary and old.made_by == "rules" and old.thread in self._threads
            if is_judged and old.status != "superseded":
                new = self._as_stored(summarize_again(self._engine, old, drawn, names), corrections)
                if new is None or new.text != old.text:
                    verdict.withdraw.append(old)
                    verdict.add += [with_free_id(new, taken)] if new else []
                yield
        self._plan.batches += batches(self._scope, verdict, [new for _, new in self._new_tasks])
        self._report(verdict)

    def _as_stored(self, summary: Record | None, corrections: Sequence[Record]) -> Record | None:
        """Without what was corrected or forgotten since."""
        if summary is None:
            return None
        for correction in corrections:
            if self._engine.shared(correction, summary):
                summary.text = without_outdated_lines(correction, summary)
        return self._tombstones.admit(summary) if summary.text else None

    def _report(self, verdict: Verdict) -> None:
        def items(facts: Sequence[Record]) -> list[Item]:
            return [
                Item(id=fact.id, scope=fact.scope, type=fact.type or "", text=fact.text)
                for fact in sorted(facts, key=lambda fact: fact.said_at)
                if fact.status != "superseded" or facts is verdict.restore
            ]

        report = self._plan.report
        report.retire += items([*verdict.withdraw, *verdict.outdated])
        report.add += items(verdict.add)
        report.restore += items(verdict.restore)
        for old, new in self._new_tasks:
            for note, listed in ((old, report.retire), (new, report.add)):
                if note.text:
                    listed.append(Item(id=note.id, scope=note.scope, type=note.kind, text=note.text))
