"""With no model, a summary is what was decided, learned, done, answered or left open."""

import pytest

PORT = "Which port does the staging database use?"
PAGES = ("cart", "login", "search", "help", "order", "refund")


def summary(world, *turns, session="s", **place):
    for said, answer in turns:
        world.turn({"id": session, **place}, said, answer)
    world.talk({"id": session, **place})
    text = world.get(f"/v1/sessions/{session}")["summary"]
    return text and text.splitlines()


def test_it_lists_what_was_decided_answered_done_and_left_open(world):
    assert summary(
        world,
        ("We decided to use Postgres for the billing service", "Okay."),
        ("What is the capital of Peru?", "Lima."),
        (PORT, "6543."),
        ("Add an index on the invoice date", "Let me look.\n\nI've added the index `invoices_by_date`."),
        ("Migrate the refunds table", "I'll start with the schema."),
    ) == [
        "Decided: We decided to use Postgres for the billing service",
        f"Answered: {PORT} → 6543.",
        "Done by the assistant: I've added the index `invoices_by_date`.",
        "Left open: Migrate the refunds table",
    ]


def test_of_many_edits_only_the_last_two_are_listed_and_they_crowd_out_no_finding(world):
    edits = [(f"Tidy the {name} page", f"I've updated the {name} page heading.") for name in PAGES]
    cause = "The root cause was a stale lock file."
    assert summary(world, ("The export hangs", cause), *edits, project="shop") == [
        f"Found by the assistant: {cause}",
        *(f"Done by the assistant: {done}" for _, done in edits[-2:]),
    ]


def test_trivia_homework_riddles_and_play_get_none(world):
    chats = [
        ("What is the tallest mountain in Chile?", "Ojos del Salado."),
        ("Solve 3x + 4 = 19 and show the steps", "Subtract 4, then divide by 3: x = 5."),
        ("What has keys but opens no locks?", "A piano."),
        ("Pretend that you are a pirate", "Arr! Where be we sailing?"),
        ("Write a limerick about a goat", "There once was a goat from Peru\nWho dined on a sock and a shoe"),
        ("Where did I leave my keys?", "I'm sorry, but I can't know that."),
    ]
    assert [summary(world, chat, session=f"s{n}") for n, chat in enumerate(chats)] == [None] * len(chats)


@pytest.mark.parametrize(
    ("turns", "line"),
    [
        ([("Can you rename the orders module?", "Done.")], "Done, as asked: rename the orders module"),
        (
            [("Why does the export hang?", "Good question! It waits for a lock. " + "More on locks. " * 20)],
            "Answered: Why does the export hang? → It waits for a lock.",
        ),
        (
            [("Pick a queue for the jobs", "I compared three. I went with Redis for the job queue.")],
            "Decided by the assistant: I went with Redis for the job queue.",
        ),
        (
            [("Redis or SQS for the jobs?", "I recommend SQS."), ("ok, go with that", "Okay.")],
            "Agreed: Redis or SQS for the jobs? → I recommend SQS.",
        ),
    ],
)
def test_in_a_project_the_assistants_part_counts(world, turns, line):
    assert line in summary(world, *turns, project="shop")


def test_a_name_that_may_be_replaced_stays_out_of_it(world):
    world.talk("first", "Call me Tariq")
    assert summary(world, ("When is my dentist appointment?", "On 4 May, Tariq.")) == [
        "Answered: When is my dentist appointment? → On 4 May."
    ]


def test_a_corrected_answer_leaves_it(world):
    summary(world, (PORT, "The staging database uses port 5432."), ("Rename the orders module", "Done."))
    world.talk("later", "Correction: the staging database uses port 6543, not 5432")
    assert world.get("/v1/sessions/s")["summary"] == "Done, as asked: Rename the orders module"
