"""The configured embedder, which loads in the background and may be missing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engram.domain.vectors import Encode, QueryVector
from engram.inference.embed.floor import FOREIGN_FLOOR, PROBES, floor_of, looks_foreign
from engram.inference.embed.local import LOAD_SECONDS, local_model, wait_for
from engram.inference.embed.remote import RemoteEncoder, is_remote
from engram.settings import DEFAULT_EMBEDDER, Settings
from engram.text.chunks import clip_middle

_QUERY_SECONDS = 1.5
_QUERY_CHARS = 500
_STORED_CHARS = 1_000
"""About the 256 tokens that small models are trained on. Keywords find the rest."""


def embed_locally(model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """Embeds with a local model by name. It needs no settings, so that another machine can run it."""
    return wait_for(local_model(model))([text[:_STORED_CHARS] for text in texts])


class Embedder:
    def __init__(self, settings: Settings) -> None:
        self.name = settings.embedding.model
        self._english = local_model(DEFAULT_EMBEDDER)
        self._model = (
            RemoteEncoder(settings.embedding) if is_remote(settings.embedding) else local_model(self.name)
        )
        self._floor = 0.0 if self.name == DEFAULT_EMBEDDER else None

    @property
    def problem(self) -> str | None:
        """Why it cannot embed, with the next step, for status."""
        if isinstance(self._model, RemoteEncoder):
            return self._model.problem
        if self._model.failure is None or self._model.get():
            return None
        return f"Recall uses keywords only: the embedding model {self.name} {self._model.failure}"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Vectors for stored texts. Waits for the model, and raises `Unavailable` if there is none."""
        if isinstance(self._model, RemoteEncoder):
            return self._model([text[:_STORED_CHARS] for text in texts])
        return embed_locally(self.name, texts)

    def embed_if_quick(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        """As `embed`, but None unless the model is local and loaded."""
        if isinstance(self._model, RemoteEncoder) or self._model.get() is None:
            return None
        return self.embed(texts)

    def embed_query(self, text: str) -> QueryVector | None:
        """Never waits behind bulk work, a download or a slow server. None means keywords only."""
        text = clip_middle(text, _QUERY_CHARS)
        texts = [text, *PROBES] if self._floor is None else [text]
        if isinstance(self._model, RemoteEncoder):
            vectors = self._model.query(texts, _QUERY_SECONDS)
        else:
            vectors = encode(texts) if (encode := self._model.get(_QUERY_SECONDS)) else None
        if vectors is None:
            return None
        if self._floor is None:
            self._floor = floor_of(vectors[1:])
        misread = self.name == DEFAULT_EMBEDDER and looks_foreign(text)
        return QueryVector(vectors[0], FOREIGN_FLOOR if misread else self._floor)

    def english(self) -> Encode | None:
        """The classifiers' encoder. Waits for a load under way; None if it cannot be had."""
        return self._english.get(LOAD_SECONDS, wait_for_download=True)

    def english_if_quick(self) -> Encode | None:
        """As `english`, but it waits no longer than a query does."""
        return self._english.get(_QUERY_SECONDS)

    def start_loading(self, seconds: float = 0) -> None:
        """Load, and on first use download, in the background. It waits `seconds` for a load from disk."""
        if isinstance(self._model, RemoteEncoder):
            self._model.warm_up()
        else:
            self._model.get(seconds)
