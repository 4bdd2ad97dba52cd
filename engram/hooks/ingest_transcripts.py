"""`ingest-transcripts`. Old chats become episodes; they open no period and set no current task.

Facts take far longer, so they are follow-on work (`transcript_facts`), and all is searchable first.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Annotated

from pydantic import Field

from engram.base.batching import batched
from engram.base.ids import derive_id
from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import Capture, Payload
from engram.domain.record import Episode, Record, fingerprint
from engram.domain.scope import Scope, scope_of
from engram.domain.text_fields import Holds, Label
from engram.hooks.external import Destination
from engram.hooks.imported_copies import SAME_MOMENT
from engram.hooks.transcript_facts import Segment, extract_facts, queue_corrections, read_segments
from engram.inference.models import Models
from engram.model.session import OWNER
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW, clean, link_neighbours, split_message
from engram.sources.estimate import batch_slices
from engram.sources.transcripts import ChatMessage, Conversation
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.storage.lance.table import id_filters
from engram.storage.ledger.ledger import Ledger

_EPISODES_PER_JOB = 100
_LAST_EPISODES = 2
"""The last episode's keywords take in the one before it."""


class TranscriptJob(Payload):
    """Holds `conversations`, all of one scope, or else `episodes`."""

    to: Destination
    conversations: Annotated[list[Conversation], Holds.TEXT] = Field(default_factory=list)
    episodes: list[Label] = Field(default_factory=list)
    """Ids of stored episodes, in order, to draw facts from."""
    for_model: bool = False


@dataclass
class Progress:
    job: TranscriptJob
    outcome: Outcome = field(default_factory=Outcome)
    segments: list[Segment] = field(default_factory=list)


@dataclass
class Planned:
    """What the earlier jobs of a run have added, which is not stored yet."""

    ids: set[str] = field(default_factory=set)
    last_episodes: dict[str, list[Record]] = field(default_factory=dict)
    """The last episodes of each thread."""


def transcript_work(conversations: Sequence[Conversation], to: Destination) -> list[NewWork]:
    """Cleans and redacts the conversations into jobs. The transcript's owner becomes `to.user`."""
    by_scope: dict[Scope, list[Conversation]] = defaultdict(list)
    for conversation in conversations:
        own = conversation.model_copy(deep=True)
        own.session.user = to.user if own.session.user == OWNER else own.session.user
        for said in own.messages:
            said.user = to.user if said.user == OWNER else said.user
            said.text = clean(said.text)
        by_scope[scope_of(own.session.user, own.session.group)].append(own)
    jobs = (
        TranscriptJob(to=to.model_copy(update={"scope": scope}), conversations=some)
        for scope, some in by_scope.items()
    )
    return [
        job.to.work("ingest-transcripts", job, sum(len(c.messages) for c in job.conversations))
        for job in jobs
    ]


def look_up(engine: Engine, job: TranscriptJob, planned: Planned) -> Progress:
    """Decides which messages are new, and gives them their places in their threads."""
    if job.episodes:
        return Progress(job, segments=read_segments(engine.memories, job.episodes))
    progress = Progress(job)
    messages = _new_messages(engine, job, planned.ids)
    threads = {pieces[0].thread or "" for pieces in messages}
    planned.last_episodes |= _last_episodes(engine.memories, threads - planned.last_episodes.keys())
    for thread, group in groupby(messages, key=lambda pieces: pieces[0].thread or ""):
        earlier = planned.last_episodes.get(thread, [])
        new = [episode for pieces in group for episode in pieces]
        for seq, episode in enumerate(new, earlier[-1].seq + 1 if earlier else 1):
            episode.seq = seq
        progress.outcome.edit += link_neighbours(new, earlier)
        progress.outcome.add += new
        planned.last_episodes[thread] = [*earlier, *new][-_LAST_EPISODES:]
    ids = [episode.id for episode in progress.outcome.add if OVERFLOW not in episode.tags]
    progress.outcome.follow_on += [_extraction_work(job.to, some) for some in batched(ids, _EPISODES_PER_JOB)]
    if not messages:
        progress.outcome.skipped = "nothing_new"
    return progress


def _extraction_work(to: Destination, ids: list[str], *, for_model: bool = False) -> NewWork:
    job = TranscriptJob(to=to, episodes=ids, for_model=for_model)
    return to.work("ingest-transcripts", job, 5 * len(ids))


def _new_messages(engine: Engine, job: TranscriptJob, planned: set[str]) -> list[list[Record]]:
    """The messages that are not stored yet, each split into its episodes."""
    messages: dict[str, list[Record]] = {}
    session_names: dict[str | None, set[str | None]] = {}
    for conversation in job.conversations:
        if engine.settings.agent(conversation.session.agent).enabled:
            for said in conversation.messages:
                whole = _episode(engine, job.to, conversation, said)
                session_names[whole.thread] = {conversation.session.id, conversation.key}
                if whole.id not in planned and (pieces := split_message(whole)):
                    messages[whole.id] = pieces
    for key in engine.memories.get(messages):
        del messages[key]
    for key in _already_stored(
        engine.memories, engine.ledger, [pieces[0] for pieces in messages.values()], session_names
    ):
        del messages[key]
    planned.update(messages)
    return list(messages.values())


def _episode(engine: Engine, to: Destination, conversation: Conversation, said: ChatMessage) -> Episode:
    session = conversation.session
    sender = engine.user(said.user) if said.role == "user" else None
    isolated = session.agent if engine.settings.agent(session.agent).isolated else None
    # The scope is as the file names it, so that a later change of `owner.ids` makes no old message new.
    thread = derive_id("transcript", to.scope, isolated, conversation.key)
    return Episode(
        id=derive_id(thread, said.id, said.role, said.text),
        text=said.text,
        scope=engine.scope(to.scope),
        agent=session.agent,
        project=to.project or session.project,
        sender=sender,
        speaker=said.name or sender,
        origin="user" if sender else "agent",
        said_at=said.at or to.at,
        source_kind="conversation",
        session=session.id,
        message=said.id,
        record=to.record,
        imported=True,
        thread=thread,
        role=said.role,
    )


def _already_stored(
    memories: Memories, ledger: Ledger, new: Sequence[Record], names: dict[str | None, set[str | None]]
) -> set[str]:
    """The messages that are stored under other ids: captured live, or imported from another form of the chat.

    Each stored message stands for one new one, so that a second "yes" is not taken for the first.
    """
    if not new:
        return set()
    sessions = where.one_of("session", {name for some in names.values() for name in some if name})
    could_be = where.all_of(
        where.equals(scope=new[0].scope), where.EPISODES, where.any_of(where.equals(imported=False), sessions)
    )
    stored: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
    prints = {episode.id: fingerprint(episode.text) for episode in new}
    # The ledger is read first, because live messages move from there to the store.
    waiting = map(Capture.model_validate_json, ledger.work.payloads_in("capture", new[0].scope))
    others = {other.id: other for turn in waiting for other in turn.episodes}
    for some in id_filters(prints.values(), "fingerprint"):
        others |= {other.id: other for other in memories.select(where.all_of(could_be, some))}
    for other in others.values():
        if not (other.imported and other.status == "superseded"):
            stored[other.role, fingerprint(other.text)].append(other)

    def at_the_same_time(episode: Record, other: Record) -> bool:
        another_form = other.thread != episode.thread and other.session in names[episode.thread]
        return abs(other.said_at - episode.said_at) <= SAME_MOMENT and (another_form or not other.imported)

    def in_the_same_session(episode: Record, other: Record) -> bool:
        return not other.imported and other.session in names[episode.thread]

    found: set[str] = set()
    for is_same in (at_the_same_time, in_the_same_session):
        for episode in new:
            alike = [] if episode.id in found else stored[episode.role, prints[episode.id]]
            if copy := next((other for other in alike if is_same(episode, other)), None):
                alike.remove(copy)
                found.add(episode.id)
    return found


def _last_episodes(memories: Memories, threads: set[str]) -> dict[str, list[Record]]:
    places: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for some in id_filters(threads, "thread"):
        for row in memories.columns(["thread", "seq", "id"], where.all_of(some, where.EPISODES)).to_pylist():
            places[row["thread"]].append((row["seq"], row["id"]))
    last = {thread: [key for _, key in sorted(some)[-_LAST_EPISODES:]] for thread, some in places.items()}
    stored = memories.get(key for keys in last.values() for key in keys)
    return {thread: [stored[key] for key in keys if key in stored] for thread, keys in last.items()}


def find_facts(models: Models, progress: Progress) -> Outcome:
    """Extracts facts and queues corrections. Calls to a model go into later jobs, so these never wait."""
    job, outcome = progress.job, progress.outcome
    for segment in progress.segments:
        model = (
            models.language_model("ingest-transcripts", segment.new[0].agent, bulk=True)
            if job.to.use_model
            else None
        )
        if not job.for_model:
            queue_corrections(segment, job.to, outcome)
        if model and not job.for_model:
            for run in batch_slices(episode.text for episode in segment.new):
                outcome.follow_on.append(
                    _extraction_work(job.to, [each.id for each in segment.new[run]], for_model=True)
                )
        else:
            extract_facts(models, model, segment, job.to, outcome)
    return outcome
