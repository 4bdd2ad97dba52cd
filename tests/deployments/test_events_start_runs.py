"""The whole path, through the real Prefect server."""

import json
import threading

import duckdb
import psutil
import pytest

from engram import Client
from engram.base.hook_names import HOOKS
from engram.model import Message, Session, Turn
from tests.support.driver import files_holding, unique, wait_until
from tests.support.scripted_model import cut_off, empty, fenced, http_error

MARKER = "Quillfeather"
SAID = [
    f"My sister Ines {MARKER} is allergic to walnuts.",
    "Nice weather today.",
    "Thanks!",
    "We decided to use Postgres for the billing service.",
    "Sounds good.",
    "That is all for now.",
]


def analytics(service, sql):
    try:
        with duckdb.connect(service.home.analytics, read_only=True) as database:
            return database.execute(sql).fetchall()
    except duckdb.IOException:
        return None  # The service is appending.


@pytest.mark.parametrize(
    "with_model", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["rules", "model"]
)
def test_a_conversation_goes_in_through_triggers_and_the_next_session_remembers(
    make_service, service, model, with_model
):
    model.when("allergic to walnuts", f"Ines {MARKER} is allergic to walnuts", quote=SAID[0])
    model.when("use Postgres", "They decided to use Postgres for billing", quote=SAID[3], type="decision")
    model.queue(lambda request: fenced(model.answer(request)))
    engram = make_service(llm=model.settings() if with_model else {})

    observed = []
    for said in SAID:
        engram.turn("first", said)
        engram.settle()
        observed.append(len(engram.runs("observe")))
    assert observed == [0, 0, 1, 1, 1, 2]

    with engram.paused("capture", "observe", "summarize-session"):
        engram.turn("first", "Oh, and my locker is number 4417.")
        engram.end("first")
        at_once = engram.context("first")["stable"]
        assert all(words in at_once for words in ("walnuts", "Postgres", "4417"))
        problems = wait_until(lambda: [p for p in engram.status()["problems"] if "capture is paused" in p])
        assert "1 waiting" in problems[0]
        engram.settle()
        assert engram.get("/v1/sessions/first")["summary"] is None
        if with_model:
            model.queue(
                http_error(500, f"I choked on {MARKER}", retry_after=1), cut_off({"facts": []}), empty()
            )
    assert "walnuts" in wait_until(lambda: engram.get("/v1/sessions/first")["summary"], what=engram.status)
    engram.settle()
    assert all(words in engram.context("second")["stable"] for words in ("walnuts", "Postgres"))
    for other in ({"user": "ben"}, {"group": "family"}):
        assert engram.context({"id": "second", **other}, SAID[0]) == {"stable": "", "recalled": ""}

    for hook in ("capture", "observe", "enrich", "summarize-session", "session-start"):
        runs = wait_until(lambda hook=hook: engram.runs(hook))
        assert {run["created_by"]["type"] for run in runs} == {"AUTOMATION"}
    assert engram.runs("capture")[0]["name"] == "capture: 1 turn"
    failed = [run for run in engram.runs("summarize-session") if run["state_type"] == "FAILED"]
    assert len(failed) == (3 if with_model else 0)
    assert all("engram retry" in run["state"]["message"] for run in failed)

    tables = ["runs", "recalls", *(["model_calls"] if with_model else [])]
    wait_until(lambda: all(analytics(engram, f"SELECT 1 FROM {table}") for table in tables))
    engram.stop()
    assert files_holding(service.home.prefect, MARKER) == []
    assert MARKER.encode() not in engram.home.analytics.read_bytes() + engram.home.log.read_bytes()
    assert files_holding(engram.home.store, MARKER)


@pytest.mark.slow
def test_idle_time_ends_a_period(make_service):
    engram = make_service(session_end={"idle_minutes": 0.02})
    engram.turn("s", SAID[0])
    assert "walnuts" in wait_until(lambda: engram.get("/v1/sessions/s")["summary"])
    assert engram.runs("summarize-session")[0]["created_by"]["type"] == "AUTOMATION"


def test_every_hook_is_a_described_deployment_that_runs_with_no_parameters(service):
    deployments = service.deployments()
    assert sorted(deployments) == sorted(HOOKS)
    assert all(len(deployment["description"]) > 40 for deployment in deployments.values())
    ids = [service.ask_prefect(f"/deployments/{d['id']}/create_flow_run")["id"] for d in deployments.values()]

    def states():
        runs = service.ask_prefect("/flow_runs/filter", {"flow_runs": {"id": {"any_": ids}}})
        return {run["state_type"] for run in runs}

    wait_until(lambda: states() == {"COMPLETED"}, what=states)
    artifacts = service.ask_prefect("/artifacts/filter", {"flow_runs": {"id": {"any_": ids}}})
    assert len(artifacts) == len(HOOKS)
    steered = {"parameters": {"path": "/etc/passwd"}}
    assert service.prefect.post(
        f"/deployments/{deployments['capture']['id']}/create_flow_run", json=steered
    ).is_error


@pytest.mark.slow
def test_cancelling_a_run_loses_nothing(make_service, model):
    release = threading.Event()
    model.when("allergic to walnuts", quote=SAID[0])
    model.queue(lambda request: release.wait(120) and model.answer(request))
    engram = make_service(llm=model.settings(), observer={"every_n_turns": 1})
    engram.turn("s", SAID[0])
    wait_until(lambda: model.requests)
    run_id = engram.runs("observe")[0]["id"]
    engram.ask_prefect(f"/flow_runs/{run_id}/set_state", {"state": {"type": "CANCELLING"}})
    release.set()
    wait_until(lambda: engram.prefect.get(f"/flow_runs/{run_id}").json()["state_type"] == "CANCELLED")
    assert len(wait_until(engram.facts)) == 1


def test_prefect_needs_its_password_and_allows_no_other_origin(service):
    assert service.prefect.post("/deployments/filter", json={}, auth=None).status_code == 401
    asking = {"Origin": "https://elsewhere.example", "Access-Control-Request-Method": "POST"}
    assert (
        "access-control-allow-origin" not in service.prefect.options("/flows/filter", headers=asking).headers
    )
    family = [psutil.Process(service.process.pid), *psutil.Process(service.process.pid).children()]
    listening = [c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1", "127.0.0.1"]


def test_the_sqlite_patch_still_fits_prefect(monkeypatch):
    from prefect.server.database.configurations import AioSqliteConfiguration

    from engram.deployments.prefect_server import take_write_locks_first

    monkeypatch.setattr(AioSqliteConfiguration, "begin_transaction", AioSqliteConfiguration.begin_transaction)
    assert take_write_locks_first()


def test_the_python_client_and_the_commands(service):
    user = unique("user")
    session = Session(id="s", user=user)
    with Client(service.details["url"], service.details["token"]) as client:
        turn = Turn(id=unique("event"), session=session, messages=[Message(role="user", content=SAID[0])])
        assert client.send(turn).accepted == 1
        fact = client.remember("I keep bees \x1b[31mon the roof", session=session, tags=["hobby"])
        service.settle()
        assert client.recall("nut allergy", session=session)[0].text == SAID[0]
        assert [found.id for found in client.facts(user=user, tag="hobby").results] == [fact.id]
        assert "bees" in client.context({"id": "t", "user": user}).stable
    printed = service.cli("recall", "bees", "--user", user).stdout
    assert "on the roof" in printed and "\x1b" not in printed
    assert json.loads(service.cli("facts", "--user", user, "--json").stdout)["results"][0]["id"] == fact.id
    assert "bees" in service.cli("context", "--user", user).stdout
    refused = service.cli("remember", "x", "--type", "rumour")
    assert (
        refused.returncode == 1 and refused.stderr.startswith("type: ") and "Traceback" not in refused.stderr
    )
