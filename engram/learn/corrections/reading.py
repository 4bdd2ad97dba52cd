"""What a correction says: the wrong value, the right one, and a statement that stands alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from engram.embed.types import Encode
from engram.extract.sentences import split_sentences
from engram.learn.corrections import wording
from engram.learn.conflicts import compare
from engram.learn.corrections.contrast import Contrast, find_contrast
from engram.learn.corrections.signals import is_marked, opening, says_wrong
from engram.learn.corrections.subjects import has_subject, is_narrower, states_old_value
from engram.learn.corrections.words import affirms, occurrences, read_words
from engram.text.chunks import clip

_POSSIBLE = 0.2
"""From this confidence a value counts as the wrong one, though it is not yet swapped in a sentence."""
_QUOTED_CHARS = 160
_SENTENCES_READ = 12


@dataclass(frozen=True)
class Correction:
    statement: str
    plain: str
    """The statement without the wrong value."""
    wrong: str | None = None
    right: str | None = None


def read_correction(
    text: str, assistant: str | None, encode: Encode | None, earlier: Sequence[str] = (), last: str = ""
) -> Correction | None:
    """None if the message, taken for a correction, states nothing that could be kept.

    `earlier` is what the user is known to have said, likeliest first, and `last` their previous message.
    """
    reply, said = opening(text), (assistant or "").strip()
    known = [span.of(each) for each in (last, *earlier) for span in list(split_sentences(each))[:_SENTENCES_READ]]
    known = [sentence for sentence in known if not sentence.endswith("?")]
    direct = find_contrast(reply, said, encode)
    if direct and not (direct.confidence >= _POSSIBLE or direct.is_explicit):
        direct = None
    if direct and direct.pair.sentence and direct.is_certain:
        return _of_contrast(reply, direct, known, last)
    if is_marked(reply) and (own := _against_own_words(reply, known, last, encode)):
        return _of_contrast(reply, own, known, last, by_user=True)
    if direct:
        return _of_contrast(reply, direct, known, last)
    return _without_contrast(reply, said, last)


def _against_own_words(reply: str, known: Sequence[str], last: str, encode: Encode | None) -> Contrast | None:
    """ "No, actually I moved to Helix" can answer what the user said, long ago or a moment ago."""
    own = wording.own_words(reply)
    for sentence in known:
        clashes = compare(sentence, own, None) == "conflict"
        contrast = find_contrast(reply, sentence, encode if clashes or sentence in last else None)
        if not (contrast and contrast.pair.sentence):
            continue
        if _stands_alone(own, contrast.right):
            is_alike = contrast.same_kind or contrast.is_explicit
            if clashes or (is_alike and states_old_value(sentence, own, contrast.wrong, contrast.right)):
                return contrast
        elif sentence in last and (contrast.same_kind or contrast.is_certain):
            return contrast
    return None


def _of_contrast(
    reply: str, contrast: Contrast, known: Sequence[str], last: str, *, by_user: bool = False
) -> Correction:
    """The user's own words are safest. An earlier sentence is reworded only to supply what they lack."""
    wrong, right, sentence = contrast.wrong, contrast.right, contrast.pair.sentence
    own = wording.own_words(reply, [wrong, right])
    stands_alone, is_certain = _stands_alone(own, right), contrast.is_certain or by_user
    claim = sentence if by_user else sentence and wording.as_claim(sentence, wrong)
    drafts = [*[own] * stands_alone, *([wording.swapped(claim, wrong, right)] if claim else [])]
    source = next((each for each in known for draft in drafts if states_old_value(each, draft, wrong, right)), None)
    if source is None and (by_user or not (stands_alone or claim)):
        source = next((each for each in known if each in last and affirms(each, wrong)), None)
        source = sentence if by_user else source
    model = wording.as_stated(source) if source else claim

    if source:
        suffices = states_old_value(source, own, wrong, right) and " and " not in source
    else:
        suffices = not (claim and is_narrower(claim, wrong, own, right))
    if model and is_certain and affirms(model, wrong) and not (stands_alone and suffices):
        plain = wording.sentence_case(wording.swapped(model, wrong, right))
    elif stands_alone:
        plain = own
    else:
        return _quoting(own, sentence or last, wrong, right)
    return Correction(wording.with_denial(plain, wrong, right) if is_certain else plain, plain, wrong, right)


def _without_contrast(reply: str, said: str, last: str) -> Correction | None:
    """A denial with nothing in its place, or a reply whose values match none that were said."""
    wrong = _denied(reply, said)
    own = wording.own_words(reply, [wrong] if wrong else [])
    values = [word for word in read_words(own) if word.is_value]
    sentences = [span.of(said) for span in split_sentences(said) if _says_something(span.of(said))]
    if not values and says_wrong(reply) and len(sentences) == 1 and not wording.is_action(sentences[0]):
        claim = wording.as_claim(sentences[0], None)
        return Correction(f"It is not true that {_in_a_sentence(claim)}", "", claim) if claim else None
    if not values:
        return None
    if _stands_alone(own, values[-1].text) or (wrong and _stands_alone(own, wrong)):
        return Correction(own, own, wrong)
    about = [each for each in sentences if wrong and affirms(each, wrong)] or sentences or [last]
    return _quoting(own, about[0], wrong, None) if about[0] or len(values) > 1 else None


def _denied(reply: str, said: str) -> str | None:
    """The value in "I don't live in Berlin"."""
    denied = [word for word in read_words(reply) if word.denied]
    named = [word for word in denied if occurrences(word.text, read_words(said))]
    named = named or [word for word in denied if word.capital]
    value = min(reversed(named), key=lambda word: (word.is_verb, word.kind is None), default=None)
    return reply[value.start : value.end] if value else None


def _quoting(own: str, sentence: str | None, wrong: str | None, right: str | None) -> Correction:
    """When the values cannot be swapped safely, the corrected sentence says what the reply is about."""
    quoted = f' (correcting "{clip(sentence.rstrip("."), _QUOTED_CHARS)}")' if sentence else ""
    return Correction(own + quoted, own, wrong, right)


def _stands_alone(own: str, right: str) -> bool:
    words = read_words(own)
    runs = occurrences(right, words)
    clause = [word for word in words if runs and word.clause == runs[0][0].clause]
    if len(clause) < 3 and not any(word.owns for word in clause):
        return False
    if wording.points_back(own[clause[0].start :]) or clause[0].text in ("should", "more", "only", "just", "make", "you", "youre"):
        return False
    asks = any(word.text in ("asked", "wanted", "said", "agreed") for word in clause)
    return not asks and has_subject(own[clause[0].start : clause[-1].end], right)


def _says_something(sentence: str) -> bool:
    return sum(word.is_value for word in read_words(sentence)) > 1 and not sentence.endswith("?")


def _in_a_sentence(claim: str) -> str:
    first = read_words(claim)[0]
    return claim if first.kind or first.text in ("i", "im", "ive") else claim[0].lower() + claim[1:]
