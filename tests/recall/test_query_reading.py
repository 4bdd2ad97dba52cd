from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.recall.periods import named_period
from engram.recall.question import read_question
from engram.text.terms import terms

TODAY = date(2026, 3, 18)  # A Wednesday.


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what did I do last March", "2025-03-01", "2025-03-31"),
        ("the trip in February", "2026-02-01", "2026-02-28"),
        ("on 7 May, 2023", "2023-05-07", "2023-05-07"),
        ("on 07.05.2023", "2023-05-07", "2023-05-07"),
        ("on December 24th", "2025-12-24", "2025-12-24"),
        ("two weeks ago", "2026-03-01", "2026-03-07"),
        ("last week", "2026-03-09", "2026-03-15"),
        ("last weekend", "2026-03-14", "2026-03-15"),
        ("in the past 3 days", "2026-03-15", "2026-03-18"),
        ("in 2021", "2021-01-01", "2021-12-31"),
        ("apa yang kubeli kemarin", "2026-03-17", "2026-03-17"),
        ("bulan lalu", "2026-02-01", "2026-02-28"),
    ],
)
def test_named_periods(question, first, last):
    assert tuple(map(str, named_period(question, TODAY)[:2])) == (first, last)


@pytest.mark.parametrize("question", ["May I ask Jan to march?", "port 2023", "2026-13-45"])
def test_words_that_only_look_like_dates(question):
    assert named_period(question, TODAY) is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("bought", "buys"),
        ("Café", "cafe"),
        ("ＡＢＣ", "abc"),
        ("the children", "child"),
        ("rumahnya", "rumah"),
    ],
)
def test_forms_of_a_word_share_their_term(one, other):
    assert terms(one) == terms(other) != []


def test_different_things_keep_different_terms():
    assert len(set(terms("C C++ C# Heroku hero"))) == 5


@given(st.text())
def test_any_text_gives_terms_that_the_index_can_split(text):
    assert all(term.split() == [term] for term in read_question(text, TODAY, len).terms)


def test_a_question_about_a_speaker_is_asked_as_they_would():
    question = read_question("When did Ana sell Ana's van?", TODAY, len).among({"Ana Lima", "Ben"})
    assert question.in_first_person() == "When did I sell my van?"
    assert (sorted(question.terms), question.speakers) == (["sell", "van"], {"Ana Lima"})


@pytest.mark.parametrize(
    ("asked", "as_they_would", "about"),
    [
        ("What did Ben tell Ana about Ana's van?", "What did I tell you about your van?", {"Ben"}),
        ("Do both Ana Lima and Ben ski?", "Do we ski?", {"Ana Lima", "Ben"}),
        ("What are Ben and Ana's hobbies?", "What are our hobbies?", {"Ana Lima", "Ben"}),
    ],
)
def test_a_question_about_two_speakers(asked, as_they_would, about):
    question = read_question(asked, TODAY, len).among({"Ana Lima", "Ben"})
    assert (question.in_first_person(), question.asked_about()) == (as_they_would, about)
