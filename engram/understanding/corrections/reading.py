"""Works out what a message corrects: which value, in which earlier sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engram.text.languages import phrase
from engram.text.sentences import pattern, split_sentences
from engram.understanding.conflicts import compare
from engram.understanding.corrections import wording
from engram.understanding.corrections.swaps import (
    Swap,
    denials,
    in_users_voice,
    last_values,
    meaning,
    replacements,
    swapped,
)
from engram.understanding.corrections.topics import states_old_value, topics
from engram.understanding.corrections.words import NUMERIC, PRONOUNS, SELF, read_words, subject_of

MOST_PER_MESSAGE = 4
_SHORT_CHARS = 300
_FEW_WORDS = 6
_KNOWN_SENTENCES = 8
_MOST_JOINTS = 8
_SENTENCES_READ = 40
_JOINT = re.compile(r"(,? (?:and|dan) (?!not\b)|; |[.!?] |\n)")
_PERSON = pattern(r"s?he(?=[ \x27’])")
_POINTS_BACK = (PRONOUNS - SELF - {"you", "youre", "youve"}) | {
    "this",
    "those",
    "his",
    "her",
    "their",
    "mine",
    "ours",
}
_GREETING = phrase(r"<corrections.greeting>,? (\w+)\W*")


@dataclass(frozen=True)
class Correction:
    text: str
    wrong: str | None = None
    right: str | None = None


@dataclass(frozen=True)
class Earlier:
    """What a correction may be about."""

    assistant: str = ""
    """The message that it answers."""
    last: str = ""
    """The user's previous message, or the correction that was made of it."""
    known: Sequence[str] = ()
    """What the user said before that, likeliest first."""


def read_corrections(message: str, clauses: Sequence[str], earlier: Earlier) -> list[Correction]:
    """One correction for each run of `clauses` that corrects a value. Empty if none can be stored."""
    sentences = wording.rejoined(message, clauses)
    stated = [wording.trimmed(sentence) for sentence in sentences]
    if not any(stated):
        stated = [wording.trimmed(sentence, may_ask=True) for sentence in sentences]
    if not (words := ". ".join(filter(None, stated))):
        return _bare_denial(" ".join(sentences), earlier.assistant)
    found = (_read(part, earlier) for part in _parts(words, earlier))
    return [correction for correction in found if correction][:MOST_PER_MESSAGE]


def _parts(words: str, earlier: Earlier) -> list[str]:
    parts: list[str] = []
    seen: set[str] = set()
    pieces = _JOINT.split(words, _MOST_JOINTS)
    for joint, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        found = _read(piece, earlier)
        wrong = {found.wrong.casefold()} if found and found.wrong and found.right else set()
        if not parts or (seen and wrong - seen and len(read_words(piece)) > 2):
            parts.append(piece)
        else:
            parts[-1] += joint + piece
        seen |= wrong
    return parts


def _read(words: str, earlier: Earlier) -> Correction | None:
    if _stands_alone(words):
        return _whole_statement(words, earlier)
    for said in (earlier.assistant, earlier.last):
        if disputed := _disputed(words, said):
            sentence, found = disputed
            is_echo = said == earlier.assistant and len(replacements(words, sentence)) == 1
            return _beside(words, _source(sentence, found, earlier) if is_echo else sentence, found)
    swap = next(iter(denials(words)), None)
    about = [each for each in _known(earlier) if swap and _may_point_at(words, meaning(each), swap)]
    if len({wording.as_stated(each).casefold() for each in about}) == 1:
        return _beside(words, about[0], swap)
    values = _count_values(words)
    if claim := _only_claim(earlier.assistant):
        return _beside(words, claim, swap or (last_values(words, claim) if values == 1 else None))
    if swap or (values > 1 and read_words(words)[0].text not in _POINTS_BACK):
        return _alone(words, swap)
    sentences = _sentences(earlier.assistant) or _sentences(earlier.last)
    nearest = max(sentences, key=lambda sentence: _shared(words, sentence), default=None)
    is_near = nearest and (len(sentences) == 1 or _shared(words, nearest))
    return _beside(words, nearest, None) if nearest and is_near and values else None


def _whole_statement(words: str, earlier: Earlier) -> Correction:
    """A correction made of the whole statement. An unnamed wrong value must have the same topic."""
    named = denials(words)
    for said in (earlier.assistant, earlier.last):
        for sentence in _sentences(said):
            claim = in_users_voice(meaning(sentence))
            swaps = replacements(words, claim)
            is_loose = bool(swaps) and said == earlier.assistant
            is_alike = not named and len(said) <= _SHORT_CHARS and _shared(words, claim)
            for swap in swaps or filter(None, [last_values(words, claim) if is_alike else None]):
                if (swap.right or swaps) and states_old_value(claim, words, swap, loosely=is_loose):
                    is_vague = _is_vaguer(words, claim, swap)
                    return _beside(words, sentence, swap) if is_vague else _alone(words, swap)
    for sentence in () if named else (*_sentences(earlier.assistant), *_known(earlier)):
        claim = in_users_voice(meaning(sentence))
        if compare(claim, words, None) == "conflict":
            return _alone(words, next(iter(replacements(words, claim)), None) or last_values(words, claim))
    # An assistant's deed names no subject: "I ran it with npm", "this repo uses yarn".
    if named or not (disputed := _disputed(words, earlier.assistant)):
        return _alone(words, next(iter(named), None))
    sentence, swap = disputed
    points_back = any(word.text in ("it", "that", "them") for word in read_words(words))
    is_vague = points_back or read_words(swap.wrong)[0].kind in NUMERIC
    return _beside(words, sentence, swap) if is_vague else _alone(words, swap)


def _disputed(words: str, said: str) -> tuple[str, Swap] | None:
    """The sentence of `said` with a value that `words` replace, if one is likelier than the others."""
    named = denials(words)
    # In a long text, or from many words, some two values are always alike by chance.
    is_reply = _count_values(words) <= _FEW_WORDS // 2 or read_words(words)[0].text in _POINTS_BACK
    is_short = len(said) <= _SHORT_CHARS and is_reply
    found = [
        (sentence, swap)
        for sentence in _sentences(said)
        for swap in replacements(words, meaning(sentence))[:1]
        if is_short or swap in named or _is_like_for_like(swap, words)
    ]
    most = max((_shared(words, sentence) for sentence, _ in found), default=0)
    found = [each for each in found if _shared(words, each[0]) == most]
    return found[0] if len({swap.wrong.casefold() for _, swap in found}) == 1 else None


def _is_like_for_like(swap: Swap, words: str) -> bool:
    """Whether a short reply gives a figure for a figure, or one editor, day or database for another."""
    old, new = (read_words(value or "")[:1] for value in (swap.wrong, swap.right))
    is_known = bool(old and new) and old[0].kind == new[0].kind and old[0].kind not in (None, "name")
    return is_known and _count_values(words) <= _FEW_WORDS


def _source(sentence: str, swap: Swap, earlier: Earlier) -> str:
    """The user's sentence that the assistant repeated, since it names the topic better."""
    claim = swapped(in_users_voice(sentence), swap.wrong, swap.right or swap.wrong)
    echoed = (each for each in _known(earlier) if states_old_value(meaning(each), claim, swap))
    return next(echoed, sentence)


def _may_point_at(words: str, sentence: str, swap: Swap) -> bool:
    """Whether the pronoun that opens `words` can be the subject of `sentence`, which has the wrong value."""
    subject, pronoun = subject_of(read_words(sentence)), read_words(words)[0]
    if not subject or subject[-1].text in SELF or pronoun.text not in _POINTS_BACK:
        return False
    is_telling = read_words(swap.wrong)[0].kind == "name" or _shared(words, sentence) > 0
    return is_telling and states_old_value(sentence, sentence[: subject[-1].end] + words[pronoun.end :], swap)


def _bare_denial(words: str, assistant: str) -> list[Correction]:
    """A correction from a bare "that's wrong", which is clear only after a single claim."""
    claim, words = _only_claim(assistant), words.strip()
    return [_beside(words, claim, last_values("", claim))] if claim and words else []


def _correction(text: str, swap: Swap | None) -> Correction:
    return Correction(text, swap.wrong, swap.right) if swap else Correction(text)


def _alone(words: str, swap: Swap | None) -> Correction:
    return _correction(wording.sentence_case(words), swap)


def _beside(words: str, sentence: str, swap: Swap | None) -> Correction:
    if swap and (statement := _with_person(words, sentence, swap)):
        return _alone(statement, swap)
    text = wording.quoting(words, wording.unquoted(sentence)[1] or sentence)
    return _correction(text, swap)


def _with_person(words: str, sentence: str, swap: Swap) -> str | None:
    """`words` with "she" replaced by the one person in `sentence`, such as "my sister"."""
    pronoun, subject = _PERSON.match(words), subject_of(read_words(sentence))
    if (
        not (pronoun and subject)
        or subject[0].text not in ("my", "our")
        or any(word.owns for word in subject)
    ):
        return None
    people = [word for word in read_words(sentence) if word.kind == "relation"]
    is_clear = len(people) == 1 and people[0] in subject and sentence.find(swap.wrong) >= subject[-1].end
    return sentence[: subject[-1].end] + words[pronoun.end() :] if is_clear else None


def corrected_name(correction: Correction) -> str | None:
    """The right name, if it corrects the one in a greeting."""
    greeting = _GREETING.fullmatch(wording.unquoted(correction.text)[1])
    return correction.right if greeting and greeting[1] == correction.wrong else None


def _stands_alone(words: str) -> bool:
    """Whether a clause says what it is about: "staging is on 6543", but not "it's 6543"."""
    read = read_words(words)
    for number in dict.fromkeys(word.clause for word in read):
        clause = [word for word in read if word.clause == number]
        subject = subject_of(clause)
        if subject and any(word.is_value for word in subject):
            return True
        if any(word.text in _POINTS_BACK for word in subject) or any(w.text == "said" for w in clause):
            return False
        if subject and any(word.is_value and word.kind not in NUMERIC for word in clause):
            return True
    return False


def _is_vaguer(words: str, claim: str, swap: Swap) -> bool:
    """Whether the topic is named less exactly: "the port is 6543" does not say which port."""
    ours, theirs = next(topics(words, swap.right or ""), None), next(topics(claim, swap.wrong), None)
    return bool(ours and theirs and ours.subject and not ours.subject & theirs.subject and theirs.subject)


def _only_claim(assistant: str) -> str | None:
    claims = [each for each in _sentences(assistant) if not each.endswith(("?", "？"))]
    return claims[0] if len(claims) == 1 else None


def _known(earlier: Earlier) -> list[str]:
    sentences = (
        sentence
        for text in (*earlier.known, earlier.last)
        for sentence in _sentences(text)[:_KNOWN_SENTENCES]
    )
    return [sentence for sentence in sentences if not sentence.endswith(("?", "？"))]


def _sentences(text: str) -> list[str]:
    """The sentences with content, so not "Okay." or "Noted!"."""
    if wording.unquoted(text)[1]:
        return [text]
    sentences = [span.of(text) for span in split_sentences(text)][:_SENTENCES_READ]
    return [each for each in sentences if _count_values(each) > 1]


def _count_values(text: str) -> int:
    return sum(word.is_value for word in read_words(text))


def _shared(words: str, sentence: str) -> int:
    """How many words they have in common, beside those that `words` deny."""
    ours = {word.key for word in read_words(words) if word.is_value and not word.denied}
    return len(ours & {word.key for word in read_words(sentence)})
