"""Runs a BERT model from its safetensors file, for embedders and rerankers that have no ONNX file.

No library fits. fastembed and ONNX Runtime need an ONNX graph, which is exported with PyTorch, and
sentence-transformers needs PyTorch itself. embed-anything runs such embedders without it, but reranks only
with ONNX and pins an old ONNX Runtime. The file is memory-mapped here, where the safetensors package would
copy each tensor, so the unused rows of a large vocabulary take no memory.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engram.inference.embed.hub import SAFETENSORS, UnusableModel

Array = NDArray[np.float32]
_MAX_TOKENS = 256


def _read_safetensors(path: Path) -> dict[str, Array]:
    raw = np.asarray(np.memmap(path, dtype=np.uint8, mode="r"))
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if entry.get("dtype") == "F32":
            low, high = entry["data_offsets"]
            tensor = raw[start + low : start + high].view(np.float32).reshape(entry["shape"])
            # BLAS refuses unaligned memory, and NumPy's fallback is a hundred times slower.
            tensors[name.removeprefix("bert.")] = (
                tensor if "embeddings" in name else np.require(tensor, None, "A")
            )
    return tensors


class Bert:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._config = json.loads((folder / "config.json").read_text())
        self._weights = _read_safetensors(folder / SAFETENSORS)
        kind = (self._config.get("model_type"), self._config.get("hidden_act"))
        if kind != ("bert", "gelu") or "embeddings.word_embeddings.weight" not in self._weights:
            raise UnusableModel("without an ONNX file, only float32 BERT models can be run")
        self.classifies = "classifier.weight" in self._weights
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def states(self, text: str, pair: str | None = None) -> Array:
        """The last layer's vector for each token."""
        tokens = self._tokenizer.encode(text, pair)
        states = self._normalise(
            "embeddings",
            self._weights["embeddings.word_embeddings.weight"][tokens.ids]
            + self._weights["embeddings.token_type_embeddings.weight"][tokens.type_ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(tokens.ids)],
        )
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(layer, states))
            states = self._normalise(f"{layer}.attention.output", states + attended)
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._normalise(f"{layer}.output", states + self._linear(f"{layer}.output.dense", inner))
        return states

    def classify(self, text: str, pair: str) -> float:
        """A cross-encoder's logit for the two texts."""
        pooled = np.tanh(self._linear("pooler.dense", self.states(text, pair)[0]))
        return float(self._linear("classifier", pooled)[0])

    def _attend(self, layer: str, states: Array) -> Array:
        shape = (len(states), self._config["num_attention_heads"], -1)
        query, key, value = (
            self._linear(f"{layer}.attention.self.{part}", states).reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed: Array = (shares / shares.sum(-1, keepdims=True)) @ value
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _linear(self, name: str, states: Array) -> Array:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalise(self, name: str, states: Array) -> Array:
        spread = np.sqrt(states.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        scaled: Array = (states - states.mean(-1, keepdims=True)) / spread
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: Array) -> Array:
    # The usual tanh approximation: NumPy has no error function.
    result: Array = 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))
    return result
