"""A cross-encoder, which reads a query together with a passage and says how well they fit."""

from pathlib import Path

from engram.inference.embed.bert import Bert
from engram.inference.embed.hub import SAFETENSORS, UnusableModel
from engram.inference.embed.loading import Loading
from engram.text.chunks import clip_middle

_QUERY_CHARS = 400
_LOAD_SECONDS = 1.5


class Reranker:
    def __init__(self, name: str) -> None:
        self._model = Loading(name, (SAFETENSORS,), _load)

    @property
    def problem(self) -> str | None:
        if self._model.failure is None or self._model.get():
            return None
        return f"Recall is not reranked: the model {self._model.name} {self._model.failure}"

    def start_loading(self) -> None:
        self._model.get()

    def logits(self, query: str, passages: list[str]) -> list[float] | None:
        """None while the model is missing."""
        model = self._model.get(_LOAD_SECONDS)
        return (
            [model.classify(clip_middle(query, _QUERY_CHARS), each) for each in passages] if model else None
        )


def _load(folder: Path, _: str) -> Bert:
    model = Bert(folder)
    if not model.classifies:
        raise UnusableModel("it is no cross-encoder")
    return model
