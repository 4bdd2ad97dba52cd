"""Whether a message sets right something lasting, and in which words."""

from engram.text.sentences import hide_quotations, is_taken_back, pattern
from engram.understanding.classifier import NOTHING, classifier
from engram.understanding.classifier.windows import Context
from engram.understanding.facts.clauses import Clause, clauses

_DOUBTFUL = -3.0
_CLOSE_TO_BEST = 3.0
_DISAGREES = pattern(
    r"^\W*(?:\w+\W+)?(?:no+|nope|nah|actually|wrong|correction|oops|bukan|salah)\b"
    r"|\b(?:i meant|i told you|any ?more)\b|, (?:not|bukan) "
)


def is_correction(text: str, assistant: str | None) -> bool:
    """Whether the user's `text` corrects the assistant's previous message, or their own earlier words."""
    return _best(text, assistant) >= 0


def may_be_correction(text: str, assistant: str | None) -> bool:
    """Also a doubtful "no, ..." or "actually ...", which counts if it contradicts a fact of the user's."""
    return _best(text, assistant) >= (_DOUBTFUL if disagrees(text) else 0)


def disagrees(text: str) -> bool:
    """Whether the words by themselves show disagreement, as "nope" and "I meant" do."""
    return bool(_DISAGREES.search(text))


def correcting_clauses(text: str, assistant: str | None) -> list[str]:
    """The parts of `text` that do the correcting, in order and exactly as written."""
    scores = _scores(text, assistant)
    least = min(0, max(scores.values(), default=0))
    sentences = {clause.sentence for clause, score in scores.items() if score >= least}
    return [
        clause.span.of(text)
        for clause, score in scores.items()
        if clause.sentence in sentences and score >= least - _CLOSE_TO_BEST
    ]


def _best(text: str, assistant: str | None) -> float:
    return max(_scores(text, assistant).values(), default=NOTHING.corrects)


def _scores(text: str, assistant: str | None) -> dict[Clause, float]:
    plain = hide_quotations(text)
    parts = [] if is_taken_back(plain) else clauses(plain)
    scores = classifier().scores(text, [clause.span for clause in parts], Context(assistant or ""))
    return {clause: score.corrects for clause, score in zip(parts, scores, strict=True)}
