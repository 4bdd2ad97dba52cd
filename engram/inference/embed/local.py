"""Embedding models that run in this process."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engram.base.errors import Unavailable
from engram.base.offline import silence_dependencies
from engram.domain.vectors import Vector
from engram.inference.embed.bert import Bert
from engram.inference.embed.hub import SAFETENSORS, cached_weights, download_weights
from engram.inference.embed.loading import Loading
from engram.settings import DEFAULT_EMBEDDER

# Smallest and quickest first.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", SAFETENSORS)
LOAD_SECONDS = 120
_CACHE_SIZE = 4_096
"""A message is embedded as a query, by the classifiers and to be stored. Only hashes of texts are kept."""


class LocalEncoder:
    """Embeds one text at a time, and may be called from several threads at once.

    An int8 model scales its activations by the whole batch, so a batch would make a vector depend on
    its neighbours. On a CPU a batch is no quicker either.
    """

    def __init__(self, folder: Path, weights: str) -> None:
        self._dimension = int(json.loads((folder / "config.json").read_text())["hidden_size"])
        pooling = folder / "1_Pooling" / "config.json"
        first_token = pooling.exists() and json.loads(pooling.read_text()).get("pooling_mode_cls_token")
        self._cache: dict[bytes, Vector] = {}
        self._cache_lock = threading.Lock()
        if weights == SAFETENSORS:
            self._encode = _with_numpy(folder, first_token)
        else:
            self._encode = _with_fastembed(folder, weights, first_token, self._dimension)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array([self._vector(text) for text in texts], dtype=np.float32).reshape(-1, self._dimension)

    def _vector(self, text: str) -> Vector:
        key = hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
        if (vector := self._cache.get(key)) is None:
            vector = self._encode(text)
            with self._cache_lock:
                self._cache[key] = vector
                if len(self._cache) > _CACHE_SIZE:
                    del self._cache[next(iter(self._cache))]
        return vector


def _with_fastembed(folder: Path, weights: str, first_token: bool, dimension: int) -> Callable[[str], Vector]:
    silence_dependencies()
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    # fastembed refuses a name twice, and knows some models by other files than their makers'.
    name = f"engram/{len(TextEmbedding.list_supported_models())}-{folder.name}"
    pooling = PoolingType.CLS if first_token else PoolingType.MEAN
    TextEmbedding.add_custom_model(name, pooling, True, ModelSource(hf=name), dimension, weights)
    model = TextEmbedding(name, cache_dir=str(folder), specific_model_path=str(folder), threads=1, cuda=False)
    return lambda text: np.asarray(next(iter(model.embed([text], batch_size=1))), dtype=np.float32)


def _with_numpy(folder: Path, first_token: bool) -> Callable[[str], Vector]:
    model = Bert(folder)

    def encode(text: str) -> Vector:
        states = model.states(text)
        pooled: Vector = states[0] if first_token else states.mean(0)
        return pooled / np.linalg.norm(pooled)

    return encode


@cache
def local_model(name: str) -> Loading[LocalEncoder]:
    """One copy of each model serves the whole process."""
    return Loading(name, _WEIGHTS, LocalEncoder)


def download_default() -> None:
    """In the foreground, where its progress shows. A failure is left to the service, which tries again."""
    with suppress(Exception):
        if cached_weights(DEFAULT_EMBEDDER, _WEIGHTS) is None:
            download_weights(DEFAULT_EMBEDDER, _WEIGHTS)


def wait_for(model: Loading[LocalEncoder]) -> LocalEncoder:
    if encoder := model.get(LOAD_SECONDS, wait_for_download=True):
        return encoder
    reason = model.failure or "is still being downloaded. The work goes on when it is there."
    raise Unavailable("embedder_missing", f"The embedding model {model.name} {reason}")


def english_encoder() -> LocalEncoder:
    """The model that the rule-based classifiers were trained on, whatever embedder recall uses."""
    return wait_for(local_model(DEFAULT_EMBEDDER))
