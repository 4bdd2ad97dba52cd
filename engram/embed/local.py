"""Embedding models that run in this process."""

import threading
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from engram.offline import silence_dependencies
from engram.settings import DEFAULT_EMBEDDER

_MODEL_FILE = "onnx/model_quantized.onnx"
_FILES = [_MODEL_FILE, "config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
_loading = threading.Lock()


class LocalEncoder:
    def __init__(self, name: str) -> None:
        silence_dependencies()
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from huggingface_hub import snapshot_download

        try:
            folder = snapshot_download(name, allow_patterns=_FILES, local_files_only=True)
        except OSError:
            folder = snapshot_download(name, allow_patterns=_FILES)
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, _MODEL_FILE)
        self._model = TextEmbedding(name, specific_model_path=folder, threads=1)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array(list(self._model.embed(texts, batch_size=1)), dtype=np.float32).reshape(-1, 384)


@cache
def _load(name: str) -> LocalEncoder:
    return LocalEncoder(name)


def english_encoder() -> LocalEncoder:
    """The model that the rule-based classifiers were trained on, whatever embedder recall uses."""
    with _loading:
        return _load(DEFAULT_EMBEDDER)
