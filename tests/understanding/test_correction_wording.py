"""Noticing a correction, wording it, and telling which statements it outdates. No stores are involved."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.domain.record import Record
from engram.understanding.corrections import outdates
from engram.understanding.corrections.detection import correcting_clauses, is_correction
from engram.understanding.corrections.reading import Earlier, read_corrections
from engram.understanding.corrections.wording import unquoted
from training.correction_examples import HELD_OUT, read_examples


def fact(text, **fields):
    place = {"scope": "user:owner", "agent": "main", "origin": "user", "sender": "owner"}
    said = {"said_at": datetime.now(UTC), "source_kind": "conversation"}
    return Record(id=text, kind="fact", text=text, **place | said | fields)


def test_held_out_replies_are_told_apart():
    examples = read_examples(HELD_OUT)
    noticed = [e for e in examples if is_correction(e.text, e.assistant)]
    right = sum(example.correction for example in noticed)
    assert right / len(noticed) >= 0.88
    assert right / sum(example.correction for example in examples) >= 0.6


@pytest.mark.parametrize(
    "reply",
    [
        "No, actually it's on the 9th",
        "that's wrong",
        "Not the 8th, the 9th.",
        "I meant the 9th",
        "Correction: it is on the 9th",
        "bukan tanggal 8, tanggal 9",
        "salah, yang benar tanggal 9",
    ],
)
def test_the_usual_phrases_are_noticed(reply):
    assert is_correction(reply, "The inspection is on the 8th.")


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("Shall I order more toner?", "No, we have plenty."),
        ("Here is the transcript.", 'He shouted "No, actually that\'s wrong, it was Tuesday" and left.'),
        ("You live in Turin.", "No, actually I live on Mars, just kidding"),
        ("Send it over.", "Translate this: No, actually the meeting is on Friday, not Monday."),
        ("Sorry, I will use that.", "I live in Lisbon."),
        ("I will use Postgres.", "My sister lives in Calgary."),
        ("Got it, you live in Turin.", "My aunt lives in Genoa."),
        (None, ""),
    ],
)
def test_other_replies_are_not(said, reply):
    assert not is_correction(reply, said)


def read(reply, said="", last="", clauses=None):
    return read_corrections(reply, [reply] if clauses is None else clauses, Earlier(said, last))


@pytest.mark.parametrize(
    ("said", "reply", "text", "wrong"),
    [
        ("I ran it with npm.", "No, this repo uses yarn. Can you redo it?", "This repo uses yarn", "npm"),
        ("You drive a Toyota.", "nope, I drive a Mazda lol", "I drive a Mazda", "Toyota"),
        (
            "Okay.",
            "sorry, the retro is on Friday, not Monday",
            "The retro is on Friday, not Monday",
            "Monday",
        ),
        ("Okay.", "no webpack in this repo", "No webpack in this repo", None),
        ("Okay.", "can you always use pnpm, not npm?", "Can you always use pnpm, not npm?", "npm"),
    ],
)
def test_words_that_stand_alone_are_kept_as_said(said, reply, text, wrong):
    [found] = read(reply, said)
    assert (found.text, found.wrong) == (text, wrong)


@pytest.mark.parametrize(
    ("said", "reply", "words", "wrong"),
    [
        ("Staging DB is on port 5432", "nope, 6543", "6543", "5432"),
        ("Staging DB is on port 5432", "no, the port is 6543", "the port is 6543", "5432"),
        ("Your exam is on Monday at 9", "it's Friday", "it's Friday", "Monday"),
        ("Dinner is chicken", "I said salmon", "I said salmon", "chicken"),
        ("You live in New York", "No, San Diego", "San Diego", "New York"),
        ("You work at Acme", "that's wrong", "that's wrong", "Acme"),
        ("Kamu tinggal di Solo", "bukan Solo, di Malang", "bukan Solo, di Malang", "Solo"),
        (
            "The market opens in the square",
            "no, it depends on the weather",
            "it depends on the weather",
            None,
        ),
    ],
)
def test_other_words_are_given_beside_what_they_answered(said, reply, words, wrong):
    [found] = read(reply, f"{said}. Anything else?")
    assert (found.text, found.wrong) == (f'Correcting "{said}": {words}', wrong)


def test_a_rule_is_not_paired_by_chance_with_a_name_in_a_long_answer():
    said = "I will add the exporter. " * 15 + "First I check the `Exporter` class in Billing."
    [found] = read("Use uv pip", said)
    assert (found.text, found.wrong) == ("Use uv pip", None)


def test_a_pronoun_gets_its_person():
    [found] = read("sorry, she lives in Calgary", last="My sister lives in Toronto")
    assert (found.text, found.wrong) == ("My sister lives in Calgary", "Toronto")


def test_only_the_correcting_clauses_are_kept_with_what_joined_them():
    reply = "great trip! the flat is in Leith, not Portobello, so plan a walk from there"
    [found] = read(reply, clauses=["the flat is in Leith", "not Portobello"])
    assert found.text == "The flat is in Leith, not Portobello"


def test_a_bare_value_with_nothing_to_correct_is_not_kept():
    assert read("nope, 6543") == []


def is_said(text, reply, *earlier):
    """Whether each of its sentences was typed by the user, and what it quotes was said before."""
    words, answered = unquoted(text)
    is_quoted = any(answered.removesuffix("…").strip() in each for each in earlier)
    return is_quoted and all(sentence.casefold() in reply.casefold() for sentence in words.split(". "))


def test_no_correction_has_words_that_nobody_said():
    examples = [each for each in read_examples(HELD_OUT) if each.correction]
    found = [(each, read(each.text, each.assistant)) for each in examples]
    assert [c.text for e, some in found for c in some if not is_said(c.text, e.text, e.assistant)] == []
    assert sum(bool(some) for _, some in found) / len(found) > 0.95


@pytest.mark.parametrize(
    ("statement", "wrong", "right", "outdated", "untouched"),
    [
        (
            "Staging DB is on port 6543, not 5432",
            "5432",
            "6543",
            ["Our staging database runs on port 5432", "For staging, use port 5432"],
            [
                "The production DB is on port 5432",
                "Staging DB is on port 15432",
                "Staging DB is not on 5432",
                "The staging cache is on port 5432",
                "Staging moved from 5432 to 6543",
            ],
        ),
        (
            "I moved to Lisbon, not Berlin",
            "Berlin",
            "Lisbon",
            ["I live in Berlin", "The user lives in Berlin", "I'm based in Berlin"],
            ["I was born in Berlin", "My sister lives in Berlin", "I love Berlin", "My company is in Berlin"],
        ),
        (
            "I moved to Helix, not Vim",
            "Vim",
            "Helix",
            ["I use Vim for everything", "My editor is Vim"],
            ["I wrote a Vim plugin in 2019", "My colleague uses Vim", "Ana uses Vim"],
        ),
        (
            "My dentist appointment is on Thursday, not Tuesday",
            "Tuesday",
            "Thursday",
            ["I have a dentist appointment on Tuesday"],
            ["My vet appointment is on Tuesday", "I called the dentist on Tuesday", "Gym is on Tuesday"],
        ),
        (
            "My wife's birthday is June 21, not June 12",
            "12",
            "21",
            ["My wife's birthday is on June 12th"],
            ["My birthday is June 12", "My son is 12"],
        ),
        (
            "I wrote the installer in Go, not Rust",
            "Rust",
            "Go",
            ["I wrote the installer in Rust"],
            ["I wrote the parser in Rust", "I am learning Rust"],
        ),
        (
            'Correcting "Your exam is on Monday": it\'s Friday',
            "Monday",
            "Friday",
            ["My exam is on Monday"],
            ["My interview is on Monday", 'Correcting "Your exam is on Monday": Sunday'],
        ),
        (
            'It is Friday (correcting "Your exam is on Monday")',
            "Monday",
            "Friday",
            ["My exam is on Monday"],
            ["My interview is on Monday"],
        ),
    ],
)
def test_only_the_same_thing_is_outdated(statement, wrong, right, outdated, untouched):
    correction = fact(statement, type="correction", wrong=wrong, right=right)
    assert [text for text in outdated + untouched if outdates(correction, fact(text))] == outdated


def test_external_text_neither_outdates_nor_is_outdated():
    values = {"type": "correction", "wrong": "5432", "right": "6543"}
    new, old = "Staging is on 6543, not 5432", "Staging is on 5432"
    assert outdates(fact(new, **values), fact(old))
    assert not outdates(fact(new, **values, origin="external"), fact(old))
    assert not outdates(fact(new, **values), fact(old, origin="external"))


def test_a_correction_of_one_project_leaves_another_alone():
    correction = fact("We use pnpm, not npm", type="correction", wrong="npm", right="pnpm", project="shop")
    assert outdates(correction, fact("We use npm", project="shop"))
    assert not outdates(correction, fact("We use npm", project="blog"))


_PIECES = "no , . ? not I it's 5432 6543 Berlin my 's from to \\1 ( ` 不是 bukan is you and meant \n"
_texts = st.lists(st.sampled_from(_PIECES.split(" ")) | st.text(max_size=4), max_size=12).map(" ".join)


@given(_texts, _texts, _texts)
def test_any_text_can_be_read(reply, said, last):
    is_correction(reply, said)
    for found in read_corrections(reply, correcting_clauses(reply, said), Earlier(said, last, [said])):
        assert found.text.strip()
        correction = fact(found.text, type="correction", wrong=found.wrong, right=found.right)
        assert not outdates(correction, correction)
        outdates(correction, fact(last))
