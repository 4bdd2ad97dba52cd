"""A linear classifier on named features."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

Features = Mapping[str, float]

# Scripts written without spaces count by the character.
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+|[?？!:]")


def tokens(text: str) -> list[str]:
    """Lower-case words without apostrophes, which people leave out as often as not. Any number is `0`."""
    plain = text.lower().replace("'", "").replace("’", "")
    return ["0" if token[0].isdigit() else token for token in _TOKEN.findall(plain)]


@dataclass(frozen=True)
class Linear:
    weights: Features
    bias: float
    threshold: float = 0.5

    def probability(self, features: Features) -> float:
        score = self.bias + sum(self.weights.get(name, 0.0) * value for name, value in features.items())
        return (1 + math.tanh(score / 2)) / 2
