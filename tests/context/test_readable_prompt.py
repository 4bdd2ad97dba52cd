"""What the agent is told can be understood as it stands: who said it, about what, and only once."""

import re

import pytest

from engram.hooks import remember_tool_error as tool_errors
from engram.understanding.tool_errors.jobs import is_empty_lookup
from engram.understanding.tool_errors.signatures import call_text

PORT = "Which port does the staging database use?"
KAYAK = "My friend Odile owns a kayak"
ECHOES = [KAYAK, "Odile owns a kayak.", "Right, Odile has a kayak.", "Odile's kayak, yes."]


def tool_recall(world, query, **session):
    body = {"session": {"id": "tool", **session}, "arguments": {"query": query}}
    return world.post("/hosts/tools/memory_recall", body)["text"]


@pytest.mark.parametrize("answer", ["6543.", "Yes."])
def test_a_recalled_answer_comes_with_its_question(world, answer):
    world.context("reader")
    world.turn("s", PORT, answer)
    world.talk("s")
    for text in (world.told("reader", "what port is the staging database on"), tool_recall(world, PORT)):
        assert f"User: {PORT} → Assistant: {answer}" in text
        assert not re.search(r"(?m)^- (\[[^]]*\] )?Assistant", text)


def test_a_later_piece_of_a_long_answer_has_the_question_too(world):
    world.turn(
        "s", "Describe the harbour", "Boats come and go all day. " * 100 + "The xylophone shop is shut."
    )
    world.settle()
    (line,) = [line for line in tool_recall(world, "xylophone").splitlines() if "xylophone" in line]
    assert "User: Describe the harbour → Assistant:" in line


def test_an_answer_that_the_summary_gives_is_not_recalled_again(world):
    world.turn("s", PORT, "6543.")
    world.talk("s")
    assert world.told("next", "what port is the staging database on").count("6543") == 1


def test_a_subagents_i_is_not_the_users(world):
    world.turn("parent", "Please check staging.")
    child = {"id": "child", "parent": "parent"}
    world.send("agent_spawn", child, task="Check the staging cluster.")
    world.turn(child, "I want the staging cluster checked.", "I keep the staging kubeconfig in vault 7.")
    world.send("agent_spawn", {"id": "grandchild", "parent": "child"}, task="Read the logs.")
    world.settle()
    assert "Delegating agent: I want" in world.told({"id": "grandchild", "parent": "child"})
    world.send("agent_end", child, result="Done.")
    world.settle()
    for text in (world.told("next"), tool_recall(world, "kubeconfig")):
        assert re.findall(r"(\w+: )?I keep the staging", text) == ["Subagent: "]


@pytest.mark.parametrize(
    ("tool", "call", "error", "is_none"),
    [
        ("Read", {"file_path": "a/b.md"}, "File does not exist.", True),
        ("read", {"path": "memory/x.md"}, "ENOENT: no such file or directory, access 'memory/x.md'", True),
        ("Bash", "ls docs/old 2>&1 | head", "ls: cannot access 'docs/old': No such file or directory", True),
        ("Bash", "cd app && grep -rn TODO src", "Exit code 1", True),
        ("exec", "test -f .env", "(Command exited with code 1)", True),
        ("Bash", "cat /etc/shadow", "cat: /etc/shadow: Permission denied", False),
        ("Bash", "rg TODO", "rg: command not found", False),
        ("Grep", {"pattern": "TODO"}, "spawn rg ENOENT", False),
        ("Bash", "python run.py", "python: can't open file 'run.py': No such file or directory", False),
        ("Bash", "make test | grep ok", "Exit code 1", False),
        ("get_rows", {"table": "orders"}, 'relation "orders" does not exist', False),
    ],
)
def test_looking_for_a_file_that_is_not_there_is_no_failure(tool, call, error, is_none):
    assert is_empty_lookup(tool, call_text(call), error) is is_none


def test_such_a_lookup_is_not_stored_nor_told_if_it_once_was(world, monkeypatch):
    def look():
        missing = {"input": {"file_path": "notes/plan.md"}, "output": "File does not exist."}
        world.send("tool_result", "s", tool="Read", ok=False, **missing)
        world.settle()
        return world.facts(type="error")

    assert look() == []
    monkeypatch.setattr(tool_errors, "is_empty_lookup", lambda *_: False)
    assert len(look()) == 1
    assert "plan.md" not in world.told("next", "Read notes/plan.md, does the file exist?", tools=["Read"])


def test_each_projects_facts_carry_its_name_everywhere_else(make_world, tmp_path):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    world = make_world(agents={"main": {"workspace": str(workspace)}})
    world.context("open")
    ports = {"3000": "shop", "4000": "blog"}
    for port, project in ports.items():
        said = (f"We decided to run the dev server on port {port}.", f"Add a health check on port {port}")
        world.talk({"id": project, "project": project}, *said)
    question = "Which port does the dev server run on?"
    texts = [world.told("new", question), world.told("open", question), tool_recall(world, question)]
    for text in texts:
        for port, project in ports.items():
            sections = [part.splitlines() for part in text.split("## ")]
            stating = [part[0] + line for part in sections for line in part if f"port {port}" in line]
            assert stating and all(f"project {project}" in line for line in stating)
    assert "In project shop: We decided" in (workspace / "OBSERVATIONS.md").read_text()
    in_shop = tool_recall(world, question, project="shop")
    assert "In project blog: " in in_shop and "project shop" not in in_shop


def test_the_same_words_in_two_projects_are_two_results(world):
    for project in ("shop", "blog"):
        world.talk({"id": project, "project": project}, "We decided to use Postgres.")
    assert sorted(m["project"] for m in world.recall("Postgres") if m["kind"] == "fact") == ["blog", "shop"]


@pytest.mark.parametrize("turns", [9, 60])
def test_a_fact_comes_before_the_assistants_echoes_and_no_text_comes_twice(world, turns):
    world.turn("s", KAYAK, "Okay.")
    for number in range(turns):
        world.turn("s", f"go on {'please ' * (number % 3)}", ECHOES[number % len(ECHOES)])
    world.talk("s")
    found = world.recall("Odile kayak")
    texts = [memory["text"] for memory in found]
    assert (found[0]["kind"], texts[0]) == ("fact", KAYAK)
    assert len(set(texts)) == len(texts) and sum(KAYAK in text for text in texts) == 1
    assert [m["score"] for m in found] == sorted((m["score"] for m in found), reverse=True)
    assert world.told("next", "Does Odile have a kayak?").count("kayak") == 1


def test_a_chatty_echo_is_not_told_again_while_its_conversation_is_open(world):
    world.turn("s", KAYAK, "Okay.")
    for _ in range(3):
        world.turn(
            "s",
            "What do you remember?",
            "Your friend Odile owns a kayak, which sounds like great fun for a sunny weekend.",
        )
    world.settle()
    assert world.told("next", "Odile kayak").count("kayak") == 1


def test_an_answer_that_adds_to_the_fact_is_no_echo(world):
    world.turn("s", KAYAK, "Okay.")
    world.turn("s", "go on", "Odile keeps her kayak at Leith.")
    world.talk("s")
    assert "Leith" in world.told("next", "Where does Odile keep the kayak?")


def test_a_promise_to_look_is_not_recalled_as_an_answer(world):
    world.context("reader")
    world.turn("s", PORT, "Let me check which port the staging database uses.")
    world.settle()
    assert "Let me check" in tool_recall(world, PORT)
    assert "Let me check" not in world.told("reader", "what port is the staging database on")


def test_a_rule_stays_in_its_project_and_a_taste_goes_everywhere(world):
    world.talk(
        {"id": "a", "project": "shop"}, "Never squash commits when you merge.", "I prefer tabs to spaces."
    )
    in_shop, in_blog = (world.context({"id": name, "project": name})["stable"] for name in ("shop", "blog"))
    assert "squash" in in_shop and "squash" not in in_blog
    assert "tabs" in in_shop and "tabs" in in_blog
