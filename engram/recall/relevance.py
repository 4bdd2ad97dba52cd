"""Whether a candidate is close enough to a message to go into the prompt unasked.

The ranking cannot tell: something is always first. This compares an absolute closeness with a bar.
"""

import numpy as np
from numpy.typing import NDArray

from engram.recall.question import Question
from engram.recall.signals import Evidence, Scores
from engram.storage.lance.candidates import Candidates

_FACT_BAR, _EPISODE_BAR, _EXTERNAL_BAR = 0.27, 0.38, 0.68
"""Facts are few and chosen. Among thousands of messages or bookmarks, one is always close by chance."""
_IMPERSONAL = 0.18
"""Added to the first two when a message is about nobody that the memory knows."""
_VAGUE = 0.1
_ON_TOPIC = 0.1
"""Taken off the episodes' bar once one of them has cleared it."""
_WORDS, _NAME = 0.25, 0.25
_CROWD, _ABOVE_CROWD = 20, 0.1
_EPISODE_ABOVE_CROWD, _HIGHEST_EPISODE_BAR = 0.2, 0.55


def relevant(question: Question, found: Candidates, evidence: Evidence) -> NDArray[np.bool_]:
    if question.is_manners:
        return np.zeros(len(found), dtype=bool)
    signals = evidence.signals
    external = np.array([row.origin == "external" for row in found.digests])
    episode = np.array([row.thread is not None for row in found.digests]) & ~external
    fact = ~episode & ~external
    named = np.maximum(signals.speaker, (signals.entity > 0) | (evidence.holds_name & fact)) * ~external
    if question.is_vague:
        closeness = np.nan_to_num(evidence.cosines) - _VAGUE + (_NAME + _VAGUE) * 2 * named
    else:
        shared = evidence.own_share * np.sqrt(np.minimum(evidence.own_rarity, 1))
        closeness = signals.meaning + _WORDS * shared + _NAME * named + signals.reply / 2
    raised = 0.0 if question.subject or question.speakers else _IMPERSONAL
    bars = np.where(external, _EXTERNAL_BAR, _EPISODE_BAR + raised)
    bars[fact] = np.clip(_crowd(signals.meaning[fact]) + _ABOVE_CROWD, _FACT_BAR, _EPISODE_BAR) + raised
    crowd = _crowd(np.nan_to_num(evidence.cosines[episode]))
    first_bar = np.clip(crowd + _EPISODE_ABOVE_CROWD, _EPISODE_BAR, _HIGHEST_EPISODE_BAR) + raised
    bars[episode] = bars[episode] - _ON_TOPIC if (closeness[episode] >= first_bar).any() else first_bar
    return np.asarray(closeness >= bars)


def _crowd(meanings: Scores) -> float:
    """The more memories are somewhat close, the less that says, so the bars rise with this."""
    return float(np.sort(meanings)[-_CROWD]) if len(meanings) >= _CROWD else 0.0
