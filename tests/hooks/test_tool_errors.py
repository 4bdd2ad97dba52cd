"""`remember-tool-error`: what is kept of a failure, when two are one, and what counts as its fix."""

import pytest

from engram.understanding.tool_errors.jobs import same_job
from engram.understanding.tool_errors.signatures import call_text, excerpt, message_of, normalised
from tests.support.driver import files_holding, unique

INSTALL, FIX = "npm install", "npm install --legacy-peer-deps"
ERESOLVE = "npm ERR! ERESOLVE unable to resolve dependency tree"


def fail(world, command=INSTALL, output=ERESOLVE, session="s", tool="exec", **fields):
    return world.send(
        "tool_result", session, tool=tool, input={"command": command}, ok=False, output=output, **fields
    )


def succeed(world, command=FIX, session="s", tool="exec", **fields):
    world.send("tool_result", session, tool=tool, input={"command": command}, ok=True, **fields)


def errors(world, **scope):
    world.settle()
    return world.facts(type="error", **scope)


def test_a_failure_is_an_external_fact_tagged_with_the_tool_as_sent(world):
    fail(world, tool="mcp__Shell__Run")
    (fact,) = errors(world)
    assert fact["text"] == f"Tool mcp__Shell__Run failed on `{INSTALL}`.\nError: {ERESOLVE}"
    assert (fact["origin"], fact["source"]["kind"], fact["tags"]) == ("external", "tool", ["mcp__Shell__Run"])


@pytest.mark.parametrize(
    "template",
    [
        "2026-03-0{n}T10:1{n}:00Z connection refused",
        "[0{n}:15:2{n}] connection refused after {n}.5s",
        "cannot open /tmp/build-x{n}q/out.log",
        r"cannot open C:\Users\me\AppData\Local\Temp\a{n}.tmp",
        "request 3f2a{n}c1e-0000-4000-8000-00000000000{n} was refused",
        "rate limited (request id: req_8Hk{n}Qz)",
        "container 9f8e7d6c5b4{n} is not running",
        "pid 41{n}7 was killed",
    ],
)
def test_times_ids_and_temporary_paths_do_not_tell_failures_apart(template):
    assert normalised(template.format(n=1)) == normalised(template.format(n=2))


@pytest.mark.parametrize(
    "template", ["localhost:543{n} refused", "HTTP 40{n}", "needs node 2{n}.1", "src/a{n}.py"]
)
def test_ports_codes_versions_and_files_do(template):
    assert normalised(template.format(n=1)) != normalised(template.format(n=2))


def test_repeats_are_counted_on_one_fact_and_a_resent_event_is_not(world):
    event = fail(world, output="10:01:07 cannot open /tmp/a1/lock", at="2026-03-01T10:00:00Z")
    fail(world, output="10:02:44 cannot open /tmp/b2/lock", at="2026-03-03T10:00:00Z")
    world.settle()
    fail(world, output="11:00:00 cannot open /tmp/c3/lock", at="2026-03-02T10:00:00Z", session="other")
    world.post("/v1/events", event)
    (fact,) = errors(world)
    assert (fact["count"], fact["said_at"][:10]) == (3, "2026-03-03")


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (
            "Traceback (most recent call last):\n" + '  File "a.py", line 3\n' * 30 + "KeyError: 'region'",
            "KeyError: 'region'",
        ),
        (
            "compiling\n" * 9_000 + "error: linker cc not found\n" + "cleaning up\n" * 9_000,
            "linker cc not found",
        ),
        ({"content": [{"type": "text", "text": "\x1b[31mpermission denied\x1b[0m"}]}, "permission denied"),
        ({"status": 503}, '{"status": 503}'),
    ],
    ids=["traceback", "long log", "content blocks", "other JSON"],
)
def test_the_message_is_the_line_that_says_why(output, message):
    assert message_of(excerpt(output)).endswith(message)
    assert len(excerpt(output)) <= 1_200


@pytest.mark.parametrize(
    ("failed", "error", "later", "same"),
    [
        (INSTALL, ERESOLVE, FIX, True),
        ("python app.py", "python: command not found", "python3 app.py", True),
        ("pytest tests", "No module named app", "PYTHONPATH=. python -m pytest tests", True),
        ("apt install jq", "permission denied", "sudo apt-get install -y jq", True),
        ("psql -p 5432 app", "connection refused", "psql -p 6543 app", True),
        ("git push", "rejected", "git status", False),
        ("pip install foo", "no matching distribution", "pip install requests", False),
        ("pytest", "3 failed", "pytest tests/test_one.py", False),
        ("make deploy", "denied", "make deploy --dry-run", False),
        ({"path": "a/b.md"}, "no such file a/b.md", {"path": "docs/b.md"}, True),
        ({"path": "a/b.md"}, "no such file a/b.md", {"path": "a/readme.md"}, False),
    ],
)
def test_which_later_call_does_the_same_job(failed, error, later, same):
    assert same_job(call_text(failed), error, call_text(later)) is same


@pytest.mark.parametrize("between", ["nothing", "a run", "a restart", "a run and a restart"])
def test_a_later_success_adds_what_worked(world, between):
    fail(world)
    if "run" in between:
        world.settle()
    if "restart" in between:
        world.restart()
    succeed(world, session="next day")
    (fact,) = errors(world)
    assert (fact["text"].splitlines()[-1], fact["count"]) == (f"What worked: `{FIX}`", 1)


def test_the_steps_that_made_the_same_call_work_are_kept(world):
    fail(world, "pytest", "ModuleNotFoundError: No module named 'yaml'")
    for command in ("cat setup.py", "pip install pyyaml", "pytest"):
        succeed(world, command)
    assert errors(world)[0]["text"].endswith("What worked: the same call, after `pip install pyyaml`")


def test_a_lucky_retry_does_not_replace_a_known_fix(world):
    fail(world)
    succeed(world)
    world.settle()
    fail(world)
    succeed(world, INSTALL)
    (fact,) = errors(world)
    assert (FIX in fact["text"], fact["count"]) == (True, 2)


def test_a_success_that_fixes_nothing_queues_no_work(make_world):
    world = make_world(agents={"apart": {"isolated": True}})
    succeed(world)
    fail(world, at="2026-03-02T10:00:00Z")
    world.settle()
    succeed(world, "git status")
    succeed(world, tool="other")
    succeed(world, at="2026-03-01T10:00:00Z")
    for elsewhere in ({"user": "ben"}, {"project": "harbor"}, {"agent": "apart"}):
        succeed(world, session={"id": unique("s"), **elsewhere})
    assert world.status()["work"]["waiting"] == 0


def test_no_secret_reaches_a_file(world):
    password, token, commit = "s3cr3t-Zq81x", "ghp_" + "a1B2" * 9, "9fceb02d0ae598e95dc970b74767f19372d61af8"
    fail(world, f"cd app\nexport GH={token}", f"at {commit}\ncannot reach postgres://app:{password}@db/main")
    world.send("tool_result", "s", tool="login", input={"user": "a", "password": password}, ok=False)
    assert len(errors(world)) == 2
    assert files_holding(world.home.path, commit)
    assert not files_holding(world.home.path, password)
    assert not files_holding(world.home.path, token)


@pytest.mark.parametrize(
    "odd", [None, "", 7, [], {}, ["ls", None], "{broken", "it's \"open", {"a": {"b": [1]}}]
)
def test_any_json_is_a_call_and_an_output(world, odd):
    for ok in (False, True):
        world.send("tool_result", "s", tool="odd", input=odd, ok=ok, output=odd)
    assert errors(world)[0]["text"].endswith("What worked: the same call, tried again")


def test_a_forgotten_failure_is_not_brought_back_by_its_fix(world):
    fail(world)
    world.post("/v1/forget", {"ids": [errors(world)[0]["id"]]})
    succeed(world)
    assert errors(world) == []


def test_no_model_is_asked(make_world, model):
    world = make_world(llm=model.settings())
    fail(world)
    succeed(world)
    assert FIX in errors(world)[0]["text"]
    assert model.requests == []


def test_through_prefect_a_failure_and_its_fix_appear_when_the_tool_is_in_play(service):
    user = unique("user")
    failing, waiting = ({"id": unique("s"), "user": user} for _ in range(2))
    service.context(waiting)
    fail(service, session=failing)
    service.settle()
    succeed(service, session=failing)
    service.settle()

    assert "ERESOLVE" not in service.told(waiting, "Good morning", tools=["browser"])
    in_play = service.context(waiting, "Good morning", tools=["exec"])["recalled"]
    at_warm_start = service.context({"id": unique("s"), "user": user})["stable"]
    assert all("ERESOLVE" in block and FIX in block for block in (in_play, at_warm_start))

    runs = len(service.runs("remember-tool-error"))
    succeed(service, session=failing)
    service.settle()
    assert len(service.runs("remember-tool-error")) == runs >= 2
