"""The clauses that announce a change, and the words by which they name what changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from engram.text.languages import by_language, expand, phrase
from engram.text.sentences import Span, hide_quotations, is_taken_back, pattern
from engram.understanding.changes.statements import person_in
from engram.understanding.facts.clauses import Clause, clauses

Kind = Literal["off", "moved", "done", "left", "stopped", "replaced"]
"""In the order in which they are tried. `replaced` names only the new value: "I moved to Lisbon"."""

_PARTS = {
    "who": r"(?P<who>(?:\S+ ){0,3}?)",
    "thing": r"(?P<thing>\S+(?: \S+){0,7}?)",
    "old": r"(?P<old>\S+(?: \S+){0,4}?)",
    "new": r"(?P<new>\S+(?: \S+){0,9}?)",
}
_CUE = phrase(r"\b<changes.cues>\b")
_UNREAL = phrase(r"\b<changes.unreal>\b")
_UNSURE = phrase(r"\b<changes.unsure>\b")
_SPEAKER = phrase(r"<corrections.first_person>\b")
_IT = phrase(r"(?:<changes.it>)?")
_SOMEBODY = phrase(r"<changes.somebody>\b")
_KEPT_WHOLE = phrase(r"\b<changes.kept_whole>\b")
_NO_THING = phrase(r"\b<changes.not_in_a_name>\b")
_ASIDE = phrase(r"^(?:<changes.opening> )+|(?: <changes.closing>)+$| <changes.reason>\b.*|[^\w)]+$")
_LONGEST_CLAUSE = 160
_TYPED_CHARS = 1_000
"""A longer message is mostly a paste, whose "is cancelled" is not the writer's."""


@dataclass(frozen=True)
class Change:
    kind: Kind
    span: Span
    words: str
    """The clause, without asides."""
    who: str = ""
    """Who stopped, left or finished."""
    thing: str = ""
    old: str = ""
    new: str = ""
    before: str = ""
    """The clause before it, which "it" may point at."""
    before_start: int = 0

    @property
    def points_back(self) -> bool:
        return self.kind != "replaced" and not self.old and bool(_IT.fullmatch(self.thing))


@cache
def _forms() -> list[tuple[Kind, re.Pattern[str]]]:
    return [
        (kind, pattern(expand(re.sub(r"(?<!\?P)<(\w+)>", lambda name: _PARTS[name[1]], form), [code])))
        for kind in get_args(Kind)
        for code, entry in by_language(f"changes.{kind}").items()
        for form in (re.sub(r"\n *", "", written) for written in entry)
    ]


def changes_in(text: str) -> list[list[Change]]:
    """For each clause that announces a change, the ways to read it, likeliest first."""
    if len(text) > _TYPED_CHARS or not _CUE.search(text):
        return []
    plain = hide_quotations(text)
    joined = _KEPT_WHOLE.sub(lambda match: match[0].replace(" ", "_"), plain)
    parts = [] if is_taken_back(plain) else clauses(joined)
    return [
        readings
        for before, clause in zip([None, *parts], parts, strict=False)
        if _is_stated(clause, plain) and (readings := list(_readings(clause, before, plain)))
    ]


def _is_stated(clause: Clause, text: str) -> bool:
    """ "If it rains, the hike is off" is not, and neither is "the hike is off unless it clears up"."""
    is_short = clause.span.end - clause.span.start <= _LONGEST_CLAUSE
    is_sure = not (_UNSURE.search(clause.span.of(text)) or _UNREAL.search(clause.sentence.of(text)))
    return is_short and is_sure and clause.mood != "question"


def _readings(clause: Clause, before: Clause | None, text: str) -> Iterator[Change]:
    words = _ASIDE.sub("", _ASIDE.sub("", " ".join(clause.span.of(text).split())))
    for kind, form in _forms():
        if match := form.fullmatch(words):
            parts = {name: (value or "").strip() for name, value in match.groupdict().items()}
            thing = parts.get("thing", "")
            if not (_NO_THING.search(f"{parts.get('who', '')} {thing}") or _SPEAKER.match(thing)):
                span = before.span if before else Span(clause.span.start, clause.span.start)
                if "who" in parts:
                    if (who := _who(parts["who"], span.of(text))) is None:
                        continue
                    parts["who"] = who
                yield Change(kind, clause.span, words, before=span.of(text), before_start=span.start, **parts)


def _who(said: str, before: str) -> str | None:
    """In "Maya moved, not in Leeds anymore" it is still Maya. None for a "she" who could be anybody."""
    if _SOMEBODY.match(said):
        return person_in(before) or None
    return said or person_in(before)
