"""Fits the classifier that says whether a statement is worth remembering: `python -m training.statements`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engram.inference.embed.local import english_encoder
from engram.understanding.facts.rules import WEIGHTS, read
from engram.understanding.linear import Classifier, Features
from training.fit import best_threshold, fit, with_thresholds
from training.statement_examples import Message, messages

C = 15.0
VECTOR_SCALE = 0.7
FOLDS = 5
# Junk costs more than a miss, which recall still finds among the messages.
BETA = 0.6


@dataclass(frozen=True)
class Example:
    text: str
    features: Features
    keep: bool


def examples(message: Message) -> list[Example]:
    """The classifier learns from statements as the rules cut them, since that is what it will be given."""
    found = [(one.span.of(message.text), one.features) for one in read(message.text).statements]
    return [Example(text, features, any(key in text for key in message.keys)) for text, features in found]


def _fit(some: Sequence[Example], vectors: NDArray[np.float32]) -> Classifier:
    features, labels = [one.features for one in some], [one.keep for one in some]
    return fit(features, vectors, labels, c=C, vector_scale=VECTOR_SCALE)


def _thresholds(train: Sequence[Example], vectors: NDArray[np.float32], folds: Sequence[int]) -> list[float]:
    """From the scores that each example gets while its message is left out of training."""
    with_vector, without_vector, labels = [], [], []
    for fold in range(FOLDS):
        rest = [index for index, own in enumerate(folds) if own != fold]
        classifier = _fit([train[index] for index in rest], vectors[rest])
        for example, vector, own in zip(train, vectors, folds, strict=True):
            if own == fold:
                with_vector.append(classifier.probability(example.features, vector))
                without_vector.append(classifier.probability(example.features, None))
                labels.append(example.keep)
    return [best_threshold(scores, labels, beta=BETA) for scores in (with_vector, without_vector)]


def main() -> None:
    by_message = [examples(message) for message in messages("train")]
    train = [example for some in by_message for example in some]
    folds = [number % FOLDS for number, some in enumerate(by_message) for _ in some]
    vectors = english_encoder()([example.text for example in train])
    thresholds = _thresholds(train, vectors, folds)
    with_thresholds(_fit(train, vectors), *thresholds).save(WEIGHTS)
    print(f"Fitted on {len(train)} statements of {len(by_message)} messages; thresholds {thresholds}.")


if __name__ == "__main__":
    main()
