"""Switches that keep dependencies from contacting anyone. They are read at import time."""

import os

_SWITCHES = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",  # In any other mode, importing LiteLLM loads a stray .env file.
    "LITELLM_OFFLINE_MODE": "true",  # Or it fetches tokenizers and a list of Anthropic's headers.
    "ORT_DISABLE_TELEMETRY": "1",
}


def silence_dependencies() -> None:
    os.environ.update(_SWITCHES)
    os.environ.setdefault("LANCEDB_LOG", "error")  # It warns of every empty partition of an index.
