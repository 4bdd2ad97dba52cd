"""Attributes that hold one value and that people word in many ways: home, employer, age, "my X is Y"."""

from collections.abc import Iterator
from dataclasses import dataclass

from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.claims import Claim, Phrase, keys_of
from engram.understanding.conflicts.values import CALENDAR, Word, is_part

_SAID_WITH = [
    (attribute, lexicon.keys(verbs), tuple(prepositions.replace("-", "").split(" ")))
    for attribute, verbs, prepositions in [
        ("home", "live base settle", "in"),
        ("home", "move relocate", "to"),
        ("employer", "work employ", "at for by"),
        ("employer", "join", "-"),
        ("employer", "teach", "at"),
        ("job", "work", "as"),
        ("address", "live", "at"),
        ("birthplace", "born", "in"),
        ("name", "call name", "-"),
        ("name", "go", "by"),
        ("name", "rename", "to"),
        ("manager", "report", "to"),
        ("car", "drive", "-"),
        ("school", "study", "at"),
        ("bank", "bank", "with at"),
        ("commute", "commute", "by"),
    ]
]
WORDED_WITH = {
    name: {name}.union(*(verbs for attribute, verbs, _ in _SAID_WITH if attribute == name))
    for name, _, _ in _SAID_WITH
}
_NAMED = frozenset({"home", "employer", "birthplace", "school", "car"})
"""Their values are names: "in a small flat" and "at night" are something else."""
_NOT_NAMES = lexicon.SETTINGS | lexicon.keys("i town city fear hope peace fun hour living love")
_ROLES = {
    **{
        lexicon.key_of(role): role
        for role in lexicon.listed("home address employer job name manager car bank school")
    },
    **dict.fromkeys(lexicon.keys("wife husband spouse"), "spouse"),
    **dict.fromkeys(lexicon.keys("profession occupation"), "job"),
    "age": "age",
}
_UNITS = lexicon.keys("team department")
_BELONGING = lexicon.keys("be work move switch transfer")
_WHEN = lexicon.keys("last this week month year ago today yesterday")


@dataclass(frozen=True)
class Attribute:
    owner: frozenset[str]
    name: str
    value: tuple[Word, ...]
    setting: frozenset[str]
    """The words that limit it to a time or place."""
    mentioned: frozenset[str]
    """All that its claim names, bar what it left behind."""

    def excludes(self, other: "Attribute") -> bool:
        if (self.owner, self.name, self.setting) != (other.owner, other.name, other.setting):
            return False
        ours, theirs = keys_of(self.value), keys_of(other.value)
        if self.name in ("home", "birthplace") and len({_is_region(self), _is_region(other)}) == 2:
            region, place = (self, other) if _is_region(self) else (other, self)
            # "Lyon, France" names its region, and so can be in another one.
            return place.value[-1].text in lexicon.REGIONS and not keys_of(region.value) <= place.mentioned
        if self.name == "job":
            return not {lexicon.JOBS.get(key, key) for key in ours} & {
                lexicon.JOBS.get(key, key) for key in theirs
            }
        if self.name == "car":
            return not ours & theirs
        if is_part(self.value, other.value):
            return False
        closer = ours <= other.mentioned or theirs <= self.mentioned
        return not (closer or _short_for(self, other) or _short_for(other, self))


def _is_region(place: Attribute) -> bool:
    return all(word.text in lexicon.REGIONS | {"united", "south", "new"} for word in place.value)


def _short_for(short: Attribute, full: Attribute) -> bool:
    """Alex for Alexandra, NYC for New York."""
    text = "".join(word.text for word in short.value)
    initials = "".join(word.text[0] for word in full.value)
    by_initials = len(initials) > 1 and len(text) <= 4 and text.startswith(initials)
    return short.name != "age" and (by_initials or full.value[0].text.startswith(text))


def attributes(claim: Claim) -> Iterator[Attribute]:
    if claim.tense != "present" and claim.verb != "born":
        return
    if any(word.key in lexicon.SEVERAL for word in claim.subject.words[:1]) and "name" in claim.keys:
        return
    for owner, name, phrase, value in _stated(claim):
        if name == "address" and not value[0].text[:1].isdigit():
            continue
        others = [
            word
            for other in claim.phrases
            if other is not phrase and other.preposition
            for word in other.words
        ]
        setting = keys_of(w for w in others if w.key in lexicon.SETTINGS or w.kind == "weekday")
        value = tuple(word for word in value if word.key not in _WHEN and word.kind not in CALENDAR)
        if name in _NAMED:
            value = _name_in(phrase, value)
        if value:
            kept = [p for p in claim.phrases if p.preposition not in ("from", "after", "over")]
            mentioned = keys_of(value).union(*(p.keys for p in kept))
            yield Attribute(owner, name, value, frozenset() if claim.changed else setting, mentioned)


def _name_in(phrase: Phrase, value: tuple[Word, ...]) -> tuple[Word, ...]:
    if capitals := tuple(word for word in value if word.capital and word.kind in (None, "color")):
        return capitals
    common = phrase.determiner or keys_of(value) & _NOT_NAMES or any(word.kind for word in value)
    return () if common or len(value) > 2 else value


def _stated(claim: Claim) -> Iterator[tuple[frozenset[str], str, Phrase, tuple[Word, ...]]]:
    owner = claim.subject.keys - {"we"} or frozenset("i")
    direct = claim.phrase("")
    if "married" in claim.keys and (spouse := claim.phrase("to")):
        yield owner, "spouse", spouse, spouse.words
    for name, verbs, prepositions in _SAID_WITH:
        if claim.verb in verbs and (phrase := claim.phrase(*prepositions)):
            moves_something = name == "home" and direct and not direct.keys <= _WHEN | {"back", "home"}
            if not (claim.verb == "move" and moves_something) and (name != "car" or phrase.determiner == "a"):
                yield owner, name, phrase, tuple(word for word in phrase.words if word.key != "i")
    if (
        (place := claim.phrase("in"))
        and claim.verb in ("live", "rent", "have")
        and direct
        and "home" in direct.keys
    ):
        yield owner, "home", place, place.words
    if direct and (job := direct.keys & {*lexicon.JOBS, "job"}) and (claim.verb == "be" or claim.changed):
        if direct.determiner == "a" and job != {"job"}:
            yield owner, "job", direct, direct.words
        if place := claim.phrase("at"):
            yield owner, "employer", place, place.words
    unit = claim.phrase("on", "in", "to")
    if (
        unit
        and unit.head in _UNITS
        and unit.determiner == "the"
        and claim.personal
        and claim.verb in _BELONGING
    ):
        yield owner, unit.head, unit, unit.words[:-1]
    if claim.verb in ("be", "turn", "age") and direct and claim.personal and (age := _age(direct)):
        yield owner, "age", direct, (age,)
    if claim.verb == "be" and claim.phrases:
        yield from _roles(claim.subject, claim.phrases[0])
        if direct and direct.determiner in ("my", "'s"):
            yield from _roles(direct, claim.subject)


def _age(phrase: Phrase) -> Word | None:
    number = phrase.words[0]
    in_years = number.kind == "number" or number.unit > 30_000_000
    if number.text.isdigit() and in_years and keys_of(phrase.words[1:]) <= {"old"} and not phrase.determiner:
        return Word(number.text, number.text)
    return None


def _roles(role: Phrase, value: Phrase) -> Iterator[tuple[frozenset[str], str, Phrase, tuple[Word, ...]]]:
    """From "Ana's manager is Bo": Ana, manager, Bo."""
    words = [word for word in role.words if word.key not in ("new", "current")]
    name = _ROLES.get(words[-1].key) if words else None
    named = all(word.capital for word in value.words) and not value.determiner
    named = (
        named or name in ("name", "age", "address") or (name in ("job", "car") and value.determiner == "a")
    )
    if name and named and value.preposition == ("in" if name == "home" else ""):
        yield keys_of(words[:-1]) or frozenset("i"), name, value, value.words
