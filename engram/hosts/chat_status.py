"""The answer to `/engram` in a chat."""

from engram.inference.llm.host_models import MODEL_NAME
from engram.inference.models import Models
from engram.model import Status
from engram.runtime.engine import Engine


def chat_status(engine: Engine, status: Status, agent: str) -> str:
    state = "not ready" if not status.ready else "working" if status.busy else "up to date"
    spent, cap = engine.ledger.spending.tokens_today(), engine.settings.llm.daily_token_cap
    lines = [
        f"Engram is {state}." if engine.settings.agent(agent).enabled else "Engram is off for this agent.",
        f"Memory: {status.facts:,} facts, {status.episodes:,} messages",
        f"Work: {status.work.waiting:,} waiting, {status.work.failed:,} failed",
        f"Model: {_model(engine.models, agent)}",
        f"Spent today: {spent:,} of {cap:,} tokens",
        *(f"Problem: {problem}" for problem in status.problems),
    ]
    return "\n".join(lines)


def _model(models: Models, agent: str) -> str:
    model = models.language_model("observe", agent)
    if model is None:
        return "none, so rules do the work"
    return "this agent's own" if model.name == MODEL_NAME else model.name
