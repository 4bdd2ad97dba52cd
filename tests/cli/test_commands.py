"""The command line as its user meets it: every expected failure is a sentence with a next step."""

import io
import json
import subprocess
import sys

import httpx
import pytest

from engram.__main__ import main
from engram.base.home import Home
from engram.base.launch import engram_command
from engram.base.remote import Remote
from engram.cli import backup
from tests.support.listening import listening
from tests.support.service import environment_for

NOT_UTF8 = b"caf\xe9".decode(errors="surrogateescape")


@pytest.fixture
def engram(monkeypatch, tmp_path):
    """Runs a command in this process. Gives what it printed, or else the sentence that it failed with."""
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path / "home"))

    def run(*arguments, encoding="utf-8"):
        output = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        with monkeypatch.context() as patched, pytest.raises(SystemExit) as ended:
            patched.setattr(sys, "argv", ["engram", *arguments])
            patched.setattr(sys, "stdout", output)
            main()
        return ended.value.code or output.buffer.getvalue().decode(encoding)

    return run


@pytest.fixture
def served(world):
    with listening(world):
        yield world


@pytest.mark.parametrize("left", ['{"url":', "{}", "[1]", "null"])
def test_a_damaged_service_file_means_that_nothing_runs(engram, tmp_path, left):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "service.json").write_text(left)
    assert engram("status").endswith("Run `engram start`.")


def test_the_port_of_a_dead_service_is_sent_nothing(engram, served):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    served.home.service_file.write_text(json.dumps(served.home.service() | {"pid": ended.pid}))
    assert engram("remember", "I keep bees.").endswith("Run `engram start`.")
    assert served.facts() == []


@pytest.mark.parametrize("home", [__file__, "~no-such-user/engram"], ids=["file", "unknown user"])
def test_a_home_that_cannot_be_a_folder_is_named(engram, monkeypatch, home):
    monkeypatch.setenv("ENGRAM_HOME", home)
    assert engram("doctor").startswith("ENGRAM_HOME is")


def test_a_wrong_setting_is_all_that_a_first_start_says(engram, monkeypatch, capsys):
    monkeypatch.setenv("ENGRAM_LLM__MODLE", "x")
    assert "did you mean llm.model" in engram("start")
    assert capsys.readouterr().err == ""


def test_a_hook_without_standard_input_says_what_it_takes(engram, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert engram("hook", "claude-code").startswith("Standard input is not")


def test_odd_arguments_get_a_sentence(engram, served):
    for arguments, sentence in [
        (["recall", ""], "query: must not be empty."),
        (["facts", "--tag", NOT_UTF8], "Convert it to UTF-8"),
        (["forget", "--matching", NOT_UTF8], "Convert it to UTF-8"),
        (["conflicts", "resolve", NOT_UTF8, "--keep", "old"], "no such conflict"),
        (["conflicts", "resolve", "a/b", "--keep", "old"], "no such route or id"),
        (["sql", f"FROM {NOT_UTF8}"], ". Correct the query"),
        (["sql", "SELECT 1 AS a, 2 AS a", "--json"], "Rename one"),
    ]:
        assert sentence in engram(*arguments)


def test_what_is_printed_suits_its_reader(engram, served):
    served.remember("I live in 東京.")
    assert "I live in ??." in engram("facts", encoding="latin-1")
    assert json.loads(engram("sql", "SELECT 1.5 AS share", "--json")) == [{"share": 1.5}]
    for group in ("hooks", "conflicts"):
        assert json.loads(engram(group, "--json", "list")) == json.loads(engram(group, "--json"))


def test_a_query_that_says_nothing_finds_nothing(engram, served):
    served.talk("chat", "My name is Dana.")
    assert "Dana" in engram("recall", "who am I?")
    assert {engram("recall", query) for query in (" ", "?", "...")} == {"Nothing found.\n"}


def test_a_reader_that_has_gone_is_no_error(world):
    world.engine.analytics.append()
    variables = environment_for(world.home.path) | {"PYTHONUNBUFFERED": ""}
    with subprocess.Popen(
        engram_command("sql", "SELECT 1", "--csv"),
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as command:
        command.stdout.close()
        assert command.stderr.read() == b""


def test_the_list_of_commands_cuts_no_summary_short(engram, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    listed = engram("--help").partition("Commands:")[2]
    assert "recall" in listed and "..." not in listed


def test_a_fact_is_edited_pinned_and_moved_and_its_history_is_offered(engram, served):
    def changed(*arguments):
        return json.loads(engram(*arguments, "--json"))

    old = changed("remember", "Maya works at Orla", "--project", "shop", "--expires-on", "2199-01-01")
    assert "pinned · until 2199-01-01" in engram("pin", old["id"])
    new = changed("edit", old["id"], "Maya", "works at Fennel", "--no-project")
    assert (new["project"], new["expires_on"], new["pinned"]) == (None, "2199-01-01", True)
    assert changed("edit", new["id"], "--no-expiry")["expires_on"] is None
    assert not changed("unpin", new["id"])["pinned"]
    assert engram("edit", new["id"]).startswith("Nothing was changed")
    assert "expires_on" in engram("edit", new["id"], "--expires-on", "soon")
    served.settle()
    assert "    2  Maya" in engram("entities")
    current, history = engram("entities", "maya").split("History")
    assert "Fennel" in current and "Orla" in history
    assert f"engram forget {old['id']}" in engram("forget", new["id"], "--yes")


@pytest.mark.parametrize(
    "command",
    [
        "ui",
        "retry",
        "refused",
        "hooks",
        "relearn",
        "export",
        "import export.jsonl",
        "ingest notes.md",
        "forget --all --yes",
        "forget --all --dry-run",
    ],
)
def test_json_from_another_program_is_an_error_of_ours(engram, monkeypatch, tmp_path, command):
    Remote("https://memory.invalid", "token").save(Home(tmp_path / "home"))
    monkeypatch.setattr(backup, "is_locked", lambda _: True)
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: httpx.Response(200, text="[1]\n"))
    assert engram(*command.split()).endswith("is not Engram's. Check the address.")


def test_only_a_host_that_can_join_offers_the_options_for_it(engram):
    assert "ca-file" in engram("install", "codex", "--help")
    assert "ca-file" not in engram("install", "openclaw", "--help")
    assert "on its own machine" in engram("install", "openclaw", "--token", "token")
