"""Two claims fill one slot differently. They conflict if the slot holds one value at a time."""

from collections.abc import Sequence

from engram.embed.types import Encode
from engram.learn import conflict_words as lexicon
from engram.learn.conflict_claims import Claim, Phrase, keys_of
from engram.learn.conflict_values import CALENDAR, Word

_RELATED, _SAME_SORT, _ALIKE = 0.3, 0.45, 0.55
"""Cosines between words: of one field, answers to one question, points on one scale."""
_PEOPLE_HAVE_SEVERAL = frozenset({"programming language", "color", "forge", "database", "cloud"})
_PLACING = frozenset({"", "in", "at", "on", "to"})
_UNIQUE = lexicon.UNIQUE_MARKS | lexicon.UNIQUE_ROLES
_SCHOOLS = lexicon.keys("school primary academy college university high elementary nursery")


def _near(a: Sequence[Word], b: Sequence[Word], encode: Encode | None, least: float) -> bool:
    if encode is None:
        return False
    one, other = encode([" ".join(word.text for word in side) for side in (a, b)])
    return float(one @ other) >= least


def _named(words: Sequence[Word]) -> bool:
    return any(word.capital or not word.text.replace("-", "").isalpha() for word in words)


def other_value(old: Claim, new: Claim, encode: Encode | None) -> bool:
    """The same thing is given another number, time or known alternative."""
    ours, theirs = old.values, new.values
    differing = {
        kind
        for kind in ours.keys() & theirs.keys()
        if not (_within(ours[kind], theirs[kind]) or _within(theirs[kind], ours[kind]))
    }
    if not differing or not _one_value(differing, old, new):
        return False
    if all(any(word.kind in differing for word in claim.subject.words) for claim in (old, new)):
        return False  # The value says which one is meant: room 4, room 5.
    if any(len(ours[kind]) > 1 and not keys_of(ours[kind]) & keys_of(theirs[kind]) for kind in differing):
        return False  # "10 seats cost 5" and "50 seats cost 20" are rows of one table.
    return _same_topic(old, new, encode)


def _within(some: list[Word], others: list[Word]) -> bool:
    return all(any(word.agrees_with(other) for other in others) for word in some)


def _one_value(kinds: set[str], old: Claim, new: Claim) -> bool:
    verbs = {old.verb, new.verb}
    counted = all(word.amount is not None for kind in kinds for word in old.values[kind])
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
    return len(kinds) == 1 and (
        is_state or not (old.personal and new.personal and kinds & _PEOPLE_HAVE_SEVERAL)
    )


def _content(words: Sequence[Word], claim: Claim) -> list[Word]:
    """Without values, light words, and the name of a value's kind: "editor" adds nothing to "Vim"."""
    kinds = lexicon.keys(" ".join(claim.values))
    return [word for word in words if not word.kind and word.key not in lexicon.LIGHT_WORDS | kinds]


def _same_topic(old: Claim, new: Claim, encode: Encode | None) -> bool:
    """Whether what is left beside the values is the same, or a rewording of it."""
    reworded = old.verb != new.verb
    ours, theirs = _content(old.lacking_in(new), old), _content(new.lacking_in(old), new)
    limited_by = (old.values.keys() ^ new.values.keys()) & {"weekday", "system", "year"}
    if limited_by and not (old.dated and new.dated) and not new.changed:
        return False
    shared = (old.keys & new.keys) - lexicon.LIGHT_WORDS
    if not ours and not theirs:
        return (
            bool(shared)
            or all(claim.subject.keys == {"i"} or claim.mine for claim in (old, new))
            or old.subject.keys == new.subject.keys
        )
    if not shared or not reworded or any(_tells_apart(word, old, new) for word in ours + theirs):
        return False
    if not ours or not theirs:
        return len(ours + theirs) <= 2
    restructured = "be" in (old.verb, new.verb) or old.subject.keys != new.subject.keys
    return restructured and len(ours + theirs) <= 4 and _near(ours, theirs, encode, _RELATED)


def _tells_apart(word: Word, old: Claim, new: Claim) -> bool:
    if word.key == "start" and "be" in (old.verb, new.verb) and "end" not in old.keys | new.keys:
        return False  # A meeting is when it starts.
    opens = any(len(claim.subject.words) > 1 and claim.subject.words[0] is word for claim in (old, new))
    return word.key in lexicon.SETTINGS | lexicon.PEOPLE or (word.capital and not opens)


def other_object(old: Claim, new: Claim, encode: Encode | None) -> bool:
    """The sentences are alike but for one phrase after the verb."""
    ours, theirs = _own_phrases(old, new), _own_phrases(new, old)
    if len(ours) != 1 or len(theirs) != 1 or not (old.verb and new.verb):
        return False
    one, other = ours[0], theirs[0]
    a = [word for word in one.words if word.key not in new.keys]
    b = [word for word in other.words if word.key not in old.keys]
    if not a or not b or any(word.kind in CALENDAR or word.amount is not None for word in a + b):
        return False
    if (a[-1].text in lexicon.REGIONS) != (b[-1].text in lexicon.REGIONS):
        return False
    if old.subject.keys == new.subject.keys and old.verb == new.verb:
        alike = one.preposition == other.preposition or {one.preposition, other.preposition} <= _PLACING - {
            ""
        }
        return alike and _holds_one(old, one, a, b, encode)
    return _named(a) and _named(b) and _one_slot_reworded(old, new, one, other)


def _own_phrases(claim: Claim, other: Claim) -> list[Phrase]:
    left = claim.phrase("from") if claim.changed else None
    return [p for p in claim.phrases if p is not left and not p.keys <= other.keys | lexicon.LIGHT_WORDS]


def _one_slot_reworded(old: Claim, new: Claim, one: Phrase, other: Phrase) -> bool:
    """As in "the site is hosted on X" and "we moved the site to Y"."""
    ours, theirs = old.keys - one.keys - lexicon.LIGHT_WORDS, new.keys - other.keys - lexicon.LIGHT_WORDS
    if not ours or ours != theirs or old.personal and new.personal and not ours & _UNIQUE:
        return False
    prepositions = {one.preposition, other.preposition}
    if not prepositions <= _PLACING or "have" in (old.verb, new.verb) or "work" in (old.verb, new.verb):
        return False
    return "" not in prepositions or bool(ours & _UNIQUE) or new.changed


def _holds_one(claim: Claim, phrase: Phrase, a: list[Word], b: list[Word], encode: Encode | None) -> bool:
    names = _named(a) and _named(b)
    first = claim.phrases[0]
    if claim.verb == "be":
        return phrase is first and _is_one(claim, phrase, a, b, encode)
    if {a[0].text, b[0].text} <= lexicon.LANGUAGES and "answer" in claim.keys:
        return True
    if claim.verb == "prefer":
        chosen = phrase is first or phrase.preposition in ("by", "via")
        return chosen and ((len(claim.phrases) > 1 and names) or _near(a, b, encode, _SAME_SORT))
    if claim.verb == "use":
        purpose = claim.phrase("as", "for", "to")
        return (
            phrase is first and purpose not in (None, phrase) and (names or _near(a, b, encode, _SAME_SORT))
        )
    if claim.personal:
        if claim.verb in ("go", "attend"):
            return names and bool(phrase.keys & _SCHOOLS)
        kept = claim.verb in ("keep", "store") and phrase is not first and phrase.preposition == "in"
        return kept or claim.verb in lexicon.keys("major engage")
    placed = phrase is first or (not first.preposition and phrase is claim.phrases[1])
    single = claim.verb in lexicon.ONE_OBJECT_VERBS | lexicon.ONE_PLACE_VERBS
    if (
        not (single and placed)
        or phrase.determiner in ("every", "each")
        or phrase.preposition in ("for", "with")
    ):
        return False
    if claim.verb == "run" and (not phrase.preposition or phrase.keys & lexicon.SETTINGS):
        return False
    return names or (bool(phrase.preposition) and not _named(a + b) and _near(a, b, encode, _RELATED))


def _is_one(claim: Claim, phrase: Phrase, a: list[Word], b: list[Word], encode: Encode | None) -> bool:
    """For "X is Y". A thing can be small and sunny, but is in one place and has one name."""
    subject = claim.subject
    head = subject.words[-1].key
    names = _named(a) and _named(b)
    if subject.keys & lexicon.SEVERAL and not subject.keys & lexicon.UNIQUE_MARKS and head not in _UNIQUE:
        return False
    if subject.words[0].kind or (head == "name" and subject.keys & lexicon.SEVERAL - {"project"}):
        return False  # "One of my favourites", "my sister's name".
    if subject.keys & lexicon.UNIQUE_MARKS - {"best"}:
        return True
    if claim.personal and head not in lexicon.UNIQUE_ROLES:
        on_a_plan = phrase.preposition == "on" and phrase.keys & lexicon.keys("plan tier")
        return bool(on_a_plan) or (names and phrase.preposition == "from")
    if phrase.preposition not in _PLACING or _named(a) != _named(b) or a[0].kind != b[0].kind and not names:
        return False
    is_thing = head in lexicon.PEOPLE | lexicon.keys("car phone laptop home gym school")
    return names or _near(a, b, encode, _RELATED if head in lexicon.UNIQUE_ROLES and not is_thing else _ALIKE)


def other_holder(old: Claim, new: Claim) -> bool:
    """One post, two holders: "Ana is the team lead", "the team lead is Bo"."""
    one, other = _post(old), _post(new)
    return bool(one and other and one[0] == other[0] and not one[1] & other[1])


def _post(claim: Claim) -> tuple[frozenset[str], frozenset[str]] | None:
    direct, subject = claim.phrase(""), claim.subject
    if not direct or not subject.words:
        return None
    ignored = lexicon.keys("new current")
    if all(word.capital for word in subject.words) and not subject.determiner:
        post = keys_of(claim.rest) - ignored
        if claim.verb in lexicon.LEADING_VERBS and (direct.determiner == "the" or claim.verb != "have"):
            return (post | {claim.verb}, subject.keys) if direct.determiner != "a" else None
        unique = (post & _UNIQUE or direct.determiner == "the") and direct.words[
            -1
        ].key not in lexicon.SEVERAL
        if claim.verb == "be" and direct.determiner not in ("", "a") and unique:
            return post, subject.keys
    named = all(word.capital for word in direct.words) and not direct.determiner
    if (
        claim.verb == "be"
        and len(claim.phrases) == 1
        and named
        and subject.words[-1].key in _UNIQUE - {"name"}
    ):
        return subject.keys - ignored, direct.keys
    return None
