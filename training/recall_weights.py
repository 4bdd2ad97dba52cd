"""Fits the weights of engram/recall/search.py, and scores each corpus with weights not fitted to it.

    python -m training.recall_weights --home DIR --locomo FILE --longmemeval FILE [--realtalk FILE ...]

DIR is a home that `benchmarks.recall --home` has filled. REALTALK has no licence, so it is only scored.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.corpora import Corpus, add_data_options, data_sets
from benchmarks.recall import TOP
from benchmarks.running import percent, print_table
from engram.base import clock
from engram.base.home import Home
from engram.recall.search import WEIGHTS, gather
from engram.recall.signals import Scores, Signals
from engram.runtime.engine import Engine
from engram.settings import Settings
from engram.storage.lance import where

_BY_HAND = ("entity", "assistant")
"""The data has neither facts nor an assistant."""
_TIMES_COUNTED = {"LoCoMo": 1, "LongMemEval": 3, "REALTALK": 0}
_SHARPNESS, _DECAY = 20, 0.06
_STEPS, _RATE, _MOMENTUM = 200, 0.1, 0.9


class Asked(NamedTuple):
    data: str
    corpus: str
    signals: Scores
    """A row for each candidate."""
    shares: Scores
    """The share of the question's evidence that each is."""

    def share_found(self, weights: Scores) -> float:
        return float(self.shares[np.argsort(-(self.signals @ weights))[:TOP]].sum())


def ask(engine: Engine, data: str, corpus: Corpus) -> Iterator[Asked]:
    own = where.equals(scope=f"user:{corpus.name}", kind="episode")
    messages = {
        row["id"]: row["message"] for row in engine.memories.columns(["id", "message"], own).to_pylist()
    }
    embed = engine.models.embedder.embed_query
    for question in corpus.questions:
        weighed = gather(engine.memories, question.text, own, TOP, clock.now(engine.zone), embed)
        if weighed is None:
            raise SystemExit(f"The home lacks {corpus.name}. Fill it with `benchmarks.recall --home`.")
        _, found, evidence = weighed
        shares = [question.share_in([messages[row.id]]) for row in found.digests]
        yield Asked(data, corpus.name, np.array(evidence.signals).T, np.array(shares))


def fit(questions: Sequence[Asked]) -> Scores:
    """Lowers the logarithm of each piece of evidence's rank, from weights of zero."""
    pieces = [
        (one, row) for one in questions if _TIMES_COUNTED[one.data] for row in np.flatnonzero(one.shares)
    ]
    gaps = [one.signals[one.shares == 0] - one.signals[row] for one, row in pieces]
    piece = np.repeat(np.arange(len(pieces)), [len(gap) for gap in gaps])
    rivals = np.concatenate(gaps).astype(np.float32)
    worth = np.array([one.shares[row] * _TIMES_COUNTED[one.data] for one, row in pieces])
    weights, speed = np.zeros((2, len(Signals._fields)), np.float32)
    for _ in range(_STEPS):
        ahead = (1 + np.tanh(rivals @ weights * _SHARPNESS / 2)) / 2
        pull = (worth / worth.sum() / (TOP + np.bincount(piece, ahead, len(pieces))))[piece]
        slope = (pull * _SHARPNESS * ahead * (1 - ahead)).astype(np.float32) @ rivals + _DECAY * weights
        speed = _MOMENTUM * speed - _RATE * slope / max(1, float(np.linalg.norm(slope)))
        weights += speed
    return np.array(
        [WEIGHTS[n] if n in _BY_HAND else w for n, w in zip(Signals._fields, weights, strict=True)]
    )


def report(questions: Sequence[Asked]) -> None:
    weights = fit(questions)
    for name, weight in zip(Signals._fields, weights, strict=True):
        print(f'    "{name}": {weight:.2f},')
    fitted = {one.corpus for one in questions if _TIMES_COUNTED[one.data]}
    without = {corpus: fit([one for one in questions if one.corpus != corpus]) for corpus in fitted}
    rows = []
    for data in dict.fromkeys(one.data for one in questions):
        its = [one for one in questions if one.data == data]
        left_out = (one.share_found(without.get(one.corpus, weights)) for one in its)
        rows.append([data, percent(one.share_found(weights) for one in its), percent(left_out)])
    print_table(["Data", "These weights", "With the corpus left out"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_options(parser)
    parser.add_argument("--home", type=Path, required=True)
    options = parser.parse_args()
    if not options.locomo:
        parser.error("give --locomo: the others are too few to fit to.")
    data = data_sets(parser, options)
    engine = Engine(Home(options.home), Settings.model_validate({"owner": {"timezone": "UTC"}}))
    try:
        engine.models.embedder.english()
        questions = [one for name in data for corpus in data[name] for one in ask(engine, name, corpus)]
    finally:
        engine.close()
    report(questions)


if __name__ == "__main__":
    main()
