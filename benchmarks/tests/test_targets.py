"""The accuracy that the rules and classifiers must keep on held-out data."""

import pytest

from benchmarks import conflicts, extraction
from engram.inference.embed.local import english_encoder
from training.statement_examples import messages


def test_the_held_out_pairs_meet_the_targets():
    judged = conflicts.judge(conflicts.HELD_OUT)
    english = [pair for pair in judged if pair.english]
    right = sum(pair.label == pair.verdict == "conflict" for pair in english)
    assert right / sum(pair.verdict == "conflict" for pair in english) >= 0.85
    assert right / sum(pair.label == "conflict" for pair in english) >= 0.55
    assert not [pair for pair in judged if pair.verdict == "duplicate" != pair.label]


@pytest.mark.parametrize(("has_embedder", "least_recall"), [(True, 0.88), (False, 0.8)])
def test_the_weights_fit_the_rules(has_embedder, least_recall):
    """If this fails after a change to the features, run `python -m training.statements`."""
    judged = [
        extraction.judge(one, english_encoder() if has_embedder else None) for one in messages("held_out")
    ]
    right = sum(one.is_found for one in judged)
    assert right / sum(bool(one.facts) for one in judged) >= 0.93
    assert right / sum(bool(one.message.keys) for one in judged) >= least_recall
