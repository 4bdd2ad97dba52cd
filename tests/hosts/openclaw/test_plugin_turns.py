"""Whose turn it is and what is reported of it, with payloads in the shapes that OpenClaw 2026.9.6 sends."""

import pytest

from engram.hosts.openclaw.bundle import plugin_state
from tests.support.plugin import GROUP, MAIN, STABLE, PluginError, said, spooled, texts

CHILD = "agent:main:subagent:c1"
CHILD_PROMPT = (
    "[Subagent Context] You are running as a subagent (depth 1/5).\n\n[Subagent Task]\n\n"
    "Find the ferry times.\n\nBegin. Execute the assigned task to completion."
)


def spawn(plugin, ctx, child=CHILD):
    plugin.prompt("Please delegate this.", ctx)
    plugin.hook("subagent_spawned", {"childSessionKey": child}, {"requesterSessionKey": ctx["sessionKey"]})
    plugin.end([said("user", "Please delegate this.")], ctx)


def test_a_turn_gets_both_blocks_and_reports_only_its_own_messages(plugin, recorder):
    call = {
        "role": "assistant",
        "content": [{"type": "toolCall", "name": "tool_call", "arguments": {"id": "cron"}}],
    }
    history = [
        {"role": "user", "content": "Earlier."},
        call,
        said("toolResult", "done"),
        said("assistant", "Fine."),
    ]
    added = plugin.turn("I live in Porto.", history=history)

    assert added == {"appendSystemContext": STABLE, "prependContext": "recalled"}
    [request] = recorder.bodies("/v1/context")
    assert (request["query"], request["tools"]) == ("I live in Porto.", ["cron"])
    assert [message["content"] for message in request["recent"]] == ["Earlier.", "Fine."]
    assert [texts(event) for event in recorder.events()] == [["I live in Porto.", "Noted."]]


@pytest.mark.parametrize(
    ("ctx", "user", "group"),
    [
        ({"sender": "222"}, "telegram:222", None),
        ({"sender": None, "chat": "111"}, "owner", None),
        ({"sender": None, "channel": None}, "owner", None),
        ({"key": "agent:main:web", "sender": "cli", "channel": "webchat"}, "owner", None),
        ({"key": "agent:main:telegram:direct:222", "sender": None, "chat": "222"}, "telegram:222", None),
        (
            {"key": "agent:main:voice:555", "sender": None, "channel": "voice", "chat": "555"},
            "voice:555",
            None,
        ),
        ({"key": "agent:main:openai-user:kim", "sender": None, "channel": "webchat"}, "api:kim", None),
        ({"key": GROUP, "chat": "-500"}, "telegram:111", "telegram:-500"),
        ({"key": f"{GROUP}:topic:7", "chat": "-500"}, "telegram:111", "telegram:-500"),
        ({"key": "agent:main:slack:channel:c1:thread:1.2", "channel": "slack"}, "slack:111", "slack:c1"),
        (
            {"key": "agent:main:matrix:room:!a:b.example", "channel": "matrix"},
            "matrix:111",
            "matrix:!a:b.example",
        ),
    ],
)
def test_a_turn_belongs_to_its_sender_and_group(plugin, recorder, ctx, user, group):
    plugin.turn("Hello there.", plugin.ctx(**ctx))

    sessions = [recorder.events()[0]["session"], recorder.bodies("/v1/context")[0]["session"]]
    assert [(session["user"], session.get("group")) for session in sessions] == [(user, group)] * 2


def test_a_channel_that_names_no_sender_is_not_the_owner(plugin, recorder):
    ctx = plugin.ctx(sender=None, channel="sms", chat="555")
    plugin.arrive("Who am I?", ctx)
    plugin.turn("Who am I?", ctx)

    assert recorder.events()[0]["session"]["user"] == "sms:555"


def test_the_web_chat_of_a_gateway_for_several_people_is_not_the_owner(load, recorder):
    plugin = load(gateway={"auth": {"mode": "trusted-proxy"}})
    plugin.turn("Who am I?", plugin.ctx("agent:main:dashboard:d1", sender=None, channel="webchat"))

    assert recorder.events()[0]["session"]["user"] == "webchat:agent:main:dashboard:d1"


def test_a_group_routed_into_the_main_session_stays_a_group(load, recorder):
    plugin = load(session={"groupScope": "main"})
    private = {"channelId": "discord", "conversationId": "channel:77", "isGroup": False}
    plugin.hook("message:preprocessed", {"context": private})
    for ctx in ({"chat": "-500"}, {"chat": "111"}, {"chat": "77", "channel": "discord"}):
        plugin.turn("Hello there.", plugin.ctx(**ctx))

    assert [event["session"].get("group") for event in recorder.events()] == ["telegram:-500", None, None]


def test_senders_who_share_a_host_session_are_kept_apart(plugin, recorder):
    plugin.turn("I am interviewing elsewhere.")
    plugin.turn("Any news?", plugin.ctx(sender="222"), history=[said("user", "I am interviewing elsewhere.")])
    plugin.hook("session_end", {"reason": "new"}, {"sessionKey": MAIN})
    plugin.settle()

    assert recorder.bodies("/v1/context")[1]["recent"] == []
    assert {event["session"]["user"] for event in recorder.events("session_end")} == {
        "telegram:111",
        "telegram:222",
    }


def test_a_message_steered_into_a_turn_is_its_own_senders_and_shuts_the_tools(plugin, recorder):
    ctx = plugin.ctx()
    plugin.prompt("Book my flight.", ctx)
    plugin.arrive("I am vegan.", plugin.ctx(sender="222"))
    with pytest.raises(PluginError, match="not available in this turn"):
        plugin.do("tool", "memory_recall", {"query": "flight"}, {"sessionKey": MAIN})
    messages = [
        said("user", "Book my flight."),
        said("user", "A background task completed."),
        said("assistant", "Booked."),
    ]
    plugin.end([*messages, said("user", "I am vegan."), said("assistant", "Noted.")], ctx)

    assert [(event["session"]["user"], texts(event)) for event in recorder.events()] == [
        ("telegram:111", ["Book my flight.", "Booked."]),
        ("telegram:222", ["I am vegan.", "Noted."]),
    ]


def test_nothing_leaves_an_incognito_session(plugin, recorder, home):
    key = "agent:main:dashboard:incognito-1"
    ctx = plugin.ctx(key, sender="cli", channel="webchat")
    assert plugin.turn("Off the record.", ctx) == {}
    plugin.hook("after_tool_call", {"toolName": "read", "error": "No such file."}, ctx)
    assert plugin.do("tool", "memory_recall", {"query": "record"}, ctx) is None
    spawn(plugin, ctx, "agent:main:subagent:incognito-2")
    plugin.turn(CHILD_PROMPT, plugin.ctx("agent:main:subagent:incognito-2", sender=None))
    plugin.hook("session_end", {"reason": "deleted"}, ctx)
    plugin.settle()

    assert (recorder.requests, spooled(home), plugin_state(home)) == ([], [], {})


@pytest.mark.parametrize(
    ("ctx", "trigger"),
    [
        ({"trigger": "heartbeat", "chat": "111"}, "heartbeat"),
        ({"trigger": "cron", "key": "agent:main:cron:j:run:1", "channel": None}, "cron"),
        ({"trigger": "memory", "key": "agent:main:internal-session-effects:1"}, "internal"),
        ({"inputProvenance": {"kind": "inter_session"}, "chat": "999"}, "internal"),
    ],
)
def test_machine_turns_are_counted_without_their_text_or_a_context_request(plugin, recorder, ctx, trigger):
    plugin.turn("Hello there.")
    plugin.turn("Scheduled words.", plugin.ctx(sender=None, **ctx))

    assert (recorder.events()[1]["trigger"], recorder.events()[1]["messages"]) == (trigger, [])
    assert len(recorder.bodies("/v1/context")) == 1


def test_a_heartbeat_has_the_memory_of_the_chat_it_answers_in_and_no_other(plugin):
    plugin.turn("Hello there.")

    def heartbeat(chat):
        return plugin.turn("Poll.", plugin.ctx(sender=None, chat=chat, trigger="heartbeat"))

    assert (heartbeat("111"), heartbeat("222")) == ({"appendSystemContext": STABLE}, {})


def test_a_turn_that_is_retried_after_a_model_error_is_reported_once(plugin, recorder):
    ctx, question = plugin.ctx(), said("user", "I moved to Oslo.")
    plugin.prompt("I moved to Oslo.", ctx)
    plugin.end([question, said("assistant", "400 failure", stopReason="error")], ctx)
    plugin.prompt("I moved to Oslo.", ctx)
    plugin.end([question, said("assistant", "Congratulations."), {"role": "custom"}], ctx)

    assert [texts(event) for event in recorder.events()] == [["I moved to Oslo."], ["Congratulations."]]
    assert len({event["id"] for event in recorder.events()}) == 2


def test_resets_and_compactions_end_a_session_even_after_a_restart_but_a_shutdown_does_not(load, recorder):
    load().turn("Hello there.")
    plugin = load()
    plugin.hook("session_end", {"reason": "shutdown"}, {"sessionKey": MAIN})
    plugin.hook("after_compaction", {}, {"sessionKey": MAIN})
    plugin.hook("session_end", {"reason": "idle"}, {"sessionKey": MAIN})
    plugin.settle()

    assert [event["reason"] for event in recorder.events("session_end")] == ["compact", "end"]


def test_tool_failures_are_told_by_error_or_exit_code_and_reported_once(plugin, recorder):
    ctx = plugin.ctx()
    plugin.prompt("Build it.", ctx)
    output = {
        "content": [{"type": "text", "text": "start " + "x" * 3_000_000 + " no rule"}],
        "details": {"exitCode": 2},
    }
    for event in (
        {"toolName": "exec", "params": {"command": "make"}, "result": output},
        {"toolName": "read", "params": {"path": "a"}, "error": "File not found."},
        {"toolName": "tool_call", "params": {"id": "read"}, "error": "File not found."},
        {"toolName": "memory_recall", "params": {"query": "a"}, "result": {}},
        {
            "toolName": "exec",
            "params": {"command": "make all"},
            "result": {**output, "details": {"exitCode": 0}},
        },
    ):
        plugin.hook("after_tool_call", event, {"sessionKey": MAIN})
    plugin.settle()

    failure, missing, success = recorder.events("tool_result")
    assert [event["ok"] for event in (failure, missing, success)] == [False, False, True]
    assert failure["output"].startswith("start") and failure["output"].endswith("no rule")
    assert len(failure["output"]) < 10_000
    assert (missing["output"], success["input"]) == ("File not found.", {"command": "make all"})


@pytest.mark.parametrize(("stop_reason", "ok"), [("stop", True), ("error", False)])
def test_a_child_takes_the_scope_of_the_turn_that_spawned_it(plugin, recorder, stop_reason, ok):
    spawn(plugin, plugin.ctx(sender="222"))
    plugin.turn("Meanwhile, hello.", plugin.ctx(sender="111"))
    ctx = plugin.ctx(CHILD, sender=None, chat="222", agentId="scout")
    plugin.prompt(CHILD_PROMPT, ctx)
    plugin.end(
        [
            said("user", CHILD_PROMPT),
            said("assistant", "At 7:40."),
            said("assistant", "", stopReason=stop_reason),
        ],
        ctx,
    )
    provenance = {"kind": "inter_session", "sourceSessionKey": CHILD}
    plugin.turn("", plugin.ctx(sender=None, chat="222", inputProvenance=provenance))
    plugin.hook("subagent_ended", {"targetSessionKey": CHILD, "outcome": "ok", "runId": ctx["runId"]})
    plugin.settle()

    [spawned], [ended] = recorder.events("agent_spawn"), recorder.events("agent_end")
    assert spawned["task"] == "Find the ferry times."
    assert spawned["session"].items() >= {"user": "telegram:222", "parent": MAIN, "agent": "scout"}.items()
    assert (ended["result"], ended["ok"]) == ("At 7:40.", ok)
    assert [request["session"]["user"] for request in recorder.bodies("/v1/context")[2:]] == [
        "telegram:222"
    ] * 2
    after_spawn = recorder.requests[recorder.requests.index(("/v1/events", spawned)) + 1]
    assert (after_spawn[0], after_spawn[1]["session"]["id"]) == ("/v1/context", CHILD)


def test_a_child_of_an_unknown_parent_gets_nothing(load, recorder):
    plugin = load(timeout_ms=30)

    assert plugin.turn(CHILD_PROMPT, plugin.ctx(CHILD, sender=None)) == {}
    assert recorder.requests == []


def test_the_agents_own_workspace_is_no_project(plugin, recorder, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "config").write_text("url = git@git.example:dana/notes.git")
    for key in (f"path:{tmp_path}", "git.example/dana/notes", "git.example/dana/billing"):
        plugin.turn("Hello there.", plugin.ctx(activeProjectKeys=[key], workspaceDir=str(tmp_path)))

    assert [event["session"].get("project") for event in recorder.events()] == [None, None, "billing"]


def test_a_tool_runs_for_the_session_of_the_turn_whatever_its_arguments_say(plugin, recorder):
    plugin.prompt("What do you know?", plugin.ctx(sender="222"))
    arguments = {"query": "salary", "session": {"id": MAIN, "user": "owner"}}

    assert plugin.do("tool", "memory_recall", arguments, {"sessionKey": MAIN}) == "done"
    assert recorder.bodies("/hosts/tools/memory_recall")[0]["session"]["user"] == "telegram:222"
