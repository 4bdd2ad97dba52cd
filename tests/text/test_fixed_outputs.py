"""Stored data and fitted weights depend on these outputs. A change here needs a migration or a new fit."""

import pytest

from engram.runtime.tombstones import wording
from engram.storage.lance import digest
from engram.text import grounding
from engram.text.terms import terms
from engram.understanding import linear
from engram.understanding.conflicts.tokens import tokenize
from engram.understanding.facts.profile_entries import slot_of

TEXTS = (
    "I don't know: she bought 2 C++ books for the café_bar, v1.2!",
    "Rumahku di Bandung, y él vive en la montaña",
    "ＡＢＣ 東京に住む हिन्दी",
)
SENTENCES = "Dr. Lee uses v1.2, e.g. at work. Really?! Yes…\n- 好。再见"


def cut_by(tokeniser):
    return [" ".join(tokeniser(text)) for text in TEXTS]


def test_terms_of_the_keyword_index():
    assert cut_by(terms) == [
        "know buy 2 c++ book cafe bar v1 2",
        "rumah bandung y el vive en la montana",
        "abc 東 京 住 東京 京に に住 住む हिन्दी",
    ]


def test_words_and_sentences_behind_tombstone_hashes():
    assert cut_by(wording.words) == [
        "i don t know she bought 2 c++ books for the café bar v1 2",
        "rumahku di bandung y él vive en la montaña",
        "abc 東 京 に 住 む हिन्दी",
    ]
    assert wording.sentences(SENTENCES) == [
        "Dr. Lee uses v1.2, e.g. at work.",
        "Really?!",
        "Yes…",
        "好。",
        "再见",
    ]


def test_words_behind_the_slots_of_a_models_facts():
    assert cut_by(grounding.words) == [
        "i don t know she bought 2 c books for the café bar v 1 2",
        "rumahku di bandung y él vive en la montaña",
        "abc 東京 京に に住 住む ह न द",
    ]


@pytest.mark.parametrize(
    ("rule", "slot"),
    [
        ("always ask me before deleting files", "ask_first/d5bf578e/69a3d83b"),
        ("tanya dulu sebelum hapus file", "ask_first/c9fb382d/69a3d83b"),
        ("ask me before you send or pay anything", "ask_first/038ba556"),
    ],
)
def test_slots_of_rules_on_asking_first(rule, slot):
    assert slot_of(rule) == slot


def test_tokens_that_the_conflict_weights_were_fitted_to():
    assert cut_by(lambda text: [token.text for token in tokenize(text)])[:2] == [
        "i do not know : she bought 2 c++ books for the café_bar , v1.2",
        "rumahku di bandung , y él vive en la montaña",
    ]


def test_sentences_that_the_recall_weights_were_fitted_to():
    assert digest._SENTENCE.findall(SENTENCES) == [
        *("Dr.", " Lee uses v1.", "2, e.", "g.", " at work.", " Really?!", " Yes…", "- 好。", "再见")
    ]


def test_words_that_the_conflict_weights_were_fitted_to():
    assert cut_by(linear.tokens) == [
        "i dont know : she bought 0 c books for the café_bar v1 0 !",
        "rumahku di bandung y él vive en la montaña",
        "ａｂｃ 東 京 に 住 む ह न द",
    ]
