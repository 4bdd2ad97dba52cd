"""Whether two facts conflict, repeat each other or can both be true, decided without a language model.

Similarity cannot tell: "likes tea" and "likes coffee" are as close as "lives in Berlin" and "lives in Lisbon".
So the sentences are aligned, and the question is whether the place where they differ holds one value or many.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from engram.embed.types import Encode
from engram.learn import conflict_words as lexicon
from engram.learn.conflict_attributes import attributes
from engram.learn.conflict_claims import Claim, Phrase, keys_of, read_claims
from engram.learn.conflict_duplicates import plain_form
from engram.learn.conflict_values import CALENDAR, Word

Verdict = Literal["conflict", "duplicate", "compatible"]
LONGEST_CHARS = 400
"""A longer text is no single statement, and only its repeats are looked for."""
_SAME_SORT = 0.45
"""The cosine from which two words are taken for answers to one question."""
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "non-", "dis", "a", "de")
_ENJOYING = lexicon.keys("have eat drink like use order cook work")
_DIETS = {"vegetarian": "meat seafood", "vegan": "meat seafood dairy egg", "pescatarian": "meat"}

_claims = lru_cache(maxsize=20_000)(read_claims)


def compare(a: str, b: str, encode: Encode | None) -> Verdict:
    """`a` is the older fact. In doubt the answer is `compatible`, which changes nothing."""
    if plain_form(a) and plain_form(a) == plain_form(b):
        return "duplicate"
    if max(len(a), len(b)) > LONGEST_CHARS:
        return "compatible"
    clash = any(_clash(old, new, encode) for old in _claims(a) for new in _claims(b))
    return "conflict" if clash else "compatible"


def _clash(old: Claim, new: Claim, encode: Encode | None) -> bool:
    if _rules_out(old, new) or _rules_out(new, old):
        return True
    if old.tense != new.tense and not ("past" not in (old.tense, new.tense) and _dated(old) and _dated(new)):
        return False
    if old.negated or new.negated:
        return old.negated != new.negated and (_denies(old, new) if old.negated else _denies(new, old))
    if old.additive or new.additive or (old.changed and any(word.kind == "year" for word in old.rest)):
        return False
    if any(one.excludes(other) for one in attributes(old) for other in attributes(new)):
        return True
    if old.tense == "past" and not {old.verb, new.verb} <= lexicon.ONCE_IN_A_LIFE:
        return False  # Things can happen twice.
    return (
        _abandons(new, old)
        or _opposed(old, new)
        or _other_value(old, new, encode)
        or _other_object(old, new, encode)
        or _other_holder(old, new)
    )


def _dated(claim: Claim) -> bool:
    return any(word.kind in CALENDAR for word in claim.rest)


def _only_in(claim: Claim, other: Claim) -> list[Word]:
    return [word for word in claim.words if word.key not in other.keys]


def _near(a: Iterable[Word], b: Iterable[Word], encode: Encode | None, least: float = _SAME_SORT) -> bool:
    if encode is None:
        return False
    one, other = encode([" ".join(word.text for word in side) for side in (a, b)])
    return float(one @ other) >= least


def _with_groups(keys: frozenset[str]) -> frozenset[str]:
    return keys | {group for group, members in lexicon.EXAMPLES_OF.items() if members & keys}


def _denies(denial: Claim, claim: Claim) -> bool:
    """All that is denied is asserted. "No coffee after three" denies less than "I drink coffee" asserts."""
    if denial.subject.keys != claim.subject.keys:
        return False
    denied = keys_of(denial.rest) - {"i"}
    if denial.changed:  # When it ended does not limit what ended.
        denied -= keys_of(w for w in denial.rest if w.kind in CALENDAR or w.kind == "duration")
        denied -= lexicon.keys("last week month year ago job")
    asserted = _with_groups(keys_of(claim.rest))
    loosely = denial.verb in ("have", "eat", "drink") and claim.verb in _ENJOYING - {"like"} and denied
    sold = denial.changed and denial.verb == "have" and claim.verb in ("drive", "ride") and denied
    if not (denial.verb == claim.verb or loosely or sold):
        return False
    if denial.verb == "drink" and not denied:
        return not claim.rest or "alcohol" in asserted
    limited = (asserted - denied) & lexicon.SETTINGS and not claim.personal
    return denied <= asserted and not limited and (denial.tense != "past" or denied == asserted)


def _rules_out(state: Claim, claim: Claim) -> bool:
    """Having no pets rules out "my dog", and being vegetarian rules out eating steak."""
    if state.subject.keys != {"i"} or state.tense != "present" or claim.negated or claim.tense != "present":
        return False
    stated = keys_of(state.rest)
    if state.verb == "be" and not state.negated and claim.subject.keys == {"i"}:
        avoided = lexicon.keys(" ".join(_DIETS.get(key, "") for key in stated))
        eaten = (
            claim.phrases[0].keys if claim.phrases and claim.verb in ("eat", "have", "like") else frozenset()
        )
        if avoided & _with_groups(eaten) and not eaten & lexicon.keys("vegan vegetarian fake plant-based"):
            return True
    lacking = stated if state.verb == "have" and state.negated and not state.changed else frozenset()
    if state.verb == "be" and stated == ({"married"} if state.negated else {"single"}):
        lacking = lexicon.keys("spouse")
    owned = claim.subject.words[:1] if claim.subject.determiner == "my" else ()
    return len(lacking) == 1 and lacking <= _with_groups(keys_of(owned))


def _abandons(change: Claim, claim: Claim) -> bool:
    """ "We switched from X to Y" against "we use X"."""
    left, taken = change.phrase("from"), change.phrase("to")
    if not (change.changed and left and taken) or claim.changed or claim.verb in lexicon.MANY_OBJECT_VERBS:
        return False
    about = change.subject.keys | (direct.keys if (direct := change.phrase("")) else frozenset())
    same_subject = claim.subject.keys <= about and claim.verb != "be" or claim.subject.keys == about - {"we"}
    return same_subject and left.keys <= keys_of(claim.rest) and not taken.keys <= claim.keys


def _opposed(old: Claim, new: Claim) -> bool:
    if old.subject.keys != new.subject.keys:
        return False
    if (loser := old.phrase("over", "to", "than")) and (winner := new.phrase("")) and old.verb == "prefer":
        beaten, chosen = new.phrase("over", "to", "than"), old.phrase("")
        swapped = beaten and chosen and beaten.keys & chosen.keys and loser.keys & winner.keys
        if new.verb == "prefer" and swapped and old.keys == new.keys and chosen != winner:
            return True
    ours, theirs = (
        [word for word in side if word.key not in lexicon.keys("turn switch be")]
        for side in (_only_in(old, new), _only_in(new, old))
    )
    if len(ours) != 1 or len(theirs) != 1 or (old.verb == new.verb and old.verb in lexicon.MANY_OBJECT_VERBS):
        return False
    is_setting = {ours[0].key, theirs[0].key} <= lexicon.SETTINGS
    if is_setting and old.verb not in ("be", "prefer"):
        return False
    return _opposites(ours[0], theirs[0])


def _opposites(a: Word, b: Word) -> bool:
    if frozenset({a.key, b.key}) in lexicon.OPPOSITES:
        return True
    shorter, longer = sorted((a.text, b.text), key=len)
    stem, _, last = shorter.rpartition("-")
    negations = {f"{stem}{'-' if stem else ''}{prefix}{last}" for prefix in _NEGATING_PREFIXES}
    return len(last) > 3 and longer in negations


def _other_value(old: Claim, new: Claim, encode: Encode | None) -> bool:
    """The same thing is given another number, time or known alternative."""
    ours, theirs = _values(old), _values(new)
    differing = {
        kind
        for kind in ours.keys() & theirs.keys()
        if not any(
            all(any(word.agrees_with(other) for other in larger) for word in smaller)
            for smaller, larger in ((ours[kind], theirs[kind]), (theirs[kind], ours[kind]))
        )
    }
    if not differing or {old.verb, new.verb} & lexicon.MANY_OBJECT_VERBS - {"drink", "eat"}:
        return False
    if any(word.kind in differing for word in old.subject.words + new.subject.words) and old.verb == new.verb:
        return False  # The value says which one is meant: room 4, room 5.
    if not _one_value(differing, old, new):
        return False
    if any(len(ours[kind]) > 1 and not keys_of(ours[kind]) & keys_of(theirs[kind]) for kind in differing):
        return False  # "10 users pay 5" and "50 users pay 20" are rows of one table.
    return _same_topic(old, new, encode)


def _values(claim: Claim) -> dict[str, list[Word]]:
    values: dict[str, list[Word]] = {}
    left = claim.phrase("from") if claim.changed else None
    for word in claim.words:
        if word.kind and not (left and word in left.words):
            values.setdefault(word.kind, []).append(word)
    return values


def _one_value(kinds: set[str], old: Claim, new: Claim) -> bool:
    event = {old.verb, new.verb} & {"be", "born"} or old.changed or new.changed
    by_people = old.personal and new.personal or "we" in old.subject.keys & new.subject.keys
    if kinds <= CALENDAR:
        if by_people and not event:
            return not kinds & {"weekday", "month", "ordinal"} or old.verb in lexicon.keys("start fly leave")
        return kinds != {"weekday", "clock"} or bool(event)
    if len(kinds) > 1:
        return False
    indefinite = any(p.determiner == "a" and p.words[0].kind for p in old.phrases[:1] + new.phrases[:1])
    if old.verb == "have" and indefinite and "handset" not in kinds:
        return False
    return not (
        by_people
        and kinds & {"programming language", "color", "forge", "database", "cloud"}
        and not event
        and old.personal
    )


def _same_topic(old: Claim, new: Claim, encode: Encode | None) -> bool:
    """Whether what is left beside the values is the same, or a rewording of it."""
    reworded = old.verb != new.verb
    ours, theirs = (
        [word for word in side if not word.kind and word.key not in lexicon.LIGHT_WORDS]
        for side in (_only_in(old, new), _only_in(new, old))
    )
    extra_kinds = _values(old).keys() ^ _values(new).keys()
    if not reworded and extra_kinds & {"weekday", "system", "year"} and not (_dated(old) and _dated(new)):
        return False
    if not ours and not theirs:
        return old.subject.keys == new.subject.keys or bool(old.keys & new.keys - lexicon.LIGHT_WORDS)
    shared = old.keys & new.keys - lexicon.LIGHT_WORDS
    marks = lexicon.SETTINGS | lexicon.PEOPLE
    if not shared or any(
        word.key in marks or (word.capital and word.text.isalpha() and _is_name(word, old, new))
        for word in ours + theirs
    ):
        return False
    if not reworded:
        return False
    if not ours or not theirs:
        return len(ours + theirs) <= 2
    return len(ours + theirs) <= 4 and "be" in (old.verb, new.verb) and _near(ours, theirs, encode, 0.3)


def _is_name(word: Word, *claims: Claim) -> bool:
    """A capital at the start of a sentence says little, unless the word is the whole subject."""
    return not any(len(claim.subject.words) > 1 and claim.subject.words[0] is word for claim in claims)


def _other_object(old: Claim, new: Claim, encode: Encode | None) -> bool:
    """The sentences are alike but for one phrase after the verb."""
    if (
        old.subject.keys != new.subject.keys
        or not old.verb
        or old.verb in lexicon.MANY_OBJECT_VERBS - {"attend"}
    ):
        return False
    if old.verb != new.verb and not {old.verb, new.verb} <= lexicon.LIGHT_WORDS:
        return False
    ours = [phrase for phrase in old.phrases if not any(phrase.keys == p.keys for p in new.phrases)]
    theirs = [phrase for phrase in new.phrases if not any(phrase.keys == p.keys for p in old.phrases)]
    if len(ours) != 1 or len(theirs) != 1:
        return False
    one, other = ours[0], theirs[0]
    a = [word for word in one.words if word.key not in other.keys]
    b = [word for word in other.words if word.key not in one.keys]
    if not a or not b or any(word.kind in CALENDAR or word.amount is not None for word in a + b):
        return False
    if old.phrases[0] is not one and not (
        old.phrases[0].preposition == "" and old.verb in lexicon.ONE_PLACE_VERBS
    ):
        return False
    if one.preposition != other.preposition and not (new.changed and other.preposition == "to"):
        if not {one.preposition, other.preposition} <= {"on", "in", "at"}:
            return False
    if (a[-1].text in lexicon.REGIONS) != (b[-1].text in lexicon.REGIONS):
        return False
    return _holds_one(old, one, a, b, encode)


def _named(words: list[Word]) -> bool:
    return any(word.capital or not word.text.isalpha() for word in words)


def _holds_one(claim: Claim, phrase: Phrase, a: list[Word], b: list[Word], encode: Encode | None) -> bool:
    names = _named(a) and _named(b)
    subject = claim.subject
    if claim.verb == "be":
        if subject.keys & lexicon.UNIQUE_MARKS:
            return True
        if not subject.words or claim.personal and not names or subject.words[-1].key in lexicon.SEVERAL:
            return False
        if claim.personal and not subject.keys & lexicon.UNIQUE_ROLES:
            return phrase.preposition == "from"
        if phrase.preposition not in ("", "in", "at", "on"):
            return False
        return names or (
            not _named(a + b) and _near(a, b, encode, 0.3 if subject.keys & lexicon.UNIQUE_ROLES else 0.55)
        )
    if claim.verb == "prefer":
        return len(claim.phrases) > 1 and names or _near(a, b, encode)
    if claim.verb == "use":
        purpose = claim.phrase("as", "for", "to")
        return purpose is not None and purpose is not phrase and (names or _near(a, b, encode))
    if claim.personal:
        institution = lexicon.keys("school primary academy college university high elementary")
        if claim.verb in ("go", "attend"):
            return names and bool(phrase.keys & institution)
        return claim.verb in lexicon.keys("major engage") or (
            claim.verb in lexicon.ONE_PLACE_VERBS
            and phrase is not claim.phrases[0]
            and claim.verb in ("keep", "store")
        )
    if claim.verb in lexicon.ONE_OBJECT_VERBS | lexicon.ONE_PLACE_VERBS and phrase.preposition:
        return names or (not _named(a + b) and _near(a, b, encode, 0.3))
    return False


def _other_holder(old: Claim, new: Claim) -> bool:
    """One post, two holders: "Ana is the team lead", "the team lead is Bo"."""
    posts = [_post(old), _post(new)]
    if posts[0] is None or posts[1] is None:
        return False
    (post, holder), (other_post, other_holder) = posts[0], posts[1]
    return post == other_post and not holder & other_holder


def _post(claim: Claim) -> tuple[frozenset[str], frozenset[str]] | None:
    direct = claim.phrase("")
    if not direct or not claim.subject.words:
        return None
    ignored = lexicon.keys("new current")
    if all(word.capital for word in claim.subject.words) and not claim.subject.determiner:
        post = keys_of(claim.rest) - ignored
        if claim.verb in lexicon.keys("lead head manage chair") and not direct.keys & lexicon.SEVERAL:
            return post | {claim.verb}, claim.subject.keys
        unique = post & (lexicon.UNIQUE_ROLES | lexicon.UNIQUE_MARKS) or direct.determiner == "the"
        if (
            claim.verb == "be"
            and direct.determiner not in ("", "a")
            and unique
            and not direct.words[-1].key in lexicon.SEVERAL
        ):
            return post, claim.subject.keys
    if claim.verb == "be" and len(claim.phrases) == 1 and all(word.capital for word in direct.words):
        if claim.subject.keys & (lexicon.UNIQUE_ROLES | lexicon.UNIQUE_MARKS):
            return claim.subject.keys - ignored, direct.keys
    return None
