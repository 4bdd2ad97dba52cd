from datetime import UTC, datetime, timedelta

import pytest

from engram.domain.slots import covers, family
from engram.understanding.facts import rules
from engram.understanding.types import Line

NOW = datetime(2026, 3, 9, tzinfo=UTC)
INTRODUCTION = "Call me Sam. Answer in English, keep it short and casual, and ask before sending emails."


def profile(*lines):
    lines = [one if isinstance(one, Line) else Line("user", one, NOW) for one in lines]
    return [fact for fact in rules.extract(lines, UTC).facts if fact.slot]


def current(world):
    facts = world.facts(type="profile")
    assert world.get("/v1/conflicts")["results"] == []
    return {fact["text"] for fact in facts if fact["status"] == "active"}


@pytest.mark.parametrize(
    ("said", "words"),
    [
        (INTRODUCTION, "Sam English short emails"),
        ("im tom, short answers pls, english, ask first before u send stuff", "tom english short send"),
        ("Call me Sam, English, brief, ask first", "Sam English brief first"),
        ("Sam. Dutch. Keep replies tight. Get a yes from me before you pay.", "Sam Dutch tight pay"),
        ("Call me Lee and answer in Thai with lots of detail. Ask first.", "Lee Thai detail first"),
        ("Name: Sam\nLanguage: Dutch\nStyle: brief\nAsk before: paying", "Sam Dutch brief paying"),
        (
            "Hi there, Tomasz here! I'd like us to chat in Polish, I prefer answers that get straight to the "
            "point, and don't do anything irreversible without my OK.",
            "Tomasz Polish point irreversible",
        ),
        (
            "I'm Sebastian. I prefer detailed answers in German. Before you send, pay or delete, ask me.",
            "Sebastian German detailed delete",
        ),
        (
            "Halo, namaku Kibi. Pakai bahasa Indonesia ya, jawab singkat aja, dan tanya dulu sebelum hapus.",
            "Kibi Indonesia singkat hapus",
        ),
        (
            "panggil gue Rio aja, ngomong santai aja, bahasa indo, kalau mau kirim apa-apa tanya dulu",
            "Rio indo santai kirim",
        ),
        (
            "Perkenalkan, saya Siti. Tolong jawab dalam bahasa Indonesia yang formal. "
            "Harap bertanya terlebih dahulu sebelum melakukan tindakan apa pun.",
            "Siti Indonesia formal tindakan",
        ),
    ],
)
def test_a_first_meeting_fills_all_four_slots(said, words):
    facts = profile(said)
    for slot, word in zip(("name", "language", "style", "ask_first"), words.split(), strict=True):
        assert any(family(fact.slot) == slot and word in fact.text for fact in facts), slot


WORDINGS = {
    "name": "call me sam|I go by Kit|I'm Mark|hi, this is Dana|Sam is what people call me|panggil aku Kibi"
    "|I'd prefer to be addressed as Captain|kenalin, aku kibi|nama saya Budi Santoso|panggil Kibi aja",
    "language": "English please|Can you always answer in Dutch?|Speak Indonesian to me|bahasa Indonesia aja"
    "|German is my preferred language|I want all replies in Spanish"
    "|balas pakai bahasa Inggris mulai sekarang",
    "style": "be brief|Don't write long answers|Make your replies as short as possible|no emoji"
    "|Don't be so wordy|I like it when you explain things in detail"
    "|Go into detail when you answer|jawab singkat aja|jawabannya jangan panjang-panjang|jangan bertele-tele",
    "ask_first": "Get my approval before deploying|Never send emails unless I approve|Just do it, don't ask"
    "|I want to be asked before you change files|jangan hapus apa pun tanpa izin|izin dulu kalau mau ubah",
}


@pytest.mark.parametrize(
    ("slot", "said"), [(slot, said) for slot, some in WORDINGS.items() for said in some.split("|")]
)
def test_a_single_preference(slot, said):
    assert [family(fact.slot) for fact in profile(said)] == [slot]


@pytest.mark.parametrize(
    "said",
    [
        *("call me tomorrow", "call me a taxi", "Hi, I'm Brazilian", "hi, this is urgent", "aku capek"),
        *("my name is on the list", "my name is not Sam", "namaku bukan Kibi", "Her name is Ines"),
        *("panggil aku nanti", "name: my-service", 'He said "call me Al, and be brief"', "shorter"),
        *("Summarise the report. Keep it short.", "answer in English this time", "I prefer Italian"),
        *("I like long walks", "ask Maria before you book", "tell me before Friday", "ugh, don't ask"),
        *("can you speak Dutch?", "could you elaborate?", "please elaborate"),
    ],
)
def test_what_only_sounds_like_a_preference(said):
    assert profile(said) == []


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Just Sam is fine", ["Name: Sam"]),
        ("I'm Oluwaseun, but Seun is fine", ["I'm Oluwaseun", "Name: Seun"]),
        ("use my nickname, Bo", ["Name: Bo"]),
        ("Don't call me Robert, it's Rob", ["Name: Rob"]),
        ("Elizabeth, but Liz for short", ["Name: Liz"]),
        ("Kibi aja manggilnya", ["Name: Kibi"]),
        ("Call me Sam, English", ["Call me Sam", "Language: English"]),
        ("Just Postgres is fine", []),
        ("use my nickname, please", []),
    ],
)
def test_an_indirect_or_bare_preference_is_stored_plainly(said, kept):
    assert [fact.text for fact in profile(said)] == kept


def test_an_introduction_takes_in_no_biography_or_request():
    said = "Call me Sam. I like long walks and I teach Spanish. Give me a short poem about rain."
    assert [fact.text for fact in profile(said)] == ["Call me Sam"]


@pytest.mark.parametrize(
    ("asked", "answer", "kept"),
    [
        ("Nice to meet you! What should I call you?", "Kibi", ["Name: Kibi"]),
        ("Mau pakai bahasa apa?", "indonesia", ["Language: indonesia"]),
        ("What should I call you?", "Oh, just Sam please", ["Name: Sam"]),
        ("What should I call you?", "Sam. Keep things brief.", ["Name: Sam", "Keep things brief"]),
        ("How are you? What's your name?", "Good thanks, I'm tariq", ["Name: tariq"]),
        (
            "Mau dipanggil apa? Gaya jawabannya? Pakai bahasa apa?",
            "1. Kibi 2. singkat 3. indonesia",
            ["Name: Kibi", "Answer style: singkat", "Language: indonesia"],
        ),
        ("Where do you live? What should I call you?", "Tromsø", []),
        ("Welcome, Theodora!", "Just Theo is fine", ["Name: Theo"]),
        ("Redis or Postgres?", "Just Postgres is fine", []),
        ("Shall I invite Sam and Ines?", "Just Sam is fine", []),
        ("What should I call you?", "whatever", []),
        ("Who wrote Emma?", "Austen", []),
    ],
)
def test_a_terse_answer_is_labelled_by_its_question(asked, answer, kept):
    assert [fact.text for fact in profile(Line("assistant", asked, NOW), answer)] == kept


@pytest.mark.parametrize(("session", "separator"), [("second", ". "), ("second", "|"), ("first", ". ")])
def test_a_repeated_introduction_replaces_the_first(world, session, separator):
    again = ["Panggil aku Kibi", "pakai bahasa Indonesia", "jawab yang rinci", "tanya dulu sebelum hapus"]
    world.talk("first", INTRODUCTION)
    world.talk(session, *separator.join(again).split("|"))
    assert current(world) == set(again)


def test_a_later_preference_replaces_only_what_it_contradicts(world):
    world.talk("first", INTRODUCTION)
    for later, gone in [
        ("no emoji", set()),
        ("I prefer detailed answers", {"keep it short"}),
        ("be formal from now on", {"keep it casual"}),
        ("call me Al, and no markdown", {"Call me Sam"}),
        ("ask before sharing or deleting files", set()),
        ("no need to ask before sending", {"ask before sending emails"}),
        (
            "only ask before payments",
            {"no need to ask before sending", "ask before sharing or deleting files"},
        ),
    ]:
        before = current(world)
        world.talk(later, later)
        after = current(world)
        assert before - after == gone
        assert after - before


def test_a_rule_on_several_actions_outlives_a_change_to_one():
    both, one = profile("ask before sending or deleting anything", "no need to ask before sending")
    assert not covers(one.slot, both.slot)


@pytest.mark.parametrize(
    "second", [Line("user", "be thorough", NOW + timedelta(hours=2)), Line("user", "be thorough", NOW, "Ben")]
)
def test_an_introduction_is_one_persons_at_one_sitting(second):
    assert [fact.slot for fact in profile("call me Al", second)] == ["name", "style/length"]
