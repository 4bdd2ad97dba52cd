"""The request options that differ between providers: thinking, and Ollama's route and context window."""

from engram.inference.litellm import load_litellm

_OLLAMA = "ollama_chat/"
_SMALLEST_WINDOW = 16_384
_EFFORTS = ("none", "minimal", "low", "medium", "high")
_THINKS_ON_REQUEST = ("claude", "deepseek")
"""Model families for which any effort, however low, turns thinking on."""


def routed(model: str) -> str:
    """LiteLLM's `ollama/` route reports a cut-off reply as complete, so its chat route is used instead."""
    return _OLLAMA + model.removeprefix("ollama/") if model.startswith("ollama/") else model


def provider_of(model: str) -> str | None:
    if "/" in model:
        return routed(model).partition("/")[0]
    try:
        return str(load_litellm().get_llm_provider(model)[1])
    except load_litellm().BadRequestError:
        return None


def least_reasoning(model: str) -> str | None:
    """The lowest `reasoning_effort` that the model takes, or None if it is not known to reason."""
    if routed(model).startswith(_OLLAMA):
        return "low" if "gpt-oss" in model else "none"  # gpt-oss cannot stop thinking.
    # LiteLLM's own look-ups would contact some providers.
    catalogue = load_litellm().model_cost
    known = catalogue.get(model) or catalogue.get(model.partition("/")[2]) or {}
    if not known.get("supports_reasoning"):
        return None
    # LiteLLM rounds a level that is not listed upwards, which for Mistral turns "low" into "high".
    if levels := known.get("reasoning_effort_levels"):
        return next((level for level in _EFFORTS if level in levels), None)
    on_request = any(family in model for family in _THINKS_ON_REQUEST) and not known.get("thinking_always_on")
    return "none" if on_request or known.get("supports_none_reasoning_effort") else "low"


def context_window(model: str, tokens: int) -> dict[str, object]:
    """Ollama silently cuts a prompt to its window, which is about 4,000 tokens unless the request says more.

    The sizes are powers of two, because Ollama loads the model again whenever the size changes.
    """
    if not routed(model).startswith(_OLLAMA):
        return {}
    return {"num_ctx": max(_SMALLEST_WINDOW, 1 << tokens.bit_length()), "extra_body": {"truncate": False}}
