"""The checks that only the service can make, since it holds the models and their keys."""

from pydantic import BaseModel

from engram.base.errors import BadReply, WorkError
from engram.base.hook_names import Hook
from engram.base.processes import is_running
from engram.domain.language_model import LanguageModel
from engram.hosts.checks import Check, from_message, passed, warning
from engram.inference.llm.host_models import GATEWAY_DOWN
from engram.inference.models import Models
from engram.model.session import MAIN_AGENT

_LANGUAGE = "Language model"


class _Pong(BaseModel):
    ok: bool


def probe_models(models: Models) -> list[Check]:
    """Makes one very small call to each model in use."""
    return [_embedder(models), *_language_models(models)]


def _embedder(models: Models) -> Check:
    embedder = models.embedder
    try:
        embedder.embed(["ping"])
    except WorkError as error:
        return from_message("Embedder", str(error))
    return passed("Embedder", f"{embedder.name} answers.")


def _language_models(models: Models) -> list[Check]:
    settings = models.settings
    host = models.host_models.current() if settings.llm.use_host_model and not settings.llm.model else None
    checks = []
    if host and not is_running(host.pid):
        checks.append(warning(_LANGUAGE, GATEWAY_DOWN, "openclaw gateway restart"))
    in_use: dict[str, LanguageModel] = {}
    agents = [agent for agent in host.models if settings.agent(agent).enabled] if host and not checks else []
    if settings.llm.use_host_model and not settings.llm.model:
        agents += models.agent_models.allowed() if models.agent_models else []
    for agent in agents:
        if model := models.language_model("summarize-session", agent):
            in_use[f"The model that agent {agent} lends"] = model
    named: dict[Hook, str | None] = {
        "summarize-session": settings.llm.model,
        "observe": settings.observer.model,
    }
    for hook, name in named.items():
        if name and (model := models.language_model(hook, MAIN_AGENT)):
            in_use[name] = model
    checks += [_ping(name, model) for name, model in in_use.items()]
    return checks or [passed(_LANGUAGE, "None is set or lent, so rules do the work.")]


def _ping(name: str, model: LanguageModel) -> Check:
    try:
        model.ask('Reply with {"ok": true} and nothing else.', "ping", _Pong)
    except BadReply as error:
        return from_message(_LANGUAGE, f"{name}: {error}")
    except WorkError as error:
        return from_message(_LANGUAGE, str(error), "warning" if error.code == "model_cap" else "failed")
    return passed(_LANGUAGE, f"{name} answers.")
