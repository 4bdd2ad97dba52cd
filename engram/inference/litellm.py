"""Loads LiteLLM on first use with its logging off, and puts a deadline on its calls."""

import logging
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from types import ModuleType
from typing import TypeVar

from engram.base.offline import silence_dependencies

Result = TypeVar("Result")

_loading = threading.Lock()


def call_within(seconds: float, call: Callable[[], Result]) -> Result:
    """Raises `TimeoutError` after `seconds`. HTTP time-outs would start again with every byte received."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    # An executor's thread would hold up the process's exit.
    threading.Thread(target=run, name="model-call", daemon=True).start()
    return future.result(seconds)


def load_litellm() -> ModuleType:
    with _loading:  # LiteLLM's circular imports can deadlock two threads.
        return _load()


@cache
def _load() -> ModuleType:
    silence_dependencies()
    import litellm

    litellm.suppress_debug_info = True
    vars(litellm)["DEFAULT_MAX_RETRIES"] = 0  # Its embedding call takes `max_retries=0` to mean the default.
    # These loggers and this warning quote prompts and replies.
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy", "openai", "openai._base_client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
    return litellm
