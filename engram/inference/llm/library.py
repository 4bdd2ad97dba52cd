"""LiteLLM, loaded when it is first needed and kept quiet."""

import logging
import threading
import warnings
from functools import cache
from types import ModuleType

from engram.base.offline import silence_dependencies

_loading = threading.Lock()


def load_litellm() -> ModuleType:
    with _loading:  # LiteLLM's circular imports can deadlock two threads.
        return _load()


@cache
def _load() -> ModuleType:
    silence_dependencies()
    import litellm

    litellm.suppress_debug_info = True
    # These loggers and this warning quote prompts and replies.
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy", "openai", "openai._base_client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
    return litellm
