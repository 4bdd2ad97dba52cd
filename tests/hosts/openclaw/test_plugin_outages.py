"""The plugin while the service is slow or down, and what it offers beside turns."""

import stat

import httpx

from engram.storage import spool
from engram.text.redact import redact
from tests.support.driver import wait_until
from tests.support.plugin import GROUP, MAIN, STABLE, said, spooled, texts

TOKEN = "ghp_" + "a1B2" * 9
HOUR_MS = 3_600_000


def test_a_stuck_service_does_not_hold_the_turn_and_capture_is_spooled(load, recorder, home):
    plugin = load(timeout_ms=50)
    ctx = plugin.ctx()
    recorder.answering.clear()

    assert plugin.prompt("I take the early ferry.", ctx) == {}
    assert plugin.do("seen")["logs"] == [], (
        "The request is still open: it was the deadline that ended the wait."
    )

    home.service_file.unlink()
    plugin.end([said("user", "I take the early ferry.")], ctx)
    assert [texts(event) for event in spooled(home)] == [["I take the early ferry."]]


def test_the_system_prompt_holds_while_the_service_is_down_but_not_after_a_forget(plugin, recorder, home):
    plugin.turn("Hello there.")
    home.service_file.unlink()
    assert plugin.turn("Still there?") == {"appendSystemContext": STABLE}
    assert plugin.turn("And for me?", plugin.ctx(sender="222")) == {}

    recorder.announce()
    plugin.prompt("Forget that.", plugin.ctx())
    plugin.do("tool", "memory_forget", {"ids": ["a"]}, {"sessionKey": MAIN})
    home.service_file.unlink()
    assert plugin.turn("Still there?") == {}


def test_the_address_of_a_dead_service_is_not_used(plugin, recorder, load, home):
    dead = load()
    dead.close()
    recorder.announce(pid=dead.pid)
    plugin.turn("Hello there.")

    assert (recorder.requests, len(spooled(home))) == ([], 1)


def test_the_spool_is_private_redacted_and_in_order(plugin, recorder, home):
    home.service_file.unlink()
    ctx = plugin.ctx()
    plugin.prompt(f"Use {TOKEN}", ctx)
    failure = {"toolName": "login", "params": {"password": "correct horse"}, "error": f"Bad token {TOKEN}"}
    plugin.hook("after_tool_call", failure, ctx)
    plugin.end([said("user", f"Use {TOKEN}")], ctx)
    recorder.announce()
    plugin.hook("session_end", {"reason": "new"}, ctx)
    plugin.settle()

    tool, turn, end = spooled(home)
    assert (tool["input"], tool["output"]) == ({"password": "[redacted]"}, "Bad token [redacted]")
    assert (texts(turn), end["type"]) == (["Use [redacted]"], "session_end")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home.spool, spool.waiting(home)[0])] == [
        0o700,
        0o600,
    ]


def test_the_plugin_redacts_as_the_service_does(plugin):
    samples = [
        f"export GITHUB_TOKEN={TOKEN}",
        "postgres://app:s3cr3t-pw@db.example/app refused the connection",
        "My password is Tr0ub4dor&3 and the commit is 9fceb02d0ae598e95dc970b74767f19372d61af8.",
        'curl -H "Authorization: Bearer abc123def456ghi789" 我的猫',
    ]

    assert plugin.do("redact", samples) == [redact(sample) for sample in samples] != samples


def test_a_full_spool_counts_what_it_refuses(plugin, home):
    home.service_file.unlink()
    home.spool.mkdir()
    (home.spool / f"{10**15}-{spool.MAX_BYTES}-a.json").write_text("{}")
    plugin.turn("Hello there.")

    assert (len(spooled(home)), spool.dropped_file(home).stat().st_size) == (1, 1)


def test_the_owner_hears_of_failing_capture_after_an_hour_in_private_and_once_a_day(plugin, home):
    def is_warned(**ctx):
        return "engram doctor" in plugin.turn("Hello there.", plugin.ctx(**ctx)).get("prependContext", "")

    home.service_file.unlink()
    assert not is_warned()
    plugin.do("skipAhead", HOUR_MS + 1000)
    assert [is_warned(sender="222"), is_warned(key=GROUP), is_warned(), is_warned()] == [
        False,
        False,
        True,
        False,
    ]

    plugin.do("skipAhead", 24 * HOUR_MS)
    plugin.do("start")
    [message] = plugin.do("seen")["sent"]
    assert message["to"] == "telegram:111"
    assert "for 25 hours" in message["text"]
    assert not is_warned()


def test_the_status_command_answers_only_the_owner_in_private_and_works_without_the_service(plugin, home):
    def status(key=MAIN, sender="111"):
        return plugin.do("command", "engram", {"sessionKey": key, "channel": "telegram", "senderId": sender})

    assert status() == "done"
    assert "only to its owner" in status(sender="222")
    assert "only to its owner" in status(GROUP)
    home.service_file.unlink()
    plugin.turn("Hello there.")
    assert "not running. Events waiting on disk: 1." in status()


def test_each_agents_model_is_lent_behind_a_token(load, recorder):
    plugin = load(agents={"entries": {"main": {}, "work": {}}})
    plugin.do("start")
    lent = wait_until(lambda: recorder.bodies("/hosts/models"))[0]["models"]["work"]

    def ask(token=lent["api_key"], text="Hello"):
        body = {"messages": [{"role": "user", "content": text}], "max_tokens": 9}
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.post(f"{lent['api_base']}/chat/completions", json=body, headers=headers, trust_env=False)

    assert [ask("wrong").status_code, ask(text="x" * 3_000_000).status_code] == [401, 413]
    assert ask().json()["usage"]["total_tokens"] == 9
    assert [(call["agentId"], call["maxTokens"]) for call in plugin.do("seen")["completions"]] == [
        ("work", 9)
    ]
    plugin.do("completeWith", {"text": "", "stopReason": "error"})
    assert ask().status_code == 502
