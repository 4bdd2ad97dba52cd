"""A model may word a fact freely, and say how it bears on known facts. It may not make anything up."""

from dataclasses import dataclass
from datetime import UTC, date
from functools import partial

import pytest

from engram.inference.embed.embedder import embed_locally
from engram.settings import DEFAULT_EMBEDDER
from engram.understanding.prompts.known import Known
from engram.understanding.prompts.observe import observe
from tests.support.asking import assistant, user
from tests.support.scripted_model import fact


@dataclass
class Replying:
    facts: tuple
    name: str = "written"

    def ask(self, instructions, material, reply):
        return reply.model_validate({"facts": self.facts})


def checked(lines, *facts, known=()):
    """The lines are said on Monday, 9 March 2026."""
    known = [each if isinstance(each, Known) else Known(each, each) for each in known]
    return observe(Replying(facts), lines, known, UTC, partial(embed_locally, DEFAULT_EMBEDDER))


def texts(found):
    return [draft.text for draft in found.facts]


def reasons(found):
    return [each.reason for each in found.refused]


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("cant stand horror films tbh", "The user dislikes scary movies"),
        ("my kid just turned 4", "The user has a four-year-old child"),
        ("rent went up to 1.2k", "The user's rent rose to 1,200"),
        ("standup is at 3pm now", "The standup is held at 15:00"),
        ("moving house next month", "The user is moving house in April 2026"),
        ("got the cat 3 years ago", "The user has had a cat since 2023"),
        ("vet on friday", "The user has a vet appointment on 13 March 2026"),
        ("i teach at MIT", "The user teaches at the Massachusetts Institute of Technology"),
        ("we require two factor auth on all logins", "All logins require TFA"),
        ("we deploy with kuberntes", "Deployments run on Kubernetes"),
        ("never push straight to main", "Changes go through a branch instead of being pushed to main"),
        ("aku kerja di Tokopedia sejak 2021", "The user has worked at Tokopedia since 2021"),
    ],
)
def test_a_fact_in_other_words_passes_as_written(said, text):
    assert texts(checked([user(said)], fact(said, text))) == [text]


@pytest.mark.parametrize(
    ("said", "text", "reason"),
    [
        ("my sister works in sales", "The user's sister works at Salesforce", "name"),
        ("my sister works in sales", "Priyanka, the user's sister, works in sales", "name"),
        ("we lint everything", "The user lints everything with eslint", "name"),
        ("the config is in app.toml", "The config is in settings.toml", "name"),
        ("my kid just turned 14", "The user's kid just turned 4", "number"),
        ("we have three offices", "The user has thirty offices", "number"),
        ("moving house next month", "The user is moving house in June 2026", "number"),
        ("vet on friday", "The user has a vet appointment on Thursday", "number"),
        ("my boss liked the report", 'The boss called the report "truly superb work"', "quote"),
    ],
)
def test_what_is_made_up_is_refused_with_its_reason(said, text, reason):
    lines = [user(said), assistant("1. Try Salesforce.\n4. Wait thirty days.")]
    found = checked(lines, fact(said, text))
    assert (texts(found), reasons(found), found.refused[0].text) == ([], [reason], text)


@pytest.mark.parametrize(
    ("quote", "is_found"),
    [
        ("I definitely prefer the night train", True),
        ("I definately prefer ... when I visit Oslo", True),
        ("I definitely prefer the night bus", False),
        ("I prefer ... when I visit Bergen", False),
    ],
)
def test_a_quote_may_mend_a_typo_or_leave_words_out(quote, is_found):
    said = "I definately prefer the night train, even in winter, when I visit Oslo"
    found = checked([user(said)], fact(quote, "The user prefers the night train"))
    assert [draft.quote in said for draft in found.facts] == [True] * is_found


PROPOSAL = "I suggest we store the sessions in Redis with a 30 minute expiry."
DECISION = "Sessions will be kept in Redis and expire after 30 minutes"


@pytest.mark.parametrize("answer", ["ok, do that", "sounds good", "Yes please.", "sip, lanjut"])
@pytest.mark.parametrize("quotes_proposal", [False, True])
def test_a_proposal_that_the_user_accepts_is_the_users_decision(answer, quotes_proposal):
    lines = [assistant(PROPOSAL, is_new=False), user(answer)]
    [draft] = checked(lines, fact(PROPOSAL if quotes_proposal else answer, DECISION, "decision")).facts
    assert (draft.text, draft.type, draft.line) == (DECISION, "decision", 1)


@pytest.mark.parametrize("answer", ["no, don't", "ok but not yet", "do we need that?", "thanks"])
def test_a_proposal_that_was_not_accepted_is_no_decision(answer):
    assert DECISION not in texts(
        checked([assistant(PROPOSAL), user(answer)], fact(answer, DECISION, "decision"))
    )


def test_of_several_oks_the_one_after_the_proposal_is_meant():
    lines = [assistant("Shall I begin?"), user("ok"), assistant(PROPOSAL), user("ok")]
    assert [draft.line for draft in checked(lines, fact("ok", DECISION, "decision")).facts] == [3]


@pytest.mark.parametrize(
    ("known", "said"),
    [
        ("Migration 0014 has not been run", "Migration 0014 ran"),
        ("Migration 0014 will be run on staging", "Migration 0014 was run on staging"),
        ("The staging build is green", "The staging build is not green"),
        ("The pull request for billing is open", "The pull request for billing is merged"),
    ],
)
@pytest.mark.parametrize("link", [{}, {"repeats": [1]}])
def test_a_negation_or_a_change_of_state_is_no_repeat(known, said, link):
    [draft] = checked([assistant(said)], fact(said, **link), known=[known]).facts
    assert (draft.text, draft.repeats) == (said, None)


GYM = "The user goes to the gym on Mondays"


@pytest.mark.parametrize(
    ("line", "is_believed"),
    [
        (user("gym is on tuesdays now"), True),
        (user("i don't do mondays, gym is tuesdays"), True),
        (user("i go to the gym on tuesdays"), False),
        (user("maybe i'll move gym to tuesdays"), False),
        (user("should I move gym to tuesdays?"), False),
        (assistant("Your gym day moved to Tuesdays."), False),
    ],
    ids=lambda value: getattr(value, "text", None),
)
def test_only_the_users_word_of_a_change_replaces_a_fact(line, is_believed):
    claim = fact(line.text, "The user goes to the gym on Tuesdays", updates=2)
    found = checked([line], claim, known=["Odile owns a kayak", GYM])
    assert [key for draft in found.facts for key in draft.replaces] == [GYM] * is_believed
    assert ("change" in reasons(found)) != is_believed


@pytest.mark.parametrize("number", [1, 0, 3, -1, "two", None, {"id": 2}])
def test_a_number_that_names_no_related_fact_ends_nothing(number):
    claim = fact("I quit the gym", "The user quit the gym", ends=number)
    [draft] = checked([user("I quit the gym")], claim, known=["Odile owns a kayak", GYM]).facts
    assert draft.replaces == ()


@pytest.mark.parametrize(
    ("said", "claimed", "last_day"),
    [
        ("staying with my aunt over easter", "2026-04-06", date(2026, 4, 6)),
        ("staying with my aunt", "2026-04-06", None),
        ("staying with my aunt every weekend", "2026-03-15", None),
        ("staying with my aunt over easter", "2025-04-21", None),
        ("staying with my aunt over easter", "soon", None),
    ],
)
def test_a_last_day_needs_words_that_point_to_a_time(said, claimed, last_day):
    [draft] = checked([user(said)], fact(said, "The user stays with their aunt", expires_on=claimed)).facts
    assert draft.expires_on == last_day
