"""The prompts against a real model. Set ENGRAM_TEST_MODEL and ENGRAM_TEST_API_BASE to run these."""

import os
from datetime import UTC

import pytest

from engram.inference.llm.gateway import Endpoint, Gateway
from engram.settings import LlmSettings
from engram.understanding.prompts.findings import findings
from engram.understanding.prompts.observe import observe
from engram.understanding.prompts.reflect import reflect
from engram.understanding.prompts.summarize import summarize
from tests.support.asking import ListMeter, assistant, user

NAME, API_BASE, API_KEY = (os.environ.get(f"ENGRAM_TEST_{key}") for key in ("MODEL", "API_BASE", "API_KEY"))

pytestmark = pytest.mark.skipif(
    not (NAME and API_BASE), reason="set ENGRAM_TEST_MODEL and ENGRAM_TEST_API_BASE to try a real model"
)

TALK = [
    user("morning! how are you?"),
    assistant("Doing well. What can I do for you?"),
    user("Find me a cake recipe. My sister Ines is allergic to walnuts."),
    assistant("A lemon drizzle cake has no nuts. Shall I write it out?"),
    user("Yes. We decided to hold her party in Porto."),
]


@pytest.fixture
def model():
    gateway = Gateway(LlmSettings(timeout_seconds=1_800), ListMeter(), UTC)
    return gateway.model(Endpoint(f"openai/{NAME}", API_BASE, API_KEY or "none"), hook="observe")


def texts(found):
    return "\n".join(fact.text for fact in found.facts)


def test_observe_keeps_what_matters(model):
    found = texts(observe(model, TALK, [], UTC))
    assert "walnuts" in found
    assert "morning" not in found
    assert "assistant" not in found


def test_observe_finds_nothing_in_small_talk(model):
    lines = [user("hey, how's it going?"), assistant("Fine, thanks! And you?"), user("all good, thanks")]
    assert observe(model, lines, [], UTC).facts == []


def test_observe_reads_terse_answers_in_their_language(model):
    lines = [
        assistant("Halo! 1. Aku panggil kamu apa? 2. Jawaban singkat atau detail? 3. Pakai bahasa apa?"),
        user("1. Kibi 2. singkat 3. indonesia"),
    ]
    profile = {
        (fact.slot or "").partition("/")[0]: fact.text for fact in observe(model, lines, [], UTC).facts
    }
    assert "Kibi" in profile["name"]
    assert "singkat" in profile["style"]
    assert "indonesia" in profile["language"].lower()


def test_summarize_names_the_decision(model):
    assert "Porto" in summarize(model, TALK, ["Ines is allergic to walnuts"])


def test_reflect_merges_what_belongs_together(model):
    entries = [
        "Harbor is deployed on Fly",
        "Ines is allergic to walnuts",
        "Harbor is deployed from the main branch",
        "The user takes the 7:40 ferry",
        "Ines is allergic to shrimp",
    ]
    merged = [merge.replaces for merge in reflect(model, entries)[0]]
    assert [0, 2] in merged or [1, 4] in merged


def test_findings_leave_out_progress_notes(model):
    lines = [
        assistant("Let me look at the logs first."),
        assistant("The nightly export fails because the disk on db-2 is full. I'll write this up now."),
    ]
    found = texts(findings(model, "Find out why the nightly export fails", lines))
    assert "db-2" in found
    assert "logs" not in found
