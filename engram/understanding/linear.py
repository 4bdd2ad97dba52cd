"""A linear classifier on named features and a sentence vector. `training.fit` makes one."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from engram.domain.vectors import Vector

Features = Mapping[str, float]

# Scripts written without spaces count by the character.
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+|[?？!:]")


def tokens(text: str) -> list[str]:
    """Lower-case words without apostrophes, which people leave out as often as not. Any number is `0`."""
    plain = text.lower().replace("'", "").replace("’", "")
    return ["0" if token[0].isdigit() else token for token in _TOKEN.findall(plain)]


def ngrams(text: str, prefix: str = "") -> dict[str, float]:
    """Words and pairs of words, together of unit length. `prefix` keeps the features of two texts apart."""
    words = tokens(text)
    names = {*words, *(f"{first} {second}" for first, second in pairwise(["^", *words, "$"]))}
    return dict.fromkeys((prefix + name for name in sorted(names)), len(names) ** -0.5)


@dataclass(frozen=True)
class Linear:
    weights: Features
    vector_weights: Vector
    """Empty in a model of features alone."""
    bias: float
    threshold: float = 0.5

    def probability(self, features: Features, vector: Vector | None = None) -> float:
        score = self.bias + sum(self.weights.get(name, 0.0) * value for name, value in features.items())
        if vector is not None:
            score += float(self.vector_weights @ vector)
        return (1 + math.tanh(score / 2)) / 2


@dataclass(frozen=True)
class Classifier:
    """Two models for one question, so that there is an answer even when the encoder is not available."""

    with_vector: Linear
    without_vector: Linear

    def model_for(self, vector: Vector | None) -> Linear:
        return self.without_vector if vector is None else self.with_vector

    def probability(self, features: Features, vector: Vector | None) -> float:
        return self.model_for(vector).probability(features, vector)

    def accepts(self, features: Features, vector: Vector | None) -> bool:
        return self.probability(features, vector) >= self.model_for(vector).threshold

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        for name, model in vars(self).items():
            arrays[f"{name}.names"] = np.array(list(model.weights), dtype=np.str_)
            arrays[f"{name}.weights"] = np.array(list(model.weights.values()), dtype=np.float16)
            arrays[f"{name}.vector"] = model.vector_weights
            arrays[f"{name}.scalars"] = np.array([model.bias, model.threshold])
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:

            def model(name: str) -> Linear:
                names, weights = arrays[f"{name}.names"].tolist(), arrays[f"{name}.weights"].tolist()
                bias, threshold = arrays[f"{name}.scalars"].tolist()
                return Linear(
                    dict(zip(names, weights, strict=True)), arrays[f"{name}.vector"], bias, threshold
                )

            return cls(model("with_vector"), model("without_vector"))
