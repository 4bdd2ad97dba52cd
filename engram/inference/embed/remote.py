"""Embedding models behind an API, reached through LiteLLM."""

import threading
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engram.base.errors import Unavailable
from engram.base.ids import derive_id
from engram.domain.vectors import Vector
from engram.inference.litellm import call_within, load_litellm
from engram.inference.provider_errors import http_status, retry_after
from engram.settings import EmbeddingSettings

_TEXTS_PER_CALL = 64
_CALL_SECONDS = 60.0
_QUERY_CALL_SECONDS = 10.0
_PAUSE_SECONDS = 15.0
_WRONG_SETTINGS = {400, 401, 402, 403, 404, 413, 422}
_MAYBE_TOO_MANY = {400, 413, 422}
"""How servers reject a batch over their limit, which may be as low as 10 texts."""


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
        self._batch_size = _TEXTS_PER_CALL
        self._interrupted: dict[str, Vector] = {}
        """The vectors that a failed call did get, by hash of text, so that a rate limit allows progress."""

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        keys = [derive_id(text) for text in texts]
        done = {key: self._interrupted[key] for key in self._interrupted.keys() & keys}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in done}
        try:
            for key, vector in zip(missing, self._vectors([*missing.values()], _CALL_SECONDS), strict=True):
                done[key] = vector
        finally:
            self._interrupted = done if len(done) < len(set(keys)) else {}
        return np.array([done[key] for key in keys]) if keys else np.empty((0, 0), dtype=np.float32)

    def query(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32] | None:
        """Gives up after `seconds`, and then skips the next queries for a while."""
        if time.monotonic() < self._paused_until:
            return None
        try:
            return call_within(seconds, lambda: np.array([*self._vectors(texts, _QUERY_CALL_SECONDS)]))
        except Unavailable:  # `problem` says why.
            return None
        except TimeoutError:
            self.problem = self._describe("is too slow for queries")
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            return None

    def warm_up(self) -> None:
        threading.Thread(target=load_litellm, name="load-litellm", daemon=True).start()

    def _vectors(self, texts: Sequence[str], seconds: float) -> Iterator[Vector]:
        """Halves a rejected batch, and keeps the size that the server then takes."""
        size = self._batch_size
        while batch := texts[:size]:
            try:
                vectors = self._request(batch, seconds)
            except Exception as error:
                if http_status(error) not in _MAYBE_TOO_MANY:
                    raise self._failure(error) from None
                if len(batch) == 1:  # The size was not the cause.
                    self._batch_size = _TEXTS_PER_CALL
                    raise self._failure(error) from None
                size = len(batch) // 2
                continue
            self.problem, self._paused_until, self._batch_size = None, 0.0, size
            texts = texts[size:]
            yield from vectors

    def _request(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        key = self._settings.api_key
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
        return _unit_rows([row["embedding"] for row in rows], len(texts))

    def _failure(self, error: Exception) -> Unavailable:
        """The error's message may quote the texts, so only its kind is passed on."""
        self.problem = self._describe(f"failed ({type(error).__name__})")
        if wait := retry_after(error):
            self._paused_until = time.monotonic() + wait
        return Unavailable("embedder_failed", self.problem, http_status(error) in _WRONG_SETTINGS, wait)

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
