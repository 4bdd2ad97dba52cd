"""Homes of any size, and transcripts to import into them, recombined from real turns.

Embedding 100,000 messages would take longer than all the measurements together. So these rows are written
straight to the store, each with the text of two half turns and the mean of those turns' vectors.
"""

import json
import random
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.corpora import Turn
from engram.base.home import Home
from engram.domain.record import Record
from engram.domain.scope import OWNER_SCOPE
from engram.runtime.engine import Engine
from engram.runtime.episodes import link_neighbours
from engram.runtime.vectors import adopt_embedder
from engram.settings import Settings

_SESSION_MESSAGES = 20
_ROWS_PER_WRITE = 4_000


def _spliced(first: Turn, second: Turn) -> str:
    start, end = first.text.split(), second.text.split()
    return " ".join(start[: (len(start) + 1) // 2] + end[len(end) // 2 :])


def _episode(number: int, first: Turn, second: Turn) -> Record:
    session, place = divmod(number, _SESSION_MESSAGES)
    return Record(
        id=f"filler-{number}",
        kind="episode",
        text=_spliced(first, second),
        scope=OWNER_SCOPE,
        agent="main",
        sender="owner",
        speaker=first.speaker,
        origin="user",
        role="user",
        said_at=first.at + timedelta(minutes=session),
        source_kind="conversation",
        imported=True,
        thread=f"filler-{session}",
        seq=place + 1,
    )


def fill_home(path: Path, turns: Sequence[Turn], rows: int) -> None:
    engine = Engine(Home(path), Settings())
    real = engine.models.embedder.embed([turn.text for turn in turns])
    adopt_embedder(engine, real.shape[1])
    chance = np.random.default_rng(1)
    for start in range(0, rows, _ROWS_PER_WRITE):
        pairs = chance.integers(len(turns), size=(min(_ROWS_PER_WRITE, rows - start), 2))
        episodes = [_episode(start + n, turns[a], turns[b]) for n, (a, b) in enumerate(pairs)]
        link_neighbours(episodes, [])
        vectors = real[pairs].sum(1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        engine.memories.put(episodes, {row.id: v for row, v in zip(episodes, vectors, strict=True)})
    engine.memories.compact()
    engine.close()


def write_transcript(path: Path, turns: Sequence[Turn], messages: int) -> None:
    """Chats between a user and an assistant, in which no text comes twice."""
    chance = random.Random(path.name)
    said = [
        {"role": ("user", "assistant")[n % 2], "content": f"{_spliced(*chance.sample(turns, 2))} ({n})"}
        for n in range(messages)
    ]
    chats = (said[start : start + _SESSION_MESSAGES] for start in range(0, messages, _SESSION_MESSAGES))
    path.write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats))
