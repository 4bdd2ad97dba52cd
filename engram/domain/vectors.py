"""What the rest of the code needs of an embedder."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Encode = Callable[[Sequence[str]], NDArray[np.float32]]
"""Texts to rows of unit length."""


class QueryVector(NamedTuple):
    vector: Vector
    floor: float = 0.0
    """The cosine that it would have with an unrelated text."""
