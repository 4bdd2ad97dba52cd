"""Fits the linear model that goes before the encoder: `python -m training.classifier.screen FOLDER`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import zstandard
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from engram.understanding.classifier.screen import BUCKETS, WEIGHTS, can_screen, features
from training.classifier import examples
from training.classifier.examples import Example
from training.real_messages import conversations

_MISSED = 0.025
"""The share of messages with something to keep that it may rule out, when it was not fitted to them."""
_FOLDS = 5
_EVERY_CLAUSE = 0
"""The bucket of the empty name, which holds the bias."""


def fit(every: Sequence[Example]) -> None:
    english = [example for example in every if can_screen(example.text)]
    best = []
    for fold in range(_FOLDS):
        weights = _weights([example for n, example in enumerate(english) if n % _FOLDS != fold])
        for example in english[fold::_FOLDS]:
            spans, labels = example.labelled_clauses()
            if any(map(any, labels)):
                best.append(max(weights[features(span.of(example.text))].sum() for span in spans))
    weights = _weights(english)
    weights[_EVERY_CLAUSE] -= np.quantile(best, _MISSED)
    WEIGHTS.write_bytes(zstandard.compress(weights.astype("<f2").tobytes(), 19))


def _weights(fitted: Sequence[Example]) -> NDArray[np.float64]:
    clauses = [
        (span.of(example.text), any(label))
        for example in fitted
        for span, label in zip(*example.labelled_clauses(), strict=True)
        if label != (None, None) and (any(label) or label[0] == 0 or not example.marks)
    ]
    counter = CountVectorizer(analyzer=features, min_df=2)
    rows = counter.fit_transform(text for text, _ in clauses)
    model = LogisticRegression(C=0.3, max_iter=300).fit(rows, [label for _, label in clauses])
    weights = np.zeros(BUCKETS)
    weights[counter.get_feature_names_out().astype(int)] = model.coef_[0]
    weights[_EVERY_CLAUSE] += model.intercept_[0]
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="real conversations, as docs/extraction.md describes")
    real, written, closing = examples.to_fit(conversations(parser.parse_args().folder))
    fit([*real, *written, *closing])


if __name__ == "__main__":
    main()
