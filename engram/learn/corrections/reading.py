"""What a correction says: the wrong value, the right one, and a statement that stands alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from engram.embed.types import Encode
from engram.extract.sentences import split_sentences
from engram.learn.conflicts import compare
from engram.learn.corrections import wording
from engram.learn.corrections.contrast import Contrast, find_contrast
from engram.learn.corrections.signals import is_marked, opening, says_wrong
from engram.learn.corrections.subjects import has_subject, is_narrower, may_be_echoed, states_old_value
from engram.learn.corrections.words import affirms, occurrences, read_words

_POSSIBLE = 0.2
"""From this confidence a value counts as the wrong one, though it is not yet swapped in a sentence."""
_SENTENCES_READ = 12


@dataclass(frozen=True)
class Correction:
    statement: str
    plain: str
    """The statement without the wrong value."""
    wrong: str | None = None
    right: str | None = None
    contradicts_user: bool = False
    """It is a whole statement, and at odds with one that the user made before."""


def read_correction(
    text: str, assistant: str | None, encode: Encode | None, earlier: Sequence[str] = (), last: str = ""
) -> Correction | None:
    """None if the message, taken for a correction, states nothing that could be kept.

    `earlier` is what the user is known to have said, likeliest first, and `last` their previous message.
    """
    reply, said = opening(text), (assistant or "").strip()
    known = [
        span.of(each) for each in (last, *earlier) for span in list(split_sentences(each))[:_SENTENCES_READ]
    ]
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
            is_parallel = sentence in last and "same before" in contrast.pair.features
            is_alike = contrast.same_kind or contrast.is_explicit or is_parallel
            if clashes or (is_alike and states_old_value(sentence, own, contrast.wrong, contrast.right)):
                return contrast
        elif (
            sentence in last
            and has_subject(sentence, contrast.wrong)
            and (contrast.same_kind or contrast.is_certain)
        ):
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
    source = sentence if by_user else _source(contrast, own if stands_alone else None, claim, known, last)
    model = wording.as_stated(source) if source else claim

    if source:
        suffices = states_old_value(source, own, wrong, right) and " and " not in source
    else:
        suffices = not (claim and is_narrower(claim, wrong, own, right))
    if model and is_certain and affirms(model, wrong) and not (stands_alone and suffices):
        plain = wording.sentence_case(wording.swapped(model, wrong, right))
    elif stands_alone:
        plain = wording.sentence_case(own)
    else:
        return _quoting(own, sentence or last, wrong, right)
    statement = wording.with_denial(plain, wrong, right) if is_certain else plain
    return Correction(statement, plain, wrong, right, stands_alone and is_certain and source is not None)


def _source(
    contrast: Contrast, own: str | None, claim: str | None, known: Sequence[str], last: str
) -> str | None:
    """The user's own sentence that the wrong value came from."""
    wrong, right = contrast.wrong, contrast.right
    holding = [each for each in known if affirms(each, wrong)]
    drafts = [draft for draft in (own, claim and wording.swapped(claim, wrong, right)) if draft]
    for each in holding:
        if any(states_old_value(each, draft, wrong, right) for draft in drafts):
            return each
    if own:
        return None
    just_said = [each for each in holding if each in last]
    if just_said and (claim is None or wording.is_action(contrast.pair.sentence or "")):
        holding = just_said
    elif echo := claim or contrast.pair.sentence:
        holding = [each for each in holding if may_be_echoed(each, echo, wrong, just_said=each in last)]
    is_unambiguous = len({wording.as_stated(each).casefold() for each in holding}) == 1
    return holding[0] if is_unambiguous else None


def _without_contrast(reply: str, said: str, last: str) -> Correction | None:
    """A denial with nothing in its place, or a reply whose values match none that were said."""
    wrong = _denied(reply, said)
    own = wording.own_words(reply, [wrong] if wrong else [])
    values = [word for word in read_words(own) if word.is_value]
    sentences = [span.of(said) for span in split_sentences(said) if _says_something(span.of(said))]
    is_one_claim = len(sentences) == 1 and not wording.is_action(sentences[0])
    if is_one_claim and not wrong and says_wrong(reply) and (claim := wording.as_claim(sentences[0], None)):
        rest = f". {wording.sentence_case(own)}" if values else ""
        return Correction(f"It is not true that {_in_a_sentence(claim)}{rest}", own, _from_first_value(claim))
    if not values:
        return None
    if _stands_alone(own, values[-1].text) or (wrong and _stands_alone(own, wrong)):
        return Correction(wording.sentence_case(own), own, wrong)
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
    return Correction(
        wording.quoting(own, sentence) if sentence else wording.sentence_case(own), own, wrong, right
    )


def _stands_alone(own: str, right: str) -> bool:
    words = read_words(own)
    runs = occurrences(right, words)
    clause = [word for word in words if runs and word.clause == runs[0][0].clause]
    if len(clause) < 3 and not any(word.owns for word in clause):
        return False
    if wording.points_back(own[clause[0].start :]) or clause[0].text in (
        "should",
        "more",
        "only",
        "just",
        "make",
        "you",
        "youre",
    ):
        return False
    asks = any(word.text in ("asked", "wanted", "said", "agreed") for word in clause)
    return not asks and has_subject(own[clause[0].start : clause[-1].end], right)


def _says_something(sentence: str) -> bool:
    return sum(word.is_value for word in read_words(sentence)) > 1 and not sentence.endswith("?")


def _from_first_value(claim: str) -> str:
    """Without the "I'm" or "my", which each text words in its own way."""
    return claim[next((word.start for word in read_words(claim) if word.is_value), 0) :]


def _in_a_sentence(claim: str) -> str:
    first = read_words(claim)[0]
    return claim if first.kind or first.text in ("i", "im", "ive") else claim[0].lower() + claim[1:]
