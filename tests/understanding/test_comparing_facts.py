"""Whether two sentences conflict, repeat each other or can both be true."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.inference.embed.local import english_encoder
from engram.understanding.conflicts import compare
from engram.understanding.conflicts.verdict import is_personal


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("I live in Berlin", "The user lives in Lisbon.", "conflict"),
        ("i live in leeds", "we moved to bristol last month", "conflict"),
        ("I drink coffee", "I don't drink coffee", "conflict"),
        ("I use Vim", "I moved to Helix", "conflict"),
        ("The staging database is on port 5432", "The staging DB is on port 6543", "conflict"),
        ("I have no pets", "I have a cat called Miso", "conflict"),
        ("Saya tinggal di Bandung", "Aku sudah pindah ke Surabaya", "conflict"),
        ("I work in the legal department", "I work in the sales department", "conflict"),
        ("My passport expires in 2027", "My passport is valid until 2031", "conflict"),
        ("I am an only child", "My older brother lives in Perth", "conflict"),
        ("I live in New York", "I live in Brooklyn", "compatible"),
        ("The backend is written in Python", "The backend is built with Django", "compatible"),
        ("The repo is private", "The repo is not public", "compatible"),
        ("I am good at chess", "I am bad at poker", "compatible"),
        ("I like tea", "I like coffee", "compatible"),
        ("Mara leads billing", "Mara plays cello", "compatible"),
        ("Maya plays the cello", "Maya moved to Cimahi", "compatible"),
        ("maya's pregnant", "Maya moved to cimahi last month, not bandung anymore", "compatible"),
        ("Maya is pregnant", "Maya moved to cimahi last month", "compatible"),
        ("Ravi leads payments", "Payments go through Adyen", "compatible"),
        ("I live in Spain", "I live in Valencia", "compatible"),
        ("I used to live in Berlin", "I live in Lisbon", "compatible"),
        ("I live in Berlin", "I might move to Lisbon", "compatible"),
        ("My sister lives in Lyon", "My brother lives in Nice", "compatible"),
        ("The staging database is on port 5433", "The production database is on port 5432", "compatible"),
        ("Server db1 runs on port 5432", "Server db1 now runs on port 6543", "conflict"),
        ("Server db1 runs on port 5432", "Server db2 now runs on port 6543", "compatible"),
        ("Invoice 1001 is due in May", "Invoice 1002 is now due in June", "compatible"),
        ("web01 runs Ubuntu", "web02 now runs Debian", "compatible"),
        ("I live in Berlin", "The user is based in Berlin.", "duplicate"),
        ("I'm allergic to peanuts", "The user has a peanut allergy.", "duplicate"),
        ("Mara is my manager", "I report to Mara", "duplicate"),
    ],
)
@pytest.mark.parametrize("with_encoder", [True, False])
def test_verdicts(old, new, verdict, with_encoder):
    assert compare(old, new, english_encoder() if with_encoder else None) == verdict


@pytest.mark.parametrize(
    "pair",
    [
        ("The user subscribes to Netflix.", "The user cancelled their Netflix subscription."),
        ("db1 is the primary database", "db2 is now the primary database"),
    ],
)
def test_a_closer_look_finds_a_reworded_conflict(pair):
    assert compare(*pair, english_encoder(), closely=False) == "compatible"
    assert compare(*pair, english_encoder()) == "conflict"


@pytest.mark.parametrize("ending", ["maya quit her job", "Maya got laid off", "Maya sold her car"])
def test_what_somebody_ends_leaves_the_other_facts_about_them(ending):
    facts = ["has a dog", "owns a kayak", "is pregnant", "is my sister", "smokes", "is looking for a job"]
    facts = [*(f"Maya {fact}" for fact in facts), "Maya's birthday is March 3"]
    assert [fact for fact in facts if compare(fact, ending, english_encoder()) == "conflict"] == []


@pytest.mark.parametrize(
    "pair",
    [("Maya has a job at the library", "maya quit her job"), ("Maya drives a Volvo", "Maya sold her car")],
)
def test_an_ending_conflicts_with_what_it_ends(pair):
    assert compare(*pair, english_encoder()) == "conflict"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ana reports to Bo", "Bo reports to Ana"),
        ("The freezer is at 5 degrees", "The freezer is at -5 degrees"),
        ("I write C", "I write C++"),
        ("The data is in /srv/Data", "The data is in /srv/data"),
        ("I live in a flat", "I live in a house"),
        ("I prefer tea to coffee", "I prefer coffee to tea"),
        ("I work on Fridays", "I only work on Fridays"),
        ("I like still water", "I like water"),
    ],
)
def test_a_small_difference_in_meaning_is_never_merged(one, other):
    assert compare(one, other, None) != "duplicate"


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("I live in Berlin", True),
        ("The user's car is red", True),
        ("We moved to Bristol", True),
        ("Aku tinggal di Bandung", True),
        ("We deploy on Tuesdays", False),
        ("The offsite is in Porto", False),
    ],
)
def test_what_is_about_the_speaker(text, personal):
    assert is_personal(text) is personal


_WORDS = (
    "I my the is not in to from by moved live was 's , and 5 9:30 May Berlin have a quit stopped be 猫 ? name"
)
_sentences = st.text(max_size=30) | st.lists(st.sampled_from(_WORDS.split()), max_size=8).map(" ".join)


@given(st.lists(_sentences, min_size=6, max_size=6))
def test_any_text_gets_a_verdict_and_none_conflicts_with_itself(texts):
    for one in texts:
        assert compare(one, one, None) != "conflict"
        for other in texts:
            assert compare(one, other, None) in ("conflict", "duplicate", "compatible")
