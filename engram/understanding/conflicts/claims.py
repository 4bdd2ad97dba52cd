"""Splits a sentence into claims: who or what, which verb, and the phrases that follow."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal

from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.tokens import glossed, tokenize
from engram.understanding.conflicts.values import CALENDAR, Word, read_words

Tense = Literal["past", "present", "future"]
SELF = Word("i", "i")
_BREAKS = lexicon.listed(", ; : - — – and but because so though although")
_SKIPPED = lexicon.FILLERS | lexicon.NEGATIONS | lexicon.ADDITIVE | {"formerly", "often"}
_PAST_MARKS = lexicon.listed("formerly previously ago yesterday originally")
_TO_WORK = r"(?:in )?to (?:work|the office)"
_IDIOMS = [
    (re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE), plain)
    for pattern, plain in {
        r"these days|right now|at the moment|at present|from now on": "now",
        r"(?<!is )(?<!am )(?<!are )(?<!'m )used to": "formerly",
        r"g[ai]ven? up": "quit",
        r"rather than|instead of": "over",
        r"as well": "also",
        r"a lot|at all|any more": "much",
        r"(?:gets?|wakes?) up": "wakes",
        r"runs? out|(?:runs?|lasts?|(?:is )?valid) (?:until|through)|expires?(?= on| in)": "ends",
        r"at most|up to(?= \d)|no more than": "maximum",
        r"last name|family name": "surname",
        r"early (?:bird|riser)": "morning person",
        r"night owl": "night person",
        r"(?:am|is|'m) (?:unemployed|retired|out of work)": " does not work",
        r"lives? alone": "does not live with anyone",
        r"(?:I am|I'm|the user is) dating": "my partner is",
        r"next to": "near",
        r"by default": "",
        r"(?:went|gone) (?:up|down) to": "changed to",
        r"times? out": "timeout is",
        r"(?:turned|switched) (?=on|off)": "",
        r"(?:takes?|taking) place": "is",
        r"(?:goes|go) to (?:bed|sleep)": "sleeps",
        r"mother tongue|first language": "native language",
        r"from home": "remotely",
        r"(?:in|from|at) (?:the|an) office(?: \w+ days a week| every day)?": "on-site",
        rf"(?:cycles?|bikes?) {_TO_WORK}": "commutes by bicycle",
        rf"walks? {_TO_WORK}": "commutes by foot",
        rf"drives? {_TO_WORK}": "commutes by car",
        rf"(?:takes?|rides?) (?:the|a|my) (\w+) {_TO_WORK}": r"commutes by \1",
        rf"(?:gets?|goes|go|travels?|commutes?) {_TO_WORK} by": "commutes by",
        r"(?:am|is|'m) an only child": " has no siblings",
        r"(?:am|is|'m) (?:a )?(?:big |huge )?fan of": " likes",
        r"(?:am|is|'m) a non-?smoker": " does not smoke",
        r"(?:am|is|'m) teetotal": " does not drink",
        r"^call me|^i go by": "my name is",
        r"(?:wants?|prefers?|likes?) to be (?:called|addressed as)": "is called",
        r"(?:got|get) married": "married",
        r"(?:an? )?allergy to": "allergic to",
        r"g[eo]ts? rid of": "sold",
        r"(?:was|has been) rewritten": "is written",
        r"(?:has|have) been made": "is",
        r"(?:am|is|'m) an? (?:father|mother|parent|dad|mum|mom) of (\w+)(?=\.?$)": r" has \1 children",
        r"^(\w+) manages (?:me|the user)(?=\.?$)": r"my manager is \1",
        r"celebrated (?:my|their|his|her) (\d+)(?:st|nd|rd|th) birthday": r"turned \1",
        r"(?:was|got|ha(?:s|ve) been) hired (?:by|at)": "joined",
        r"(?:got|went|ha(?:s|ve) gone) (divorced|engaged|vegan|vegetarian)": r"is now \1",
        r"(?:am|is|'m) a student at": " studies at",
        r"(?:rents?|bought) a place in": "lives in",
        r"(?:was|has been) ported to": "is written in",
        r"home (?:city|base) is": "home is in",
        r"turned down(?= (?:the|an?|our|my) )": "rejected",
        r"(?:pulled|dropped|backed) out of|withdrew from": "quit",
        r"(?:am|is|are) in favou?r of|agrees? with": "supports",
        r"(?:am|is|are) (?:against|opposed to)": "opposes",
    }.items()
]


@dataclass(frozen=True)
class Phrase:
    preposition: str
    determiner: str
    words: tuple[Word, ...]

    @property
    def keys(self) -> frozenset[str]:
        return keys_of(self.words)

    @property
    def head(self) -> str:
        return self.words[-1].key if self.words else ""


@dataclass(frozen=True)
class Claim:
    subject: Phrase
    verb: str
    """A key, or empty where no verb was recognised."""
    phrases: tuple[Phrase, ...]
    negated: bool = False
    tense: Tense = "present"
    changed: bool = False
    """It reports a change: moved, switched, quit."""
    additive: bool = False
    """It says "also" or "sometimes", and so leaves room for another value."""

    @cached_property
    def rest(self) -> tuple[Word, ...]:
        return tuple(word for phrase in self.phrases for word in phrase.words)

    @cached_property
    def words(self) -> tuple[Word, ...]:
        verb = (Word(self.verb, self.verb),) if self.verb else ()
        return self.subject.words + verb + self.rest

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys_of(self.words)

    @property
    def personal(self) -> bool:
        words = self.subject.words
        named = not self.subject.determiner and len(words) == 1 and words[0].capital
        return self.subject.keys == {"i"} or named or self.subject.head in lexicon.PEOPLE

    @property
    def about_self(self) -> bool:
        return self.subject.determiner == "my" or self.subject.keys == {"i"}

    @cached_property
    def values(self) -> dict[str, list[Word]]:
        """The claim's values by kind, without the old value of a change."""
        left = self.phrase("from") if self.changed else None
        values: dict[str, list[Word]] = {}
        for word in self.words:
            if word.kind and not (left and word in left.words):
                values.setdefault(word.kind, []).append(word)
        return values

    @property
    def dated(self) -> bool:
        return bool(self.values.keys() & CALENDAR)

    def lacking_in(self, other: "Claim") -> list[Word]:
        return [word for word in self.words if word.key not in other.keys]

    def phrase(self, *prepositions: str) -> Phrase | None:
        return next((phrase for phrase in self.phrases if phrase.preposition in prepositions), None)


def keys_of(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(word.key for word in words)


@lru_cache(maxsize=5_000)
def read_claims(sentence: str) -> list[Claim]:
    """What the sentence asserts. A question, a condition or a guess asserts nothing."""
    sentence = sentence.replace("’", "'")
    for idiom, plain in _IDIOMS:
        sentence = idiom.sub(plain, sentence)
    words = read_words(glossed(tokenize(sentence)))
    if any(word.text in lexicon.HEDGES and not word.kind for word in words):
        return []
    claims: list[Claim] = []
    for clause in _clauses(words):
        claim = _claim(clause, claims[-1].subject if claims else Phrase("", "", (SELF,)))
        claims.append(_as_state(claim))
    return [claim for claim in claims if claim.subject.words or not claim.verb]


def _clauses(words: list[Word]) -> Iterator[list[Word]]:
    """Cuts where a new subject or verb follows a break, and moves an opening phrase to the end."""
    start = 0
    opening: list[Word] = []
    for index, word in enumerate(words):
        clause, following = words[start:index], words[index + 1 :]
        fronted = bool(clause) and clause[0].text in lexicon.PREPOSITIONS
        if fronted and word.text in (",", "i", "we") and not opening:
            opening, start = clause, index + (word.text == ",")
        elif word.text in _BREAKS and _starts_clause(following):
            if _verb_at(clause) is not None:
                yield clause + opening
                opening, start = [], index + 1
            elif word.text != "and" and all(w.text in _SKIPPED | {"update", "note", ","} for w in clause):
                start = index + 1
    yield words[start:] + opening


def _starts_clause(words: list[Word]) -> bool:
    first = next((word for word in words if word.text not in _SKIPPED), None)
    if first is None:
        return False
    if first.text in ("i", "we", "it", "he", "she", "they") or first.text in lexicon.AUXILIARIES:
        return True
    if first.text in ("my", "our", "the") or first.capital:
        return _verb_at(words[:6]) is not None
    return first.key in lexicon.VERBS and not first.text.endswith("ing") and len(words) > 1


def _is_past(text: str) -> bool:
    return text in lexicon.IRREGULAR_PAST or (text.endswith("ed") and not text.endswith("eed"))


def _verb_at(words: list[Word]) -> int | None:
    places = [index for index, word in enumerate(words) if word.text not in _SKIPPED]
    if len(places) < 2:
        return None
    if words[places[0]].text in ("i", "we"):
        return places[1]
    free = [
        index
        for previous, index in pairwise(places)
        if words[previous].text not in lexicon.DETERMINERS | lexicon.PREPOSITIONS
        and not words[index].capital
        and not words[index].text.endswith("ing")
    ]
    auxiliary = next((index for index in places if words[index].text in lexicon.AUXILIARIES), None)
    if auxiliary is not None and not any(word.text in ("when", "that", "who") for word in words[1:auxiliary]):
        return auxiliary
    known = [index for index in free if words[index].key in lexicon.VERBS]
    agreeing = [i for i in known if words[i].text.endswith("s") != words[i - 1].text.endswith("s")]
    if found := agreeing or known:
        return found[0] + 1 if found[0] + 1 in agreeing else found[0]
    if words[places[0]].key in lexicon.VERBS:
        return places[0]
    return next((i for i in free if words[i].text.endswith(("s", "ed")) and not words[i].kind), None)


def _claim(words: list[Word], implied_subject: Phrase) -> Claim:
    texts = {word.text for word in words}
    at = _verb_at(words)
    if at is None:
        return Claim(Phrase("", "", ()), "", _phrases(words), negated=bool(texts & lexicon.NEGATIONS))
    verb, tense, end = _verb_group(words, at)
    rest = words[end:]
    # In "port 6543, not 5432" only the last phrase is denied.
    denial = next((i for i, word in enumerate(rest) if i > 0 and word.text == "not"), len(rest))
    rest = rest[:denial]
    before = _phrases(words[:at])
    subject = implied_subject
    if any(word.text not in _SKIPPED for word in words[:at]):
        content = tuple(word for phrase in before for word in phrase.words)
        if len(content) == 1 and content[0].text.endswith("s") and not words[at].text.endswith(("s", "ed")):
            content = (replace(content[0], capital=False),)  # "Backups run", unlike "Jonas runs".
        vague = not content or content[0].text in lexicon.VAGUE_SUBJECTS
        subject = Phrase("", before[0].determiner if before else "", () if vague else content)
    return Claim(
        subject,
        verb,
        _phrases(rest),
        negated=any(word.text in lexicon.NEGATIONS for word in words[:end] + rest[:1]),
        tense="past" if texts & _PAST_MARKS and verb not in lexicon.CHANGE_VERBS else tense,
        additive=bool(texts & lexicon.ADDITIVE),
    )


def _verb_group(words: list[Word], at: int) -> tuple[str, Tense, int]:
    """The main verb of a run such as "is not hosted", its tense, and where the run ends."""
    first = verb = words[at]
    end = at + 1
    for index in range(at + 1, len(words)):
        word = words[index]
        if word.text in _SKIPPED:
            continue
        participle = _is_past(word.text) or word.text.endswith("ing") or word.text in ("born", "set", "quit")
        takes_any = verb.key not in ("be", "have")
        if verb.text not in lexicon.AUXILIARIES or word.capital or word.kind:
            break
        if not (takes_any or (participle and (word.key in lexicon.VERBS or word.key == "be"))):
            break
        verb, end = word, index + 1
    perfect = first.key == "have" and verb is not first and "been" not in (w.text for w in words[at:end])
    lasting = any(word.text in ("since", "for") for word in words[end:])
    if first.text == "will" or (verb.text.endswith("ing") and verb.key in lexicon.CHANGE_VERBS):
        return verb.key, "future", end
    past = _is_past(first.text) or (perfect and not lasting) or verb.text == "born"
    return verb.key, "past" if past else "present", end


def _phrases(words: list[Word]) -> tuple[Phrase, ...]:
    phrases: list[Phrase] = []
    preposition = determiner = ""
    content: list[Word] = []
    for word in words:
        if word.text in lexicon.PREPOSITIONS:
            if content:
                phrases.append(Phrase(preposition, determiner, tuple(content)))
            preposition, determiner, content = word.text, "", []
        elif word.text in lexicon.DETERMINERS:
            determiner = determiner or (word.text if not content or word.text == "'s" else "")
        elif word.text not in _SKIPPED and word.text not in _BREAKS:
            content.append(word)
    if content:
        phrases.append(Phrase(preposition, determiner, tuple(content)))
    elif preposition == "on":  # As in "logging is on".
        phrases.append(Phrase("", "", (Word("on", "on"),)))
    return tuple(phrases)


def _as_state(claim: Claim) -> Claim:
    """Says what holds now: "I quit smoking" is "I do not smoke", and "I hate it" is "I do not like it"."""
    direct = claim.phrase("")
    if claim.verb == "own" and direct and direct.determiner not in ("the", "my"):
        return replace(claim, verb="have")
    if claim.verb == "hate" or (claim.verb == "stand" and claim.negated):
        return replace(claim, verb="like", negated=claim.verb == "stand" or not claim.negated)
    if (actor := claim.phrase("by")) and claim.verb in lexicon.LEADING_VERBS and not direct:
        return replace(claim, subject=replace(actor, preposition=""), phrases=(claim.subject,))
    if claim.negated or claim.tense == "future":
        return claim
    if claim.verb in lexicon.CEASING_VERBS and claim.rest:
        first, *others = claim.phrases
        ended = replace(claim, negated=True, tense="present", changed=True)
        if first.words[0].text.endswith("ing") or first.words[0].key in lexicon.VERBS:
            remainder = [replace(first, words=first.words[1:])] if first.words[1:] else []
            return replace(ended, verb=first.words[0].key, phrases=(*remainder, *others))
        return replace(ended, verb="have")
    if claim.tense == "past" and claim.verb in ("sell", "leav") and claim.personal:
        return replace(claim, verb="have", negated=True, tense="present", changed=True)
    if claim.tense == "past" and claim.verb in lexicon.CHANGE_VERBS:
        return replace(claim, tense="present", changed=True)
    return claim
