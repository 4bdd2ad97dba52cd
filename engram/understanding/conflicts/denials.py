"""Finds claims that contradict by a negation, an opposite, or a state that excludes the other."""

from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.claims import Claim, keys_of
from engram.understanding.conflicts.values import CALENDAR, Word

_NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "non-", "dis", "a", "de")
_CONSUMING = lexicon.keys("have eat drink use order take")
_HAVING = lexicon.keys("drive ride own support offer include")
_BY_AGE = lexicon.listed("older younger elder eldest oldest youngest little big twin")
_NOT_EATEN = {"vegetarian": "meat seafood", "vegan": "meat seafood dairy egg", "pescatarian": "meat"}
_WHEN_IT_ENDED = lexicon.keys("last week month year ago job")


def _with_groups(keys: frozenset[str]) -> frozenset[str]:
    return keys | {group for group, members in lexicon.EXAMPLES_OF.items() if members & keys}


def denies(denial: Claim, claim: Claim) -> bool:
    """Whether one claim asserts all that the other negates.

    "No coffee after three" does not contradict "I drink coffee".
    """
    denied = keys_of(denial.rest) - lexicon.keys("i anyone anything")
    if not denial.rest and denial.verb in ("do", "be", "have", "will", "can", "want", "like", "use"):
        return False  # "No, I did not" answers something that is not here.
    if "allergi" in denied:
        denied -= lexicon.keys("food known")
    if "anyon" in denial.keys and not claim.phrase("with"):
        return False
    if denial.changed:
        denied -= _WHEN_IT_ENDED | keys_of(w for w in denial.rest if w.kind in CALENDAR | {"duration"})
        if denial.verb == "have" and not denied:  # Who quits a job, or just quits, still has a dog.
            return claim.verb == "have" and "job" in denial.keys & claim.keys
    asserted = _with_groups(keys_of(claim.rest))
    if (asserted - denied) & lexicon.SETTINGS and not claim.personal:
        return False
    if denial.subject.keys != claim.subject.keys:
        # Another voice: "the API needs no key", "a key is needed for the API".
        content = denial.keys - {"be", "we"}
        return denial.verb == claim.verb and not claim.personal and _in_other_voice(content, denial, claim)
    if denial.verb == "drink" and not denied:
        return claim.verb == "drink" and (not claim.rest or "alcohol" in asserted)
    consumed = denial.verb in ("eat", "drink") and claim.verb in _CONSUMING
    owned = denial.verb == "have" and (claim.verb in _HAVING or "allergi" in asserted)
    left = denial.verb == "have" and denial.changed and claim.verb == "work"
    if denial.verb != claim.verb and not (denied and (consumed or owned or left)):
        return False
    return denied <= asserted and (denial.tense != "past" or denied == asserted)


def _in_other_voice(content: frozenset[str], denial: Claim, claim: Claim) -> bool:
    return content == claim.keys - {"be", "we"} and (denial.phrase("") is None) != (claim.phrase("") is None)


def rules_out(state: Claim, claim: Claim) -> bool:
    """Having no pets rules out "my dog", and being vegetarian rules out eating steak."""
    if state.subject.keys != {"i"} or claim.negated or {state.tense, claim.tense} != {"present"}:
        return False
    stated = keys_of(state.rest)
    if state.verb == "be" and not state.negated:
        avoided = lexicon.keys(" ".join(_NOT_EATEN.get(key, "") for key in stated))
        eats = claim.subject.keys == {"i"} and claim.verb in ("eat", "have", "like", "order")
        if (eats or claim.subject.keys == lexicon.keys("favorite meal")) and (eaten := claim.phrase("")):
            imitation = eaten.keys & lexicon.keys("vegan vegetarian fake plant-based")
            kept_alive = claim.verb == "have" and "number" in claim.values
            if avoided & _with_groups(eaten.keys) and not imitation and not kept_alive:
                return True
    lacking = stated if state.verb == "have" and state.negated and not state.changed else frozenset()
    if state.verb == "be" and stated == {"married" if state.negated else "single"}:
        lacking = lexicon.keys("spouse")
    named = [word for word in claim.subject.words if word.text not in _BY_AGE]
    owned = named[:1] if claim.subject.determiner == "my" else []
    return len(lacking) == 1 and lacking <= _with_groups(keys_of(owned))


def opposed(old: Claim, new: Claim) -> bool:
    if old.subject.keys != new.subject.keys:
        return False
    if old.verb == new.verb == "prefer" and old.keys == new.keys:
        first, second = old.phrase(""), new.phrase("")
        return bool(first and second and first.keys != second.keys and old.phrase("over", "to", "than"))
    ours, theirs = (
        [word for word in side if word.key not in ("be", "do", "have") or "rent" in old.keys | new.keys]
        for side in (old.lacking_in(new), new.lacking_in(old))
    )
    if len(ours) != 1 or len(theirs) != 1:
        return False
    if old.verb == new.verb and old.verb in lexicon.MANY_OBJECT_VERBS | {"have"}:
        # One can like hot and cold drinks, but not want answers both short and long.
        return old.verb in ("like", "want") and "answer" in old.keys and _opposites(ours[0], theirs[0])
    limits = {ours[0].key, theirs[0].key} <= lexicon.SETTINGS
    if limits and (old.verb not in ("be", "prefer") or old.values.keys() - {"weekday"}):
        return False
    return _opposites(ours[0], theirs[0])


def _opposites(a: Word, b: Word) -> bool:
    if frozenset({a.key, b.key}) in lexicon.OPPOSITES:
        return True
    shorter, longer = sorted((a.text, b.text), key=len)
    stem, hyphen, last = shorter.rpartition("-")
    negations = {f"{stem}{hyphen}{prefix}{last}" for prefix in _NEGATING_PREFIXES}
    return len(last) > 3 and (longer in negations or lexicon.key_of(longer) in map(lexicon.key_of, negations))
