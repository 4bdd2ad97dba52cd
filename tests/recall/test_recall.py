from datetime import UTC, datetime, timedelta

import pytest

from engram.inference.reranker import Reranker
from tests.support.driver import wait_until

FACTS = [
    "My sister Ines is allergic to walnuts.",
    "The garage code is 4471.",
    "I repaired the kayak with epoxy.",
    "Our accountant retires in the autumn.",
    "I practise the trombone on Sundays.",
]


@pytest.fixture(params=["with vectors", "keywords only"])
def either(request, make_world, tmp_path):
    missing = {"embedding": {"model": str(tmp_path / "no-model")}}
    return make_world(**({} if request.param == "with vectors" else missing))


def store(world, facts):
    for text in facts:
        world.remember(text, type="observation")
    world.settle(held=["detect-conflicts"])


def chat(world, session, *said, at=None):
    """Each of `said` is a speaker, or "assistant", and a text. Only episodes are stored."""
    messages = [
        {"role": "assistant", "content": text, "at": at}
        if name == "assistant"
        else {"role": "user", "name": name, "content": text, "at": at}
        for name, text in said
    ]
    world.send("turn", session, messages=messages)
    world.run("capture")


def texts(world, query, **fields):
    return [memory["text"] for memory in world.recall(query, **fields)]


def test_meaning_finds_what_shares_no_word(world):
    store(world, FACTS)
    assert texts(world, "which brass instrument")[0] == FACTS[4]


def test_chinese_japanese_and_korean_are_found_by_keyword(either):
    wanted = {
        "兽医": "我的猫叫年糕，每周三去看兽医",
        "歯医者": "来週の火曜日に歯医者へ行きます",
        "고양이": "우리 고양이는 참치를 좋아해요",
        "猫": "我的猫叫年糕，每周三去看兽医",
        "sepeda": "Sepedaku warnanya hijau",
    }
    store(either, {*wanted.values(), "我每天早上喝咖啡", "毎朝コーヒーを飲みます", "저는 서울에 살아요"})
    assert {query: texts(either, query)[0] for query in wanted} == wanted


def test_awkward_queries_stay_text(either):
    store(either, [*FACTS, "I write C++ at work.", "O'Brien's flag is --dry-run"])
    for query in ['"', "'", "' OR 1=1 --", "a AND NOT b", "text:*", "\\", "%_", "(((", "\x00", " ", "🙂"]:
        assert len(either.recall(query)) < len(FACTS), query
    for query in ['"garage code"', "garage' OR '1'='1", "+garage -code~2", "garage\x00", "garage " * 50_000]:
        assert texts(either, query)[0] == FACTS[1]
    assert texts(either, "c++")[0] == "I write C++ at work."
    assert "dry-run" in texts(either, "o'brien")[0]
    assert texts(either, "garage on 31 February 2024, 0000-00-00, 99 years ago")[0] == FACTS[1]


def test_everything_about_a_name_includes_facts_that_only_have_the_entity(either):
    store(either, [*FACTS, "Project Harbor ships in May.", "The budget is 40,000 euros."])
    memories = either.engine.memories
    (budget,) = memories.get([either.recall("budget")[0]["id"]]).values()
    memories.put([budget.model_copy(update={"entities": ["Harbor"], "context": "Harbor"})], {})
    assert set(texts(either, "everything about Harbor")[:2]) == {"Project Harbor ships in May.", budget.text}


def test_an_answer_is_found_by_the_words_of_its_question(either):
    chat(either, "a", ("Ana", "Where did you go on holiday?"), ("Ben", "Tromsø, for ten days."))
    chat(either, "b", ("Ben", "The printer is out of toner."), ("Ana", "I will order more."))
    assert texts(either, "Where did Ben go on holiday?")[0] == "Tromsø, for ten days."


def test_a_speaker_is_preferred_to_whoever_says_their_name(world):
    chat(world, "a", ("Ana", "Ben, I adopted a parrot."))
    chat(world, "b", ("Ben", "Ana, I adopted a ferret."))
    assert "ferret" in texts(world, "What pet did Ben adopt?")[0]
    assert "parrot" in texts(world, "What pet did Ana adopt?")[0]


def test_a_speaker_is_known_by_a_nickname_and_by_a_near_spelling(world):
    greeting = [("Yusuf", "Hi Dot!"), ("dw_1990", "Morning.")]
    chat(world, "a", *greeting * 3, ("Yusuf", "I adopted a parrot."), ("dw_1990", "Lovely."))
    chat(world, "b", ("Yusuf", "Any news?"), ("dw_1990", "I adopted a ferret."))
    assert "ferret" in texts(world, "What pet did Dot adopt?")[0]
    assert "parrot" in texts(world, "What pet did Yousuf adopt?")[0]


def test_a_name_in_the_memory_is_not_taken_for_a_speakers(world):
    chat(world, "a", ("Maria", "I work at the harbour."))
    chat(world, "b", ("Ben", "Mario works at a bakery."))
    assert "bakery" in texts(world, "Where does Mario work?")[0]


def test_a_second_hop_lifts_what_shares_a_rare_word_with_a_hit(either):
    chat(either, "a", ("Ana", "My dog is called Waffles."))
    chat(either, "b", ("Ana", "Waffles chewed the sofa."))
    chat(either, "c", ("Ana", "Pancakes chewed the sofa."))
    found = texts(either, "What does Ana's dog do?")
    assert found[:2] == ["My dog is called Waffles.", "Waffles chewed the sofa."]


def test_a_named_time_selects_and_ranks(either):
    for days, text in ((1, "We cooked risotto."), (14, "We cooked laksa."), (90, "We cooked goulash.")):
        chat(either, f"s{days}", (None, text), at=(datetime.now(UTC) - timedelta(days)).isoformat())
    assert "laksa" in texts(either, "What did we cook two weeks ago?")[0]
    assert "goulash" in texts(either, "What did we cook three months ago?")[0]
    assert "risotto" in texts(either, "What happened yesterday?")[0]


def test_the_user_comes_before_the_assistant_unless_it_is_asked_about(world):
    advice = "For a tent, I recommend the Fjell 2. That tent is light."
    chat(world, "a", (None, "My tent is a green Vango."), ("assistant", advice))
    assert "Vango" in texts(world, "Which tent do I have?")[0]
    assert texts(world, "Which tent did you recommend?")[0] == advice


def test_an_indirect_question_is_told_its_fact_and_small_talk_nothing(either):
    either.context("s")
    store(either, FACTS)
    for message in ("what should I cook for Ines?", "what should i cook for ines"):
        recalled = either.context("s", message)["recalled"]
        assert [fact for fact in FACTS if fact in recalled] == FACTS[:1]
    for message in ("thanks!", "what is 17 times 3?", "try again", "How do I sort a list in Ruby?", "👍"):
        assert either.context("s", message)["recalled"] == "", message


def test_bookmarks_do_not_crowd_out_the_users_own_fact(world):
    world.context("s")
    items = [{"url": f"https://example.org/{n}", "title": f"Dinner recipe {n}"} for n in range(130)]
    world.send("bookmarks", "s", items=items)
    store(world, ["I only cook vegan meals."])
    assert "vegan" in world.context("s", "Which dinner recipe should I cook?")["recalled"]
    assert world.context("s", "what is 17 times 3?")["recalled"] == ""


def test_the_reranker_widens_the_lead_of_an_answer_over_a_text_on_its_topic(make_world):
    def lead():
        found = world.recall("How many people live in Berlin?", limit=2)
        answer, on_topic = sorted(found, key=lambda memory: "inhabitants" not in memory["text"])
        return answer["score"] - on_topic["score"]

    world = make_world(recall={"rerank": "cross-encoder/ms-marco-MiniLM-L6-v2"})
    store(world, [*FACTS, "Berlin has 3.7 million inhabitants.", "People in Berlin love techno."])
    assert world.engine.models.reranker._model.get(300, wait_for_download=True)
    reranked = lead()
    world.engine.models.reranker = None
    assert reranked > max(0, lead() + 0.2)


def test_a_missing_reranker_shows_in_status_and_recall_goes_on(world, tmp_path):
    world.engine.models.reranker = Reranker(str(tmp_path / "no-model"))
    store(world, FACTS)
    assert texts(world, "garage code and kayak")[0] in FACTS[1:3]
    wait_until(lambda: any("not reranked" in problem for problem in world.status()["problems"]))
