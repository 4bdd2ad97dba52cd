"""The systems that Engram is compared with: mem0 without an LLM, and LanceDB's own hybrid search.

They run in a process of their own, and may live in another environment (`--peers-python`), so this module
imports nothing from Engram.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

MODEL = "Xenova/all-MiniLM-L6-v2"
PEERS = {"mem0": "mem0, no LLM", "lancedb": "LanceDB hybrid"}
_NEEDS = {"mem0": ["mem0", "spacy", "en_core_web_sm"], "lancedb": ["lancedb", "fastembed"]}
_TOP = 20
Search = Callable[[str], list[int]]


@dataclass
class PeerRun:
    rankings: list[list[int]]
    """For each query, the positions of the best texts."""
    add_seconds: float
    search_seconds: list[float]
    search_cpu_seconds: list[float]


def installed(python: str) -> list[str]:
    probe = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
    return [peer for peer in PEERS if subprocess.run([python, "-c", probe, *_NEEDS[peer]]).returncode == 0]


def run_peer(python: str, peer: str, texts: Sequence[str], queries: Sequence[str]) -> PeerRun:
    """Fill a new store with `texts`, then ask it `queries`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps([list(texts), list(queries)]))
        quiet = {"MEM0_TELEMETRY": "False", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        environment = os.environ | quiet | {"MEM0_DIR": folder}
        command = [python, "-P", __file__, peer, folder]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{peer} failed:\n{done.stderr[-2000:]}")
        return PeerRun(**json.loads(Path(folder, "run.json").read_text()))


def _embedder(weights: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub import snapshot_download

    folder = snapshot_download(MODEL, allow_patterns=[weights, "*.json"])
    TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, weights)
    return TextEmbedding(MODEL, specific_model_path=folder, threads=1)


def _mem0(folder: Path) -> Callable[[list[str]], Search]:
    import mem0.embeddings.fastembed
    from fastembed import SparseTextEmbedding
    from spacy.lang.en.stop_words import STOP_WORDS

    model = _embedder("onnx/model.onnx")
    mem0.embeddings.fastembed.TextEmbedding = lambda model_name: model
    store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
    memory = mem0.Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": MODEL, "embedding_dims": 384}},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "never-used"}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    # mem0 drops BM25 without a word when it cannot download a list of stop words, so it is given one.
    (folder / "english.txt").write_text("\n".join(STOP_WORDS))
    memory.vector_store._bm25_encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(folder))
    memory.search("load the language models", filters={"user_id": "user"})

    def search(query: str) -> list[int]:
        found = memory.search(query, top_k=_TOP, filters={"user_id": "user"})["results"]
        return [result["metadata"]["position"] for result in found]

    def fill(texts: list[str]) -> Search:
        for position, text in enumerate(texts):
            memory.add(text, user_id="user", infer=False, metadata={"position": position})
        return search

    return fill


def _lancedb(folder: Path) -> Callable[[list[str]], Search]:
    import lancedb
    from lancedb.index import FTS

    model = _embedder("onnx/model_quantized.onnx")

    def fill(texts: list[str]) -> Search:
        vectors = model.embed(texts, batch_size=1)
        rows = [{"position": n, "text": texts[n], "vector": vector} for n, vector in enumerate(vectors)]
        table = lancedb.connect(folder / "lance").create_table("turns", rows)
        table.create_index("text", config=FTS())

        def search(query: str) -> list[int]:
            hybrid = table.search(query_type="hybrid").vector(next(iter(model.embed([query]))))
            found = hybrid.text(query.replace('"', " ")).limit(_TOP).to_arrow()
            return list(found["position"].to_pylist())

        return search

    return fill


def _measure(peer: str, folder: Path) -> None:
    texts, queries = json.loads((folder / "job.json").read_text())
    fill = {"mem0": _mem0, "lancedb": _lancedb}[peer](folder)
    start = time.perf_counter()
    search = fill(texts)
    run = PeerRun([], time.perf_counter() - start, [], [])
    for query in queries:
        start, cpu = time.perf_counter(), time.process_time()
        run.rankings.append(search(query))
        run.search_seconds.append(time.perf_counter() - start)
        run.search_cpu_seconds.append(time.process_time() - cpu)
    (folder / "run.json").write_text(json.dumps(asdict(run)))


if __name__ == "__main__":
    _measure(sys.argv[1], Path(sys.argv[2]))
