"""Two claims fill one slot differently. They conflict if the slot holds one value at a time."""

from collections.abc import Sequence

from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.categories import same_category
from engram.understanding.conflicts.claims import Claim, Phrase, keys_of
from engram.understanding.conflicts.values import CALENDAR, Word, is_part

_PEOPLE_HAVE_SEVERAL = frozenset({"programming language", "color", "forge", "database", "cloud"})
_CONVENTIONS = frozenset({"units", "scale", "distance unit", "indentation", "casing"})
_PLACING = frozenset({"", "in", "at", "on", "to", "with", "near"})
_UNIQUE = lexicon.UNIQUE_MARKS | lexicon.UNIQUE_ROLES
_SCHOOLS = lexicon.keys("school primary academy college university high elementary nursery")


def named(words: Sequence[Word]) -> bool:
    return any(word.capital or not word.text.replace("-", "").isalpha() for word in words)


def two_numbered_things(old: Claim, new: Claim) -> bool:
    """Whether the claims are about two numbered things: "db1 is on port 80", "db2 is on port 81"."""
    return all(
        any(char.isdigit() for word in one.subject.words if word.key not in other.keys for char in word.text)
        and bool(keys_of(one.rest) - other.keys - lexicon.LIGHT_WORDS)
        for one, other in ((old, new), (new, old))
    )


def differing_kinds(old: Claim, new: Claim) -> set[str]:
    """The kinds of value on which the two claims disagree."""
    ours, theirs = old.values, new.values
    return {
        kind
        for kind in ours.keys() & theirs.keys()
        if not (_within(ours[kind], theirs[kind]) or _within(theirs[kind], ours[kind]))
    }


def other_value(old: Claim, new: Claim) -> bool:
    """Whether the same thing is given another number, time or known alternative."""
    ours, theirs = old.values, new.values
    differing = differing_kinds(old, new)
    if not differing or not _one_value(differing, old, new):
        return False
    if all(any(word.kind in differing for word in claim.subject.words) for claim in (old, new)):
        return False  # The value says which one is meant: room 4, room 5.
    if any(len(ours[kind]) > 1 and not keys_of(ours[kind]) & keys_of(theirs[kind]) for kind in differing):
        return False  # "10 seats cost 5" and "50 seats cost 20" are rows of one table.
    return _same_topic(old, new)


def _within(some: list[Word], others: list[Word]) -> bool:
    return all(any(word.agrees_with(other) for other in others) for word in some)


def _one_value(kinds: set[str], old: Claim, new: Claim) -> bool:
    verbs = {old.verb, new.verb}
    counted = all(word.amount is not None for kind in kinds for word in old.values[kind])
    if verbs == {"want"} and kinds <= _CONVENTIONS:
        return True
    if verbs & lexicon.MANY_OBJECT_VERBS and not (counted and (old.personal or "up" in old.keys)):
        return False
    if verbs == {"have"} and old.personal and old.phrases[0].determiner == "a":
        return kinds == {"handset"}
    is_state = bool(verbs & {"be", "born"}) or old.changed or new.changed
    by_people = all(claim.personal or "we" in claim.subject.keys for claim in (old, new))
    if kinds <= CALENDAR:
        if is_state:
            return True
        if by_people and kinds != {"clock"}:  # A habit can fall on several days.
            return "weekday" not in kinds and verbs <= lexicon.ONCE_IN_A_LIFE | lexicon.keys(
                "start end leave"
            )
        return kinds != {"weekday", "clock"}
    if kinds == {"system"} and verbs & {"work", "run"} and old.phrase("on") and new.phrase("on"):
        return bool(old.subject.keys & lexicon.keys("server production home laptop cluster"))
    kinds = kinds - {"number"} if "handset" in kinds else kinds
    return len(kinds) == 1 and (
        is_state or not (old.personal and new.personal and kinds & _PEOPLE_HAVE_SEVERAL)
    )


def _content(words: Sequence[Word], claim: Claim) -> list[Word]:
    """Without values, light words, and the name of a value's kind: "editor" adds nothing to "Vim"."""
    kinds = lexicon.keys(" ".join(claim.values).replace("handset", "phone"))
    return [word for word in words if not word.kind and word.key not in lexicon.LIGHT_WORDS | kinds]


def _same_topic(old: Claim, new: Claim) -> bool:
    """Whether what is left beside the values is the same, but for a few more words on one side."""
    limited_by = (old.values.keys() ^ new.values.keys()) & {"weekday", "system", "year"}
    if limited_by and not (old.dated and new.dated) and not new.changed:
        return False
    ours, theirs = _content(old.lacking_in(new), old), _content(new.lacking_in(old), new)
    shared = bool((old.keys & new.keys) - lexicon.LIGHT_WORDS)
    same_subject = old.subject.keys == new.subject.keys
    if not ours and not theirs:
        return shared or same_subject or (old.about_self and new.about_self)
    if any(_tells_apart(word, old, new) for word in ours + theirs):
        return False
    if old.verb == new.verb and (same_subject or old.subject.keys & new.subject.keys or old.verb == "be"):
        return False  # Built alike, so the word that differs is what tells them apart.
    return shared and not (ours and theirs) and len(ours + theirs) <= 3


def _tells_apart(word: Word, old: Claim, new: Claim) -> bool:
    if word.key == "start" and "be" in (old.verb, new.verb) and "end" not in old.keys | new.keys:
        return False  # A meeting is when it starts.
    opens = any(len(claim.subject.words) > 1 and claim.subject.words[0] is word for claim in (old, new))
    return word.key in lexicon.SETTINGS | lexicon.PEOPLE or (word.capital and not opens)


def other_object(old: Claim, new: Claim) -> bool:
    """The sentences are alike but for one phrase after the verb."""
    ours, theirs = _own_phrases(old, new), _own_phrases(new, old)
    if not (ours and theirs and old.verb) or (old.subject.keys, old.verb) != (new.subject.keys, new.verb):
        return False
    if len(ours + theirs) > 2 and not (
        old.verb == "be"
        and old.subject.head in _UNIQUE
        and len(ours + theirs) == 3
        and not keys_of(old.rest + new.rest) & lexicon.SETTINGS
    ):
        return False
    one, other = ours[0], theirs[0]
    a = [word for word in one.words if word.key not in new.keys]
    b = [word for word in other.words if word.key not in old.keys]
    if any(word.kind in CALENDAR or word.amount is not None for word in a + b) or may_nest(a, b):
        return False
    prepositions = {one.preposition, other.preposition}
    alike = len(prepositions) == 1 or prepositions <= {"in", "at", "on", "by", "near"}
    return alike and _holds_one(old, one, a, b)


def may_nest(a: Sequence[Word], b: Sequence[Word]) -> bool:
    """Whether one may include the other, as a region includes a city."""
    shorter, longer = sorted((a[0].text, b[0].text), key=len)
    in_region = (a[-1].text in lexicon.REGIONS) != (b[-1].text in lexicon.REGIONS)
    return in_region or is_part(a, b) or (longer.startswith(shorter) and shorter.isalpha())


def _own_phrases(claim: Claim, other: Claim) -> list[Phrase]:
    left = claim.phrase("from") if claim.changed else None
    return [p for p in claim.phrases if p is not left and not p.keys <= other.keys | lexicon.LIGHT_WORDS]


def _holds_one(claim: Claim, phrase: Phrase, a: list[Word], b: list[Word]) -> bool:
    names = named(a) and named(b)
    first = claim.phrases[0]
    if claim.verb == "be":
        return phrase is first and _is_one(claim, phrase, a, b)
    if {a[0].text, b[0].text} <= lexicon.LANGUAGES and "answer" in claim.keys:
        return True
    if claim.verb == "prefer":
        chosen = phrase is first or phrase.preposition in ("by", "via")
        return chosen and (_of_one_category(a, b) or (len(claim.phrases) > 1 and names))
    if claim.verb == "use":
        purpose = claim.phrase("as", "for", "to")
        return phrase is first and purpose not in (None, phrase) and (names or _of_one_category(a, b))
    if claim.personal:
        if claim.verb in ("go", "attend"):
            return names and bool(phrase.keys & _SCHOOLS)
        kept = claim.verb in ("keep", "store") and phrase is not first and phrase.preposition == "in"
        return kept or claim.verb in lexicon.keys("major engage")
    placed = phrase is first or (not first.preposition and phrase is claim.phrases[1])
    if (
        not placed
        or claim.verb in lexicon.MANY_OBJECT_VERBS | {"have", "work"}
        or phrase.preposition in ("for", "by", "via")
    ):
        return False
    if phrase.determiner in ("every", "each") or keys_of(a + b) <= lexicon.SETTINGS:
        return False
    if names and phrase.preposition:
        return True
    if claim.verb == "run" or claim.verb not in lexicon.ONE_OBJECT_VERBS | lexicon.ONE_PLACE_VERBS:
        return False
    return names or phrase.preposition in ("in", "at")


def _is_one(claim: Claim, phrase: Phrase, a: list[Word], b: list[Word]) -> bool:
    """Whether Y in "X is Y" excludes other values, as a place or a name does, and "small" does not."""
    subject = claim.subject
    head = subject.head
    names = named(a) and named(b)
    if subject.keys & lexicon.SEVERAL and not subject.keys & lexicon.UNIQUE_MARKS and head not in _UNIQUE:
        return False
    if subject.words[0].kind or (head == "name" and subject.keys & lexicon.SEVERAL - {"project"}):
        return False  # "One of my favourites", "my sister's name".
    if subject.keys & lexicon.UNIQUE_MARKS - {"best"}:
        return True
    if claim.personal and head not in lexicon.UNIQUE_ROLES | lexicon.keys("dog cat"):
        on_a_plan = phrase.preposition == "on" and phrase.keys & lexicon.keys("plan tier")
        return bool(on_a_plan) or (names and phrase.preposition == "from")
    if phrase.preposition not in _PLACING or (not names and a[0].kind != b[0].kind):
        return False
    if named(a) != named(b):
        return False
    return names or _of_one_category(a, b)


def _of_one_category(a: Sequence[Word], b: Sequence[Word]) -> bool:
    return same_category(a[-1].text, b[-1].text)


def other_holder(old: Claim, new: Claim) -> bool:
    """Whether one role is given two holders: "Ana is the team lead", "the team lead is Bo"."""
    one, other = _post(old), _post(new)
    return bool(one and other and one[0] == other[0] and not one[1] & other[1])


def _post(claim: Claim) -> tuple[frozenset[str], frozenset[str]] | None:
    direct, subject = claim.phrase(""), claim.subject
    if not direct or not subject.words:
        return None
    ignored = lexicon.keys("new current")
    if all(word.capital for word in subject.words) and not subject.determiner:
        post = keys_of(claim.rest) - ignored
        if claim.verb in lexicon.LEADING_VERBS and (direct.determiner or claim.verb not in ("run", "own")):
            return (post | {claim.verb}, subject.keys) if direct.determiner != "a" else None
        unique = (post & _UNIQUE or direct.determiner == "the") and direct.words[
            -1
        ].key not in lexicon.SEVERAL
        if claim.verb == "be" and direct.determiner not in ("", "a") and unique:
            return post, subject.keys
    is_name = all(word.capital for word in direct.words) and not direct.determiner
    if claim.verb == "be" and len(claim.phrases) == 1 and is_name and subject.head in _UNIQUE - {"name"}:
        return subject.keys - ignored, direct.keys
    return None
