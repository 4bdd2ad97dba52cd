"""Storing a turn's messages, and noticing corrections among them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from engram.domain.outcome import NewWork, Outcome
from engram.domain.payloads import Capture, LearnCorrection
from engram.domain.record import Record
from engram.hooks.facts import context_of
from engram.inference.models import Models
from engram.recall.neighbours import text_to_embed
from engram.runtime.episodes import OVERFLOW, START, link_neighbours
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.understanding.corrections.detection import may_be_correction

Surroundings = Mapping[tuple[str | None, int], Record]
"""Episodes by thread and place."""

_LOOK_BACK = 4
EMBEDDED_AT_ONCE = 32
"""A run with more messages leaves their vectors to `enrich`, so that keywords find them sooner."""


def surroundings(memories: Memories, turns: Sequence[Capture]) -> Surroundings:
    """The turns' own episodes, the stored ones around them and their threads' starts, in one query."""
    new = [episode for turn in turns for episode in turn.episodes]
    places: dict[str | None, list[int]] = defaultdict(list)
    for episode in new:
        places[episode.thread].append(episode.seq)
    if not places:
        return {}
    first, last = min(map(min, places.values())), max(map(max, places.values()))
    near = where.all_of(
        where.EPISODES,
        where.one_of("thread", filter(None, places)),
        where.any_of(where.between("seq", first - _LOOK_BACK, last + 2), where.between("seq", None, START)),
    )
    return {(episode.thread, episode.seq): episode for episode in [*memories.select(near), *new]}


def plan_live_turn(
    models: Models, turn: Capture, around: Surroundings, copies: Mapping[str, str], embed: bool
) -> Outcome:
    """Leaves out the messages that `imported_copies` found."""
    new = Capture(episodes=[episode for episode in turn.episodes if episode.id not in copies])
    outcome = plan_turn(models, new, around, embed)
    outcome.marks = {copies[episode.id]: episode.id for episode in turn.episodes if episode.id in copies}
    return outcome


def plan_turn(models: Models, turn: Capture, around: Surroundings, embed: bool) -> Outcome:
    new = turn.episodes
    if not new:
        return Outcome(skipped="nothing_new")
    thread, first, last = new[0].thread, new[0].seq, new[-1].seq
    beside = [
        around[thread, seq] for seq in (first - 2, first - 1, last + 1, last + 2) if (thread, seq) in around
    ]
    outcome = Outcome(add=new, edit=link_neighbours(new, beside))
    start = [around[thread, seq] for seq in range(1, START + 1) if (thread, seq) in around]
    outcome.follow_on = [
        NewWork.of(
            "learn-correction", LearnCorrection(episode=episode.id), scope=episode.scope, thread=thread
        )
        for episode in new
        if episode.origin == "user"
        and OVERFLOW not in episode.tags
        and may_be_correction(
            episode.text,
            _answered(episode, around),
            context_of(episode, around.get((thread, episode.seq - 1)), start),
        )
    ]
    if embed:
        vectors = models.embedder.embed_if_quick([text_to_embed(episode) for episode in new])
        if vectors is not None:
            outcome.vectors = {episode.id: vector for episode, vector in zip(new, vectors, strict=True)}
    return outcome


def _answered(episode: Record, around: Surroundings) -> str | None:
    """The assistant's last message before `episode`."""
    earlier = (around.get((episode.thread, episode.seq - step)) for step in range(1, _LOOK_BACK + 1))
    return next((other.text for other in earlier if other and other.role == "assistant"), None)
