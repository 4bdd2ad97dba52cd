"""Embedding models behind an API, reached through LiteLLM."""

import threading
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engram.base.errors import Unavailable
from engram.inference.litellm import call_within, load_litellm
from engram.settings import EmbeddingSettings

_TEXTS_PER_CALL = 64
_CALL_SECONDS = 60.0
_QUERY_CALL_SECONDS = 10.0
_PAUSE_SECONDS = 15.0
_WRONG_SETTINGS = {400, 401, 403, 404}


def is_remote(settings: EmbeddingSettings) -> bool:
    """Whether the name is LiteLLM's. Its providers are looked up on disk: importing it costs 250 MB."""
    if Path(settings.model).expanduser().is_absolute():
        return False
    if settings.api_base or settings.model.count("/") != 1:
        return True
    package = find_spec("litellm")
    providers = Path(package.origin or "").with_name("llms").iterdir() if package else ()
    return settings.model.partition("/")[0] in {provider.name for provider in providers}


class RemoteEncoder:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self.problem: str | None = None
        self._settings = settings
        self._paused_until = 0.0

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        starts = range(0, len(texts), _TEXTS_PER_CALL)
        parts = [self._request(texts[start : start + _TEXTS_PER_CALL], _CALL_SECONDS) for start in starts]
        return np.concatenate(parts) if parts else np.empty((0, 0), dtype=np.float32)

    def query(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32] | None:
        """Gives up after `seconds`, and then skips the next queries for a while."""
        if time.monotonic() < self._paused_until:
            return None
        try:
            return call_within(seconds, lambda: self._request(texts, _QUERY_CALL_SECONDS))
        except Unavailable:  # `problem` says why.
            return None
        except TimeoutError:
            self.problem = self._describe("is too slow for queries")
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            return None

    def warm_up(self) -> None:
        threading.Thread(target=load_litellm, name="load-litellm", daemon=True).start()

    def _request(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        key = self._settings.api_key
        try:
            reply = load_litellm().embedding(
                model=self._settings.model,
                input=[text or " " for text in texts],
                api_base=self._settings.api_base,
                # A server of one's own seldom wants a key, but the OpenAI client insists on one.
                api_key=key.get_secret_value() if key else self._settings.api_base and "none",
                timeout=seconds,
                max_retries=0,
            )
            rows = sorted(reply.data, key=lambda row: row["index"])
            vectors = _unit_rows([row["embedding"] for row in rows], len(texts))
        except Exception as error:  # Its message may quote the texts, so only its kind is passed on.
            self.problem = self._describe(f"failed ({type(error).__name__})")
            persistent = getattr(error, "status_code", None) in _WRONG_SETTINGS
            raise Unavailable("embedder_failed", self.problem, persistent) from None
        self.problem, self._paused_until = None, 0.0
        return vectors

    def _describe(self, what: str) -> str:
        return (
            f"The embedding model {self._settings.model} {what}, so recall uses keywords only. "
            "Check its server and embedding.model, embedding.api_base and embedding.api_key."
        )


def _unit_rows(rows: list[list[float]], expected: int) -> NDArray[np.float32]:
    vectors = np.array(rows, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(vectors) != expected or not (np.isfinite(lengths) & (lengths > 0)).all():
        raise ValueError("not one usable vector for each text")
    unit: NDArray[np.float32] = vectors / lengths
    return unit
