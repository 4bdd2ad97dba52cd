"""The accuracy that the rules and classifiers must keep on held-out data."""

import pytest

from benchmarks import conflicts, extraction
from training.classifier.examples import WRITTEN, written


def test_the_held_out_pairs_meet_the_targets():
    judged = conflicts.judge(conflicts.HELD_OUT)
    english = [pair for pair in judged if pair.english]
    right = sum(pair.label == pair.verdict == "conflict" for pair in english)
    assert right / sum(pair.verdict == "conflict" for pair in english) >= 0.85
    assert right / sum(pair.label == "conflict" for pair in english) >= 0.55
    assert not [pair for pair in judged if pair.verdict == "duplicate" != pair.label]


@pytest.mark.parametrize("name", ["statements", "indonesian", "chinese", "spanish"])
def test_the_weights_fit_the_clauses(name):
    """If this fails after a change to how clauses are cut, run `python -m training.classifier`."""
    judged = [extraction.judge(example) for example in written([WRITTEN / "held_out" / f"{name}.txt"])]
    right = sum(one.is_found for one in judged)
    assert right / sum(bool(one.facts) for one in judged) >= 0.9
    assert right / sum(one.is_lasting for one in judged) >= 0.7
