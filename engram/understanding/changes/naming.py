"""Whether some words name the thing that a statement is about: "the Lisbon trip" and "I fly to Lisbon"."""

from dataclasses import dataclass
from functools import lru_cache

from engram.text.dates import plain
from engram.text.languages import by_language, phrase, word_set
from engram.text.terms import terms

TIME = phrase(
    r"\b(?:<dates.named_ranges>|<dates.named_days>|<dates.weekdays>s?|<changes.times>"
    r"|\d\d?<dates.ordinal>? (?:of )?<dates.months>|<dates.months> \d\d?<dates.ordinal>?|<dates.months>)\b"
)
CLOCK = phrase(r"(?<![\w:.])<changes.clock>(?![\w:])")
_LIGHT = frozenset(terms(" ".join(word_set("changes.light"))))


def _by_term(key: str) -> dict[str, str]:
    """For the term of each word in a table of groups, the name of its group."""
    tables = by_language(key).values()
    return {term: name for table in tables for name, words in table.items() for term in terms(words)}


_SAME = _by_term("changes.same")
_SORTS = _by_term("changes.sorts")


@dataclass(frozen=True)
class Name:
    own: frozenset[str]
    """The words that tell it from others: "dentist", "Acme"."""
    sorts: frozenset[str]
    """What sort of thing it is, which can be said in many words or left unsaid: a trip, a job."""

    def __bool__(self) -> bool:
        return bool(self.own or self.sorts)

    def __or__(self, other: "Name") -> "Name":
        return Name(self.own | other.own, self.sorts | other.sorts)

    def is_in(self, other: "Name") -> bool:
        if not self.own:
            return bool(self.sorts) and self.sorts <= other.sorts
        # The flight to Lisbon is not the meeting in Lisbon.
        return self.own <= other.own and not (self.sorts and other.sorts and not self.sorts & other.sorts)


@lru_cache(maxsize=2_000)
def name_of(words: str) -> Name:
    """Times are left out, since they are what changes."""
    found = {_SAME.get(term, term) for term in terms(CLOCK.sub(" ", TIME.sub(" ", plain(words))))}
    own = frozenset(found - _LIGHT - _SORTS.keys())
    return Name(own, frozenset(_SORTS[term] for term in found if term in _SORTS))


def times_in(words: str) -> set[str]:
    """The days and hours, as terms."""
    lowered = plain(words)
    return set(terms(" ".join([*TIME.findall(lowered), *CLOCK.findall(lowered)])))
