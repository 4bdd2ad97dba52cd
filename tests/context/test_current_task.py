"""The current task: a request stays until it is finished, answered or withdrawn."""

from datetime import UTC, datetime

import pytest

from engram.understanding.task import current_task
from engram.understanding.types import Line

NOW = datetime(2026, 3, 9, tzinfo=UTC)
MIGRATE = "Migrate the billing tables to Postgres"


def chat(*texts, old=0):
    return [
        Line("assistant" if index % 2 else "user", text, NOW, is_new=index >= old)
        for index, text in enumerate(texts)
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "Okay.",
        "Sure, I'll start with the schema.",
        "Which database are they in now?",
        "I've migrated the invoices. Now let me look at the refunds:",
        "I migrated four of them. The refunds table is still failing.",
        "I couldn't reach the database.",
    ],
)
def test_a_request_stays_open_until_the_work_is_done(reply):
    assert current_task(chat(f"Great, now {MIGRATE}.", reply)) == MIGRATE


@pytest.mark.parametrize(
    "rest",
    [
        ["Done."],
        ["Let me look at them.\n\nI've migrated all five tables. Let me know if you want indexes."],
        ["All five tables have been migrated. Shall I drop the old ones?"],
        ["Sudah saya pindahkan semuanya."],
        ["Okay.", "go on", "Moved all five, and the counts match."],
        ["From which database?", "They are in MySQL at the moment", "Run this:\n```\npgloader a b\n```"],
        ["Okay.", f"{MIGRATE}, I said", "Run this:\n```\npgloader a b\n```"],
        ["Okay.", "never mind, Tom did it", "Okay."],
        ["Okay.", "The migration is done.", "Okay."],
    ],
)
def test_a_finished_or_withdrawn_task_ends(rest):
    assert current_task(chat(MIGRATE, *rest)) == ""


@pytest.mark.parametrize(
    "texts",
    [
        ["How do I reverse a list in Python?", "Call `reverse()` on it."],
        ["Which port does our staging database use?", "6543."],
        ["Write a haiku about rain", "Grey drops on the roof\nThe gutter sings to itself\nNobody listens"],
        ["What is the capital of Peru?", "Okay."],
        ["Always run the tests before a commit", "Okay."],
        ["Make your answers shorter", "Okay."],
    ],
)
def test_answered_questions_and_standing_rules_neither_set_nor_end_a_task(texts):
    assert current_task(chat(*texts)) is None
    assert current_task(chat(MIGRATE, "Okay.", *texts)) == MIGRATE


def test_advice_does_not_finish_what_the_user_is_working_on():
    for said in ("I'm working on the billing migration", "Help me migrate the billing tables"):
        assert current_task(chat(said, "A good order is the schema first, and the rows after it.")) == said


def test_earlier_lines_give_no_task_but_new_ones_can_end_theirs():
    assert current_task(chat(MIGRATE, "Okay.", "thanks", "Any time.", old=2)) is None
    assert current_task(chat(MIGRATE, "Okay.", "that worked", "Great.", old=2)) == ""


def test_an_introduction_is_no_part_of_the_task():
    assert current_task(chat(f"{MIGRATE}, and call me Sam")) == MIGRATE


def test_a_task_finished_in_a_later_session_leaves_the_prompt(world):
    world.talk("monday", MIGRATE)
    assert world.told("tuesday").count(MIGRATE) == 1 and "## Current task" in world.told("tuesday")
    world.turn("tuesday", "go on", "Done.")
    world.talk("tuesday")
    assert MIGRATE not in world.told("wednesday")


def test_a_model_that_names_no_task_lets_a_finished_one_end(make_world, model):
    world = make_world()
    world.talk("monday", MIGRATE)
    world.restart(llm=model.settings())
    world.turn("tuesday", "go on", "Done.")
    world.talk("tuesday")
    assert model.requests and "Current task" not in world.told("wednesday")
