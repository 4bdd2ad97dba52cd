"""`Memory`, through the real LiteLLM."""

import asyncio
import copy
import json
import subprocess
import sys

import litellm
import pytest
from litellm import acompletion, completion

from engram.integrations.litellm import Memory
from engram.operations.backlog import take_up_spool
from engram.storage.spool import waiting
from engram.storage.tokens import Tokens
from tests.support.driver import unique, wait_until
from tests.support.listening import listening
from tests.support.scripted_model import Reply, http_error
from tests.support.service import environment_for
from tests.support.world import World

QUESTION, ANSWER = "What should I bake for my sister Ines?", "Lemon cake."


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("memory"))
    with listening(world):
        yield world
    world.close()


@pytest.fixture
def user(memory, model, monkeypatch):
    """Somebody with a sister, and a model that answers whole or in a stream."""
    monkeypatch.setenv("ENGRAM_HOME", str(memory.home.path))
    for name in ("callbacks", "input_callback", "success_callback", "failure_callback"):
        monkeypatch.setattr(litellm, name, [])
    for name in ("_async_success_callback", "_async_failure_callback"):
        monkeypatch.setattr(litellm, name, [])
    model.always(
        lambda request: (
            streamed("Lemon", " cake.") if request.body.get("stream") else Reply(ANSWER, usage=False)
        )
    )
    name = unique("user")
    memory.remember("My sister Ines is allergic to walnuts.", {"id": "api", "user": name})
    return name


def streamed(*pieces):
    deltas = [*({"delta": {"content": piece}} for piece in pieces), {"delta": {}, "finish_reason": "stop"}]
    chunks = [
        {"id": "scripted", "object": "chat.completion.chunk", "choices": [{"index": 0, **d}]} for d in deltas
    ]
    lines = "".join(f"data: {line}\n\n" for line in [*map(json.dumps, chunks), "[DONE]"])
    return Reply(body=lines.encode(), headers={"Content-Type": "text/event-stream"})


def asking(content=QUESTION):
    return [{"role": "user", "content": content}]


def said_by(world, user, count):
    def messages():
        take_up_spool(world.engine)
        world.run("capture")
        found = world.engine.memories.select(f"kind = 'episode' AND scope = 'user:{user}'")
        return len(found) >= count and [each.text for each in sorted(found, key=lambda each: each.seq)]

    return wait_until(messages)


def sent(model):
    return json.dumps(model.requests[-1].body["messages"])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_call_gets_its_context_and_reports_its_turn(memory, model, user, is_async, stream):
    litellm.callbacks = [Memory(user, timeout=60)]
    messages = [{"role": "system", "content": "Be brief."}, *asking([{"type": "text", "text": QUESTION}])]
    options, before = {"messages": messages, "stream": stream, **model.settings()}, copy.deepcopy(messages)

    async def call():
        response = await acompletion(**options)
        response = [chunk async for chunk in response] if stream else response
        await asyncio.to_thread(said_by, memory, user, 2)
        return response

    response = asyncio.run(call()) if is_async else completion(**options)
    whole = litellm.stream_chunk_builder(list(response)) if stream else response
    assert whole.choices[0].message.content == ANSWER
    system, _ = model.requests[-1].body["messages"]
    assert system["content"].startswith("Be brief.\n\n<engram-memory>") and "walnuts" in system["content"]
    assert messages == before
    assert said_by(memory, user, 2) == [QUESTION, ANSWER]


def test_a_round_of_tools_and_a_fallback_repeat_nothing(memory, model, user):
    litellm.callbacks = [Memory(user, timeout=60)]
    call = {"id": "c1", "type": "function", "function": {"name": "pantry", "arguments": "{}"}}
    model.queue(Reply(None, "tool_calls", message={"tool_calls": [call]}), http_error(400))
    messages = asking()
    messages.append(completion(messages=messages, **model.settings()).choices[0].message)
    messages.append({"role": "tool", "tool_call_id": "c1", "content": "Lemons and flour."})
    assert said_by(memory, user, 1) == [QUESTION]
    completion(messages=messages, fallbacks=["openai/other"], **model.settings())
    assert (model.requests[-1].body["model"], sent(model).count("walnuts")) == ("other", 1)
    assert said_by(memory, user, 2) == [QUESTION, ANSWER]


@pytest.mark.parametrize("by_position", [False, True])
def test_users_of_one_program_stay_apart_even_behind_a_cache(memory, model, user, monkeypatch, by_position):
    litellm.callbacks = [Memory(timeout=60)]
    monkeypatch.setattr(litellm, "cache", litellm.Cache())
    model.always(lambda request: "No walnuts." if "walnuts" in json.dumps(request.body) else ANSWER)

    def answer(**whose):
        options = {"api_base": model.url, "api_key": model.key, **whose}
        if by_position:
            return completion(model.name, asking(), **options).choices[0].message.content
        return completion(model.name, messages=asking(), **options).choices[0].message.content

    assert answer(metadata={"engram": {"user": user}}) == "No walnuts."
    assert answer(metadata={"engram": {"user": unique("stranger")}}) == ANSWER
    assert answer(user=user) == "No walnuts."
    assert answer(safety_identifier=user) == "No walnuts."
    assert answer(user=user, metadata={"engram": False}) == ANSWER
    assert "engram" not in json.dumps(model.requests[-1].body)


def test_a_responses_call_that_becomes_a_completion_is_told_nothing(memory, model, user):
    litellm.callbacks = [Memory(user, timeout=60)]
    options = model.settings() | {"model": "deepseek/deepseek-chat"}
    asyncio.run(litellm.aresponses(input=QUESTION, metadata={"engram": {"user": "stranger"}}, **options))
    assert QUESTION in sent(model) and "walnuts" not in sent(model)


def test_a_url_and_a_scoped_token_are_enough(memory, model, user, monkeypatch, tmp_path):
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path))
    monkeypatch.setattr(litellm, "turn_off_message_logging", True)
    token = Tokens(memory.home).create(user)[1]
    litellm.callbacks = [Memory(url=memory.home.service()["url"], token=token, timeout=60)]
    completion(messages=asking(), **model.settings())
    assert "walnuts" in sent(model)
    assert said_by(memory, user, 1) == [QUESTION], "LiteLLM withholds the answer from callbacks"


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("trouble", ["down", "wrong token", "not engram", "bad session"])
def test_a_memory_that_fails_leaves_the_call_as_it_was(
    memory, model, user, monkeypatch, tmp_path, caplog, trouble, is_async
):
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path))
    where = {
        "wrong token": {"url": memory.home.service()["url"], "token": "wrong"},
        "not engram": {"url": model.url, "token": "any"},
    }
    litellm.callbacks = [Memory(user, **where.get(trouble, {}))]
    options = {"messages": asking(), **model.settings()}
    options |= {"metadata": {"engram": {"gruop": "g"}}} if trouble == "bad session" else {}
    response = asyncio.run(acompletion(**options)) if is_async else completion(**options)
    assert response.choices[0].message.content == ANSWER
    assert [r.body["messages"] for r in model.requests if r.path.endswith("completions")] == [asking()]
    assert "A call goes without memory" in caplog.text
    if trouble == "down" and not is_async:
        (event,) = wait_until(lambda: waiting(type(memory.home)(tmp_path)))
        assert QUESTION in event.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("stream", [False, True])
def test_a_program_that_exits_at_once_has_reported_its_turn(memory, model, user, stream):
    program = f"""
import asyncio, litellm
from engram.integrations.litellm import Memory
litellm.callbacks = [Memory({user!r})]
async def main():
    response = await litellm.acompletion(messages={asking()!r}, stream={stream}, **{model.settings()!r})
    if {stream}:
        [chunk async for chunk in response]
asyncio.run(main())
"""
    subprocess.run([sys.executable, "-c", program], env=environment_for(memory.home.path), check=True)
    take_up_spool(memory.engine)
    memory.settle()
    assert len(memory.recall("bake lemon cake", {"id": "api", "user": user}, kinds=["episode"])) == 2
