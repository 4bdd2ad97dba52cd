"""What particular providers need, through LiteLLM's own routes to a scripted server."""

import json
from datetime import UTC
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import BaseModel

from engram.base.errors import BadReply, Unavailable, WorkError
from engram.inference.embed.remote import RemoteEncoder
from engram.inference.llm.gateway import MATERIAL_CHARS, Endpoint, Gateway
from engram.inference.models import Models
from engram.settings import EmbeddingSettings, LlmSettings, Settings
from engram.tasks.stage import _is_retried_at_once
from tests.support.asking import ListMeter
from tests.support.scripted_model import Reply, ScriptedModel, empty, http_error

ANSWER = '{"ok": true}'


class Answer(BaseModel):
    ok: bool


def ask(server, name, material="ping", meter=None, **settings):
    base = server.url.removesuffix("/v1") if name.startswith(("ollama", "anthropic")) else server.url
    gateway = Gateway(LlmSettings(**settings), meter or ListMeter(), UTC)
    return gateway.model(Endpoint(name, base, "key"), hook="observe").ask("Say ok.", material, Answer).ok


def observe(**sections):
    model = Models(Settings.model_validate(sections), ListMeter()).language_model("observe", "main")
    return model.ask("Say ok.", "ping", Answer).ok


@pytest.mark.parametrize("main", ["anthropic/claude-haiku-4-5", "claude-haiku-4-5", "nobody/nothing"])
@pytest.mark.parametrize("observer", ["openai/scripted", "gpt-4o-mini"])
def test_an_observer_of_another_provider_gets_neither_the_key_nor_the_address(
    model, monkeypatch, main, observer
):
    with ScriptedModel() as other:
        monkeypatch.setenv("OPENAI_API_BASE", other.url)
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        monkeypatch.setenv("OPENAI_API_KEY", "its-own")
        other.always(ANSWER)
        for address in ({}, {"api_base": model.url}):
            assert observe(llm={"model": main, "api_key": "private", **address}, observer={"model": observer})
    assert [request.headers["authorization"] for request in other.requests] == ["Bearer its-own"] * 2
    assert model.requests == []


@pytest.mark.parametrize("main", ["openai/large", "gpt-4o", None])
def test_an_observer_of_the_same_provider_shares_the_key_and_the_address(model, main):
    model.always(ANSWER)
    assert observe(llm=model.settings(model=main), observer={"model": "openai/small"})
    assert model.requests[0].headers["authorization"] == f"Bearer {model.key}"


def test_an_observer_at_its_own_address_does_not_get_the_main_key(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
    model.always(http_error(401))
    with pytest.raises(Unavailable, match=r"Set `observer\.api_key`"):
        observe(
            llm={"model": "openai/large", "api_key": "private"},
            observer={"model": "openai/small", "api_base": model.url},
        )
    assert "private" not in model.requests[0].headers["authorization"]


def ollama(done_reason="stop"):
    """A thinking model behind either of Ollama's routes."""

    def reply(request):
        text = ANSWER if request.body.get("think") in (False, "low") else ""
        answer = {"response": text, "message": {"role": "assistant", "content": text}, "done": True}
        counts = {"done_reason": done_reason, "prompt_eval_count": 9, "eval_count": 5}
        return Reply(body=json.dumps(answer | counts).encode())

    return reply


@pytest.mark.parametrize(
    ("name", "think"),
    [("ollama/qwen3", False), ("ollama_chat/deepseek-r1:8b", False), ("ollama/gpt-oss:20b", "low")],
)
def test_a_thinking_model_on_ollama_is_told_not_to_think(model, name, think):
    model.always(ollama())
    assert ask(model, name)
    assert [request.body["think"] for request in model.requests if "options" in request.body] == [think]


def test_a_reply_that_ollama_cut_off_is_a_failure(model):
    model.always(ollama("length"))
    with pytest.raises(BadReply, match="cut off"):
        ask(model, "ollama/qwen3")


@pytest.mark.parametrize(("letters", "tokens"), [("word ", 10_000), ("向量检索。", 40_000)])
def test_ollama_is_given_a_context_window_that_holds_the_prompt(model, letters, tokens):
    model.always(ollama())
    assert ask(model, "ollama/qwen3", letters * (MATERIAL_CHARS // 5))
    (body,) = (request.body for request in model.requests if "options" in request.body)
    assert body["options"]["num_ctx"] >= tokens + body["options"]["num_predict"]
    assert body["truncate"] is False


@pytest.mark.parametrize(
    ("name", "setting", "effort"),
    [
        ("openai/gpt-5-mini", None, "low"),
        ("openai/o3-mini", None, "low"),
        ("openai/gpt-5.1", None, "none"),
        ("mistral/mistral-small-latest", None, "none"),
        ("openai/gpt-4o-mini", None, None),
        ("openai/scripted", None, None),
        ("openai/scripted", "none", "none"),
    ],
)
def test_reasoning_models_are_asked_for_little_thinking(model, name, setting, effort):
    model.always(ANSWER)
    assert ask(model, name, **({"reasoning_effort": setting} if setting else {}))
    assert model.requests[0].body.get("reasoning_effort") == effort


def test_thinking_is_not_turned_on_for_a_model_that_has_it_off(model):
    model.always(http_error(500))
    with pytest.raises(Unavailable):
        ask(model, "anthropic/claude-haiku-4-5")
    assert "thinking" not in model.requests[0].body


def test_a_rejected_reasoning_effort_does_not_cost_the_reply_format(model):
    refused = http_error(400, "Unsupported parameter: 'reasoning_effort'")
    model.always(lambda request: refused if "reasoning_effort" in request.body else ANSWER)
    assert ask(model, "openai/gpt-5-mini")
    assert ["response_format" in request.body for request in model.requests] == [True, True]


def test_doctor_fails_a_model_that_answers_with_nothing(make_world, model):
    model.always(empty())
    check = make_world(llm=model.settings()).post("/hosts/probes")[-1]
    assert check["result"] == "failed" and "empty" in check["detail"] and "llm.model" in check["fix"]


@pytest.mark.parametrize(
    "name", ["anthropic/claude-haiku-4-5", "openai/scripted", "ollama/qwen3", "groq/any"]
)
@pytest.mark.parametrize(
    ("status", "code"), [(413, "too_long"), (529, "server"), (402, "credit"), (404, "not_found")]
)
def test_the_providers_own_status_counts_where_litellm_rewrites_it(model, name, status, code):
    meter = ListMeter()
    model.always(http_error(status))
    with pytest.raises(WorkError) as raised:
        ask(model, name, meter=meter)
    assert (raised.value.code, meter.tokens_today()) == (f"model_{code}", 0)


TEXTS = [f"text number {number}" for number in range(70)]


def encoder(server):
    return RemoteEncoder(EmbeddingSettings(model="openai/small", api_base=server.url))


def limit_batches(server, most, status):
    def reply(request):
        return http_error(status) if len(request.body["input"]) > most else server._embeddings(request)

    server.always(reply, prompt="embeddings")


@pytest.mark.parametrize(("most", "status"), [(32, 413), (32, 422), (10, 400), (1, 400)])
def test_an_embedders_batch_limit_is_found_once(model, most, status):
    expected = encoder(model)(TEXTS)
    limit_batches(model, most, status)
    encode = encoder(model)
    assert np.array_equal(encode(TEXTS), expected)
    model.requests.clear()
    assert np.array_equal(encode(TEXTS[:40]), expected[:40])
    assert np.array_equal(encode.query(TEXTS[:3], 30), expected[:3])
    assert max(len(request.body["input"]) for request in model.requests) <= most and not encode.problem


def test_an_embedder_that_rejects_everything_does_not_shrink_the_batches_for_good(model):
    limit_batches(model, 0, 400)
    encode = encoder(model)
    with pytest.raises(Unavailable) as raised:
        encode(TEXTS)
    limit_batches(model, 64, 400)
    model.requests.clear()
    assert raised.value.persistent and len(encode(TEXTS)) == 70 and len(model.requests) == 2


def test_a_rate_limited_embedder_passes_on_retry_after_and_goes_on_where_it_stopped(model):
    def once(request):
        return http_error(429, retry_after=17) if len(model.requests) == 2 else model._embeddings(request)

    model.always(once, prompt="embeddings")
    encode = encoder(model)
    with pytest.raises(Unavailable) as raised:
        encode(TEXTS)
    assert (raised.value.retry_after, raised.value.persistent) == (17, False)
    assert encode.query(TEXTS[:1], 30) is None
    assert len(encode(TEXTS)) == 70
    assert [len(request.body["input"]) for request in model.requests] == [64, 6, 6]


@pytest.mark.parametrize(("wait", "at_once"), [(None, True), (17, False)])
def test_prefect_does_not_repeat_a_call_that_was_told_to_wait(wait, at_once):
    state = SimpleNamespace(data=Unavailable("embedder_failed", "Busy.", retry_after=wait))
    assert _is_retried_at_once(None, None, state) == at_once
