"""A real service, with Prefect, whose model is scripted and reached through LiteLLM."""

import duckdb
import pytest

from tests.support.driver import files_holding, wait_until
from tests.support.scripted_model import cut_off, empty, fact, fenced, http_error

MARKER = "zanzibarquokka"
SECRET = f"Our project is called {MARKER}"
QUESTIONS = "Halo! 1. Aku panggil kamu apa? 2. Jawaban singkat atau detail? 3. Pakai bahasa apa?"


@pytest.mark.slow
def test_conversations_are_learned_through_prefect_however_the_model_fails(make_service, service, model):
    running = make_service(llm=model.settings())
    meet(running, model)
    survive_bad_replies(running, model)
    summarize_when_idle(running, model)
    running.stop()
    with duckdb.connect(running.home.analytics, read_only=True) as analytics:
        errors = {row[0] for row in analytics.sql("SELECT error FROM model_calls").fetchall()}
        assert errors == {None, "model_cut_off", "model_empty", "model_server", "model_rejected"}
        tables = [row[0] for row in analytics.sql("SHOW TABLES").fetchall()]
        assert MARKER not in str([analytics.table(name).fetchall() for name in tables])
    assert files_holding(running.home.store, MARKER)
    assert files_holding(service.home.prefect, "reply was cut off")
    assert files_holding(service.home.path, MARKER) == []
    assert MARKER not in running.home.log.read_text()


def turn(running, said, answer="Oke."):
    running.turn("chat", said, answer)
    running.settle()
    return len(running.runs("observe"))


def meet(running, model):
    model.when("1. Kibi", "The user's name is Kibi", type="profile", slot="name")
    model.when("2. singkat", "The user wants short answers", type="profile", slot="style")
    model.when("3. indonesia", "Bahasa: Indonesia", type="profile", slot="language")
    first_meeting = [("halo", QUESTIONS), ("1. Kibi 2. singkat 3. indonesia",), ("makasih",)]
    assert [turn(running, *each) for each in first_meeting] == [0, 0, 1]
    assert running.runs("observe")[0]["created_by"]["type"] == "AUTOMATION"
    stable = running.context("second")["stable"]
    assert all(word in stable for word in ("Kibi", "singkat", "Indonesia"))


def survive_bad_replies(running, model):
    assert [turn(running, said) for said in (SECRET, "oke")] == [1, 1]
    good = {"facts": [fact(SECRET)]}
    failures = {
        "cut off": cut_off(good),
        "empty": empty(),
        "HTTP 500": http_error(500, f"Could not process: {SECRET}"),
        "HTTP 400": http_error(400, f"Invalid input: {SECRET}"),
    }
    model.always(failures["cut off"], "observe")
    running.turn("chat", "sip")
    for cause, reply in failures.items():
        model.always(reply, "observe")
        running.post("/work/retry")
        wait_until(lambda cause=cause: cause in str(running.status()["problems"]), what=running.status)
    model.always(fenced(good), "observe")
    running.post("/work/retry")
    wait_until(lambda: running.status()["work"]["waiting"] == 0, what=running.status)
    model.always(None, "observe")
    assert "FAILED" in {run["state_type"] for run in running.runs("observe")}
    assert [f["count"] for f in running.facts() if f["text"] == SECRET] == [1]
    assert running.status()["problems"] == []


def summarize_when_idle(running, model):
    running.stop()
    running.start(session_end={"idle_minutes": 0.02})
    (summary,) = wait_until(lambda: running.facts(type="session_summary"), what=running.status)
    assert MARKER in summary["text"]
    assert model.asked("summarize")
    assert MARKER in running.told("third")
    for other in ({"id": "dm", "user": "ben"}, {"id": "team", "group": "team"}):
        assert running.told(other, f"What is {MARKER}, Kibi?").strip() == ""
