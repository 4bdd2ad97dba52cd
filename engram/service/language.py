"""Offering the multilingual embedder to users who often write another language."""

from collections import defaultdict

from engram.hosts.checks import LANGUAGE_ADVICE
from engram.runtime.engine import Engine
from engram.runtime.episodes import OVERFLOW
from engram.storage.lance import where
from engram.storage.lance.memories import Memories
from engram.text.language import is_foreign

MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MESSAGES_READ = 500
_MESSAGES_PER_USER = 100
_FEWEST_FOREIGN = 5
_FOREIGN_SHARE = 0.2
_GROWTH = 0.01
"""Status is polled, so messages are read again only when their number has changed by this share."""


class LanguageAdvice:
    def __init__(self) -> None:
        self._counted = 0
        self._is_needed = False

    def text(self, engine: Engine, messages: int) -> str | None:
        """`messages` is how many are stored. Whoever has named an embedder, even the default, has chosen."""
        if "model" in engine.settings.embedding.model_fields_set:
            return None
        if abs(messages - self._counted) > min(_GROWTH * messages, _MESSAGES_PER_USER):
            self._is_needed, self._counted = _somebody_writes_another_language(engine.memories), messages
        if not self._is_needed:
            return None
        return (
            f"{LANGUAGE_ADVICE}, and the default embedder knows only English, so recall misses much of"
            f' them. To switch (a 470 MB download), set model = "{MULTILINGUAL_EMBEDDER}" under [embedding]'
            f" in {engine.home.config}, then run `engram stop && engram start`."
        )


def _somebody_writes_another_language(memories: Memories) -> bool:
    typed = where.all_of(
        where.EPISODES, where.equals(origin="user"), where.negate(where.has_any("tags", [OVERFLOW]))
    )
    by_user: dict[str | None, list[bool]] = defaultdict(list)
    for message in memories.top(typed, ["said_at", "seq"], _MESSAGES_READ):
        verdicts = by_user[message.sender]
        if len(verdicts) < _MESSAGES_PER_USER and (verdict := is_foreign(message.text)) is not None:
            verdicts.append(verdict)
    return any(sum(each) >= max(_FEWEST_FOREIGN, _FOREIGN_SHARE * len(each)) for each in by_user.values())
