"""The optional second opinion: a cross-encoder reads the query together with each of the best hits."""

from dataclasses import replace
from pathlib import Path

from engram.embed.bert import Bert
from engram.embed.hub import SAFETENSORS, UnusableModel
from engram.embed.loading import Loading
from engram.recall.search import Hit
from engram.store.digest import speaker_name
from engram.store.record import Record
from engram.text.chunks import clip_middle

RERANKED = 20
_WEIGHT = 0.03
"""Among the best hits, this gives the logits about the spread of the first ranking's scores."""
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

    def reorder(self, query: str, hits: list[Hit]) -> list[Hit]:
        """The hits as they are while the model is missing."""
        model = self._model.get(_LOAD_SECONDS)
        if model is None or len(hits) < 2:
            return hits
        best = hits[:RERANKED]
        logits = [model.classify(clip_middle(query, _QUERY_CHARS), _passage(hit.record)) for hit in best]
        # Scores only rise, so the hits that were not read stay below.
        best = [
            replace(hit, score=round(hit.score + _WEIGHT * (logit - min(logits)), 4))
            for hit, logit in zip(best, logits, strict=True)
        ]
        return sorted(best, key=lambda hit: hit.score, reverse=True) + hits[RERANKED:]


def _load(folder: Path, _: str) -> Bert:
    model = Bert(folder)
    if not model.classifies:
        raise UnusableModel("it is no cross-encoder")
    return model


def _passage(record: Record) -> str:
    name = speaker_name(record)
    return f"{name}: {record.text}" if name else record.text
