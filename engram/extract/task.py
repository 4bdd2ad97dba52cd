"""The request in a message that is worth calling the current task."""

import textwrap
from collections.abc import Sequence

from engram.extract.classifier import tokens
from engram.extract.clauses import ASKS_TO_REMEMBER, STANDING, Clause
from engram.extract.sentences import Span, pattern
from engram.extract.wishes import Wish

_MAX_CHARS = 200
_MIN_WORDS = 4
_WORK = pattern(
    r"(?:can|could|would|will) (?:you|u|we)\b|how (?:do|can|should|would) (?:i|we)\b"
    r"|what(?:'s the best way| should (?:i|we))|why (?:is|does|do|are|did|won't|isn't|doesn't) (?:my|our"
    r"|the|this)\b|(?:bisa|boleh) (?:tolong|bantu)|(?:gimana|bagaimana) cara"
)
_UNDER_WAY = pattern(
    r"(?:i'm|i am|we're|we are) (?:currently |now |still )?(?:working on|trying to|debugging)"
    r"|(?:i|we) need to\b"
)
_IDLE = pattern(
    r"\b(?:joke|try (?:it |that )?again|go (?:on|ahead)|never ?mind|say that again|repeat that|you there"
    r"|hear me|about yourself|let's (?:see|go|do it|call it)|(?:make|do) (?:it|that)\b)"
)


def requested_task(message: str, clauses: Sequence[Clause], wishes: Sequence[Wish]) -> str | None:
    """The first request for work, to the end of its sentence. Chat, trivia and standing rules are none."""
    for clause in clauses:
        words = clause.span.of(message).replace("’", "'")
        if not (clause.mood == "command" or _WORK.match(words) or _UNDER_WAY.match(words)):
            continue
        if (
            STANDING.search(clause.lead + words)
            or _IDLE.search(words)
            or ASKS_TO_REMEMBER.search(clause.lead)
        ):
            continue
        span = Span(clause.span.start, clause.sentence.end)
        # A name that is later replaced must not live on in the task.
        if any(span.overlaps(wish.span) for wish in wishes):
            span = clause.span
        if len(tokens(span.of(message))) >= _MIN_WORDS and not any(
            span.overlaps(wish.span) for wish in wishes
        ):
            return textwrap.shorten(span.of(message).rstrip(".:"), _MAX_CHARS, placeholder="…")
    return None
