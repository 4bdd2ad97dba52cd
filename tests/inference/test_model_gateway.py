import json
import logging
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from engram.base.errors import BadReply, Unavailable, WorkError
from engram.inference.llm.budget import seconds_until_midnight
from engram.inference.llm.gateway import MATERIAL_CHARS, Endpoint, Gateway
from engram.inference.llm.parse import parse_reply
from engram.settings import LlmSettings
from tests.support.asking import ListMeter, connect
from tests.support.scripted_model import (
    Reply,
    ScriptedModel,
    cut_off,
    empty,
    fenced,
    http_error,
    refusal,
    slow,
)


class Items(BaseModel):
    items: list[str]


TWO = {"items": ["one", "two"]}
JSON = json.dumps(TWO)
PRIVATE = "quincemarker"


@pytest.fixture
def server():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def meter():
    return ListMeter()


def ask(model, material="some text"):
    return model.ask("List the items.", material, Items).items


def failure(model, material="some text"):
    with pytest.raises(WorkError) as raised:
        ask(model, material)
    return raised.value


@pytest.mark.parametrize(
    "text",
    [
        fenced(TWO).content,
        f"An unclosed {{ brace, then {JSON} and a stray }}.",
        f'<think>Perhaps {{"items": ["a much longer draft than the answer"]}}?</think>\n{JSON}',
        f'So {{"items": [ it is</think>{JSON}',
        f'The format is {{"items": []}}, so: {JSON}',
        f'It starts {{"items": and so on:\n```\n{JSON}\n```',
        '{"items": ["one", "two",],}',
        '["one", "two"]',
    ],
)
def test_the_answer_is_found_among_whatever_surrounds_it(text):
    assert parse_reply(text, Items).items == ["one", "two"]


@pytest.mark.parametrize("text", ['{"items": []}', "[]", "```json\n[]\n```", 'Nothing here: {"items": []}'])
def test_an_empty_list_is_a_success(text):
    assert parse_reply(text, Items).items == []


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "null",
        "- [] a checkbox",
        '{"items": null}',
        '{"error": {"items": []}}',
        '{"draft": {"items": ["inner"]}, "items": ["one", "tw',
        'Like {"items": []}: {"items": ["one", "tw',
        'Like {"items": []}: {"things": ["one", "two"]}',
        '{"items": ["one"], "items": []}',
        f"<think>It could be {JSON}",
        '{"items": ' + "[" * 100_000 + "]" * 100_000 + "}",
    ],
    ids=lambda text: text[:50],
)
def test_a_wrong_shape_is_never_nothing_found(text):
    with pytest.raises(BadReply):
        parse_reply(text, Items)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(
        st.text(alphabet='ab{}[]",:\\ \n`') | st.sampled_from([JSON, "</think>", "```[]```"]), max_size=3
    )
)
def test_a_whole_reply_is_read_exactly_and_no_beginning_of_it_is_accepted(items):
    whole = json.dumps({"first": {"items": []}, "items": items})
    assert parse_reply(whole, Items).items == items
    for length in range(len(whole)):
        with pytest.raises(BadReply):
            parse_reply(whole[:length], Items)


def test_a_call_is_metered_with_its_cost_where_that_is_known(server, meter):
    server.always(TWO)
    gateway = Gateway(LlmSettings(), meter, UTC)
    for name in ("openai/gpt-4o-mini", "openai/gpt-5-mini", server.name):
        assert ask(gateway.model(Endpoint(name, server.url, "key"), hook="reflect")) == ["one", "two"]
    priced, _, unpriced = meter.calls
    assert (priced.hook, priced.error, priced.output_tokens) == ("reflect", None, len(JSON) // 4)
    assert priced.cost > 0
    assert unpriced.cost is None
    assert '"items"' in server.requests[0].instructions


def test_usage_is_estimated_where_the_provider_gives_none(server, meter):
    server.queue(Reply(JSON, usage=False, message={"reasoning_content": "hm " * 400}))
    ask(connect(server, meter), "word " * 800)
    assert 1000 <= meter.calls[0].input_tokens <= 1500
    assert 300 <= meter.calls[0].output_tokens <= 450


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (cut_off(TWO), "cut_off"),
        (cut_off(TWO, finish_reason="stop"), "cut_off"),
        (Reply(JSON, "length"), "cut_off"),
        (empty(), "empty"),
        (Reply(None), "empty"),
        (refusal(), "refusal"),
        (Reply(None, message={"refusal": "No."}), "refusal"),
        (Reply(JSON, "content_filter"), "filtered"),
        (Reply("Here are the items: one and two."), "unparsable"),
        (http_error(400, "This model's maximum context length is 2048 tokens."), "too_long"),
    ],
)
def test_an_unusable_reply_is_a_failure_with_its_cause(server, meter, reply, code):
    server.always(reply)
    error = failure(connect(server, meter))
    assert isinstance(error, BadReply)
    assert [error.code] == [call.error for call in meter.calls] == [f"model_{code}"]


@pytest.mark.parametrize(
    ("status", "code", "persistent", "counted"),
    [
        (400, "rejected", True, False),
        (401, "auth", True, False),
        (402, "credit", True, False),
        (403, "forbidden", True, False),
        (404, "not_found", True, False),
        (429, "rate_limit", False, False),
        (500, "server", False, True),
        (502, "server", False, True),
        (503, "server", False, False),
    ],
)
def test_transient_and_persistent_failures_are_told_apart(server, meter, status, code, persistent, counted):
    server.always(http_error(status))
    error = failure(connect(server, meter))
    assert isinstance(error, Unavailable)
    assert (error.code, error.persistent) == (f"model_{code}", persistent)
    assert len(server.requests) == len(meter.calls) == 1
    assert (meter.tokens_today() > 0) == counted


@pytest.mark.parametrize(
    ("header", "seconds"), [(17, 17), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None), (10**9, 86_400)]
)
def test_retry_after_is_passed_on(server, header, seconds):
    server.queue(http_error(429, retry_after=header))
    assert failure(connect(server)).retry_after == seconds


def test_a_slow_model_times_out_and_counts_towards_the_cap(server, meter):
    server.queue(slow(TWO, 30))
    error = failure(connect(server, meter, timeout_seconds=0.3))
    assert (error.code, error.persistent) == ("model_timeout", False)
    assert meter.tokens_today() > 0


def test_a_stopped_server_is_a_passing_failure_that_costs_nothing(meter):
    with ScriptedModel() as server:
        model = connect(server, meter)
    error = failure(model)
    assert (error.code, error.persistent, meter.tokens_today()) == ("model_connection", False, 0)


@pytest.mark.parametrize("body", [b"<html>Welcome</html>", b"{}", b'{"choices": []}', b""])
def test_a_server_that_is_no_model_is_a_failure(server, body):
    server.queue(Reply(body=body))
    assert failure(connect(server)).code.startswith("model_")


@pytest.mark.parametrize(("name", "code"), [("nobody/nothing", "provider"), ("openai/scripted", "auth")])
def test_a_misconfigured_model_is_a_persistent_failure(server, meter, monkeypatch, name, code):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    server.always(http_error(401))
    error = failure(Gateway(LlmSettings(), meter, UTC).model(Endpoint(name, server.url), hook="observe"))
    assert (error.code, error.persistent, meter.tokens_today()) == (f"model_{code}", True, 0)


@pytest.mark.parametrize("option", ["response_format", "max_tokens"])
def test_a_provider_that_rejects_an_option_is_asked_without_it_from_then_on(server, option):
    server.always(lambda request: http_error(400, f"{option} is invalid") if option in request.body else TWO)
    model = connect(server)
    assert ask(model) == ask(model) == ["one", "two"]
    assert [option in request.body for request in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    "reply",
    [http_error(400, f"Bad: {PRIVATE} {ScriptedModel.key}"), {"items": PRIVATE}, f'{{"items": {PRIVATE}}}'],
)
def test_neither_prompt_nor_key_reaches_an_exception_or_a_log(server, caplog, capfd, reply):
    caplog.set_level(logging.DEBUG)
    server.queue(reply)
    model = connect(server)
    error = failure(model, PRIVATE)
    assert error.__cause__ is None
    assert error.__context__ is None
    seen = "".join([*traceback.format_exception(error), caplog.text, *capfd.readouterr(), repr(model)])
    assert PRIVATE not in seen
    assert server.key not in seen


def test_input_is_clipped_and_redacted(server):
    server.queue(TWO)
    ask(connect(server), "my password is hunter" + "2 " + "filler " * 400_000 + "the end")
    sent = server.requests[0].material
    assert len(sent) <= MATERIAL_CHARS
    assert sent.startswith("my password is [redacted] filler")
    assert sent.endswith("the end")


@pytest.mark.parametrize("reply", [TWO, refusal(), http_error(500)])
def test_the_cap_holds_across_threads_whether_calls_fail_or_not(server, meter, reply):
    server.always(reply)
    model = connect(server, meter, daily_token_cap=5_000)

    def outcome(_):
        try:
            ask(model, "word " * 800)
        except WorkError as error:
            return error
        return None

    with ThreadPoolExecutor(12) as pool:
        capped = [error for error in pool.map(outcome, range(12)) if error and error.code == "model_cap"]
    assert 3_000 < meter.tokens_today() <= 5_000
    assert len(capped) == 12 - len(server.requests)
    assert all(0 < error.retry_after <= 86_400 for error in capped)


def test_bulk_work_leaves_half_of_the_cap_to_live_work(server, meter):
    server.always(TWO)
    gateway = Gateway(LlmSettings(daily_token_cap=4_000), meter, UTC)
    endpoint = Endpoint(server.name, server.url, server.key)
    bulk = gateway.model(endpoint, hook="ingest-transcripts", bulk=True)
    ask(bulk, "word " * 800)
    assert failure(bulk, "word " * 800).code == "model_cap"
    assert ask(gateway.model(endpoint, hook="observe"), "word " * 800) == ["one", "two"]


def test_midnight_is_local_also_when_the_clocks_change():
    assert seconds_until_midnight(datetime(2026, 3, 29, 1, tzinfo=ZoneInfo("Europe/Berlin"))) == 22 * 3600
