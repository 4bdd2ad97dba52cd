"""Picks a page's key sentences without a model."""

import math
import re
from collections import Counter

from engram.sources.research_sentences import split_sentences
from engram.text.grounding import stems

INSIGHTS = 5

_BOILERPLATE = re.compile(
    r"\b(?:we use cookies|site uses cookies|accept (?:all )?cookies|enable javascript|our newsletter"
    r"|privacy policy|terms of (?:use|service)|all rights reserved|(?:sign|log) (?:in|up) to continue"
    r"|click here|read more|page (?:was )?not found|domain (?:is|may be) for sale"
    r"|verify (?:that )?you are)\b",
    re.I,
)
_REFERS_BACK = re.compile(r"(?:this|that|these|those|it|they|he|she|but|and|so|here|however)\b|这|它", re.I)
_FINISHED = re.compile(r"[.!。！][\"'”’)）」]*$")
_SHORTEST_STEMS = 4
_LONGEST = 400


def key_sentences(title: str, description: str, text: str) -> list[str]:
    """The page's own summary, then the sentences that are most about its subject, in the page's order."""
    found = [part for line in text.split("\n") for part in split_sentences(line.strip().removeprefix("- "))]
    summary = " ".join(description.split())
    candidates = {
        each: stems(each) for each in [summary, *found] if _is_self_contained(each, each is summary)
    }
    frequency = Counter(stem for own in candidates.values() for stem in own)
    subject = stems(title)

    def score(position: int, sentence: str) -> float:
        own = candidates[sentence]
        centrality = sum(math.log(frequency[stem]) + (stem in subject) for stem in own) / math.sqrt(len(own))
        has_figure = bool(re.search(r"\d", sentence))
        weight = (1 + 1 / (position + 2)) * (0.4 if _REFERS_BACK.match(sentence) else 1)
        return math.inf if sentence == summary else (centrality + 0.5 + has_figure) * weight

    chosen: list[str] = []
    for _, sentence in sorted(enumerate(candidates), key=lambda pair: -score(*pair)):
        own = candidates[sentence]
        others = [subject, *(candidates[other] for other in chosen)]
        if len(chosen) < INSIGHTS and all(len(own & other) < 0.75 * len(own) for other in others):
            chosen.append(sentence)
    return [sentence for sentence in candidates if sentence in chosen]


def _is_self_contained(sentence: str, is_summary: bool) -> bool:
    if len(sentence) > _LONGEST or sentence.endswith(("...", "…")) or _BOILERPLATE.search(sentence):
        return False
    return len(stems(sentence)) >= _SHORTEST_STEMS and (is_summary or bool(_FINISHED.search(sentence)))
