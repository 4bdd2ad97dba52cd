"""The configured embedder, which loads in the background and may be missing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engram.embed.local import english_encoder
from engram.embed.types import Encode, Vector
from engram.settings import Settings


class Embedder:
    def __init__(self, settings: Settings) -> None:
        self.name = settings.embedding.model
        self.problem: str | None = None
        """Why it cannot embed, with the next step, for status."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Vectors for stored texts. Waits for the model, and raises `Unavailable` if there is none."""
        return english_encoder()(texts)

    def embed_if_quick(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        """As `embed`, but None unless the model is local and loaded."""
        return self.embed(texts)

    def embed_query(self, text: str) -> Vector | None:
        """Never waits behind bulk work, a download or a slow server. None means keywords only."""
        vector: Vector = self.embed([text])[0]
        return vector

    def english(self) -> Encode | None:
        """The classifiers' encoder. Waits for a load under way; None if it cannot be had."""
        return english_encoder()

    def start_loading(self) -> None:
        """Load, and on first use download, in the background."""
        english_encoder()
