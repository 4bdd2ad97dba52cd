import json

import numpy as np
import pytest

from engram.base.errors import Unavailable
from engram.inference.embed.embedder import Embedder
from engram.inference.embed.local import english_encoder, local_model, wait_for
from engram.inference.embed.remote import is_remote
from engram.settings import EmbeddingSettings, Settings
from tests.support.scripted_model import Reply

TEXTS = ["I keep bees on the roof.", "The ferry leaves at 7:40.", ""]


def embedder(**embedding):
    return Embedder(Settings.model_validate({"embedding": embedding}))


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    encode = english_encoder()
    together = encode(TEXTS)
    encode._cache.clear()
    assert np.array_equal(together[1], encode(TEXTS[1:2])[0])
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-4)


def test_numpy_runs_a_safetensors_model_as_onnxruntime_runs_its_export():
    ours = wait_for(local_model("sentence-transformers/all-MiniLM-L6-v2"))(TEXTS[:2])
    assert ((ours * english_encoder()(TEXTS[:2])).sum(1) > 0.98).all()


def test_a_missing_model_is_a_failure_to_store_and_no_vector_for_a_query(tmp_path):
    missing = embedder(model=str(tmp_path))
    with pytest.raises(Unavailable, match="Choose another model"):
        missing.embed(TEXTS)
    assert missing.embed_query("bees") is None
    assert "keywords only" in missing.problem


@pytest.mark.parametrize(
    ("name", "remote"),
    [
        ("openai/text-embedding-3-small", True),
        ("text-embedding-3-small", True),
        ("intfloat/e5-small-v2", False),
    ],
)
def test_litellm_names_are_told_from_hugging_face_names(name, remote):
    assert is_remote(EmbeddingSettings(model=name)) == remote


def test_a_sleeping_embedder_leaves_keywords_and_is_not_asked_again_at_once(model):
    remote = embedder(model="openai/sleepy", api_base=model.url)
    remote.embed(TEXTS)
    model.always(Reply(delay=30), prompt="embeddings")
    assert remote.embed_query("bees") is None
    asked = len(model.requests)
    assert remote.embed_query("ferry") is None
    assert len(model.requests) == asked and "too slow" in remote.problem


def test_an_embedder_whose_cosines_are_all_high_does_not_make_everything_relevant(make_world, model):
    def crowded(request):
        vectors = np.hstack([english_encoder()(request.body["input"]), [[2.0]] * len(request.body["input"])])
        rows = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors.tolist())]
        return Reply(body=json.dumps({"object": "list", "data": rows, "model": "crowded"}).encode())

    model.always(crowded, prompt="embeddings")
    world = make_world(embedding={"model": "openai/crowded", "api_base": model.url})
    world.context("s")
    for text in TEXTS[:2]:
        world.remember(text, type="observation")
    world.settle()
    recalled = world.context("s", "When can I harvest my honey?")["recalled"]
    assert "bees" in recalled and "ferry" not in recalled
