"""Loading a local model in the background, and trying again after a failure."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from engram.inference.embed.hub import UnusableModel, cached_weights, download_weights

Model = TypeVar("Model")

FIRST_RETRY_SECONDS = 5.0
_LONGEST_RETRY_SECONDS = 600.0


class Loading(Generic[Model]):
    def __init__(self, name: str, weights: Sequence[str], load: Callable[[Path, str], Model]) -> None:
        self.name = name
        self.failure: str | None = None
        """Why the last attempt failed, and what to do, as the end of a sentence about the model."""
        self._weights = weights
        self._load = load
        self._model: Model | None = None
        self._changed = threading.Condition()
        self._running = False
        self._downloading = False
        self._pause = 0.0
        self._next_try = 0.0

    def get(self, seconds: float = 0, *, wait_for_download: bool = False) -> Model | None:
        """The model, if it is there within `seconds`. Asking starts an attempt when one is due."""
        with self._changed:
            if self._model is None and not self._running and time.monotonic() >= self._next_try:
                self._running = True
                threading.Thread(target=self._attempt, name="load-model", daemon=True).start()
            self._changed.wait_for(
                lambda: not self._running or (self._downloading and not wait_for_download), seconds
            )
            return self._model

    def _attempt(self) -> None:
        model, failure = None, None
        try:
            model = self._load(*(cached_weights(self.name, self._weights) or self._download()))
        except UnusableModel as error:
            failure = f"cannot be used: {error}. Choose another model."
        except Exception as error:  # The hub client and the runtimes share no base class.
            failure = (
                f"could not be downloaded ({type(error).__name__}). Check its name and the connection to "
                "huggingface.co; it is tried again by itself."
                if self._downloading
                else f"could not be loaded ({type(error).__name__}). Delete its folder in the Hugging Face "
                "cache; it is then downloaded again."
            )
        with self._changed:
            self._model, self.failure = model, failure
            self._running = self._downloading = False
            self._pause = min(max(FIRST_RETRY_SECONDS, 2 * self._pause), _LONGEST_RETRY_SECONDS)
            self._next_try = time.monotonic() + self._pause
            self._changed.notify_all()

    def _download(self) -> tuple[Path, str]:
        with self._changed:
            self._downloading = True
            self._changed.notify_all()
        found = download_weights(self.name, self._weights)
        self._downloading = False
        return found
