"""Thresholds from conversations that the classifier was not fitted to, at their real rates."""

from collections.abc import Sequence

import numpy as np

from engram.understanding.classifier import NOTHING, Classifier, Score
from training.classifier.examples import real
from training.real_messages import Conversation

_FALSE_RATES = Score(lasting=0.004, corrects=0.002)
"""The share of messages with nothing to keep that may pass. Positives are too few to go by."""
_LOWEST = -1.5
"""Where no negative comes close, the quantile lies in the noise."""


def thresholds(classifier: Classifier, conversations: Sequence[Conversation]) -> Score:
    negatives = [example for talk in conversations for example in real(talk) if not example.marks]
    best = [
        np.max([NOTHING, *classifier.scores(each.text, each.labelled_clauses()[0], each.context)], axis=0)
        for each in negatives
    ]
    by_output = zip(np.transpose(best), _FALSE_RATES, strict=True)
    return Score(
        *(max(_LOWEST, round(float(np.quantile(scores, 1 - rate)), 2)) for scores, rate in by_output)
    )
