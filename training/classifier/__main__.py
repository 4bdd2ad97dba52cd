"""Fits the classifier and sets its thresholds: `python -m training.classifier FOLDER`."""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path

import torch
import zstandard
from tokenizers import Tokenizer

from engram.understanding.classifier import THRESHOLDS, VOCABULARY, WEIGHTS, Classifier
from training.classifier import calibration, examples, mixing, network, screen, vocabulary
from training.classifier.examples import Example
from training.real_messages import conversations

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REPEATED = 0.25
"""The share of the other examples that the closing pass sees again, so that it does not unlearn them."""
_SEED = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="real conversations, as docs/extraction.md describes")
    parser.add_argument("--epochs", type=int, default=3)
    arguments = parser.parse_args()

    said = conversations(arguments.folder)
    real, written, closing = examples.to_fit(said)
    screen.fit([*real, *written, *closing])
    tokenizer, tokens = vocabulary.pruned(BASE, (example.text for example in (*written, *real)))

    rng = random.Random(_SEED)
    torch.manual_seed(_SEED)
    epochs = (mixing.epoch(written, real, rng) for _ in range(arguments.epochs))
    encoder = network.Network(BASE, tokens)
    _fit(encoder, [batch for epoch in epochs for batch in network.batches(epoch, tokenizer, rng)], pace=1)
    _close(encoder, tokenizer, closing, written, real)

    weights = network.exported(encoder)
    WEIGHTS.write_bytes(zstandard.compress(weights, 19))
    VOCABULARY.write_bytes(zstandard.compress(tokenizer.to_str().encode(), 19))
    unseen = [talk for talk in said if talk.part == "calibration"]
    thresholds = calibration.thresholds(Classifier(weights, tokenizer), unseen)
    THRESHOLDS.write_text(json.dumps(thresholds._asdict()) + "\n")
    print(thresholds)


def _close(
    encoder: network.Network,
    tokenizer: Tokenizer,
    stressed: Sequence[Example],
    written: Sequence[Example],
    real: Sequence[Example],
) -> None:
    """A short, slower pass that stresses the kinds of message that the main one misses most."""
    rng = random.Random(_SEED)
    steps = []
    for _ in range(2):
        known = [example for example in mixing.epoch(written, real, rng) if rng.random() < _REPEATED]
        steps += network.batches([*stressed, *known], tokenizer, rng)
    _fit(encoder, steps, pace=0.6)


def _fit(encoder: network.Network, steps: Sequence[Sequence[network.Labelled]], pace: float) -> None:
    losses = []
    for step, loss in enumerate(network.train(encoder, steps, pace), start=1):
        losses.append(loss)
        if step % 50 == 0:
            print(f"Step {step} of {len(steps)}: loss {sum(losses[-50:]) / 50:.3f}", flush=True)


if __name__ == "__main__":
    main()
