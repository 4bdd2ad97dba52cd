"""Wording a correction so that it is clear without the conversation."""

import re
from collections.abc import Sequence

from engram.extract.prompts.support import language
from engram.extract.sentences import Span, pattern, split_sentences
from engram.learn.corrections.words import NUMERIC, occurrences, read_words
from engram.text.chunks import clip

_QUOTING = ' (correcting "'
_QUOTED_CHARS = 160
_PIECE = re.compile(r"(?<=[,;:])\s+|\s+[-–]+\s+|—|(?<=[，；：])")
_CUE = pattern(
    r"(?:[\s,;:.!*，。！：]+|(?:no+(?= (?:i|it|we|that|he|she|they|my|our|the|no|wait|actually|not|call)"
    r"|\W*$)|nope|nah|actually|wait|sorry|oops|whoops|um+|uh+|hm+|oh|well|ok|okay"
    r"|lol|haha|huh|fyi|but|again|hang on|hold on|my (?:bad|mistake)|typo|stop(?=\W*$)|(?:close|almost"
    r"|nearly|used to|was)(?=\W*$)|one thing|thanks|thank you"
    r"|(?:(?:small|quick|one|minor|slight|a) )?correction|(?:scratch|strike) that"
    r"|let me (?:correct myself|rephrase)|i misspoke|make that"
    r"|(?:i think )?(?:that|this|it|you)(?:'s| is| was|'re| are) (?:\w+ )?(?:wrong|incorrect|false"
    r"|outdated|mistaken|out of date"
    r"|not (?:quite )?(?:right|correct|true|accurate|what i (?:said|asked|meant)))(?: any ?more)?"
    r"|that can't be right|i don't think so"
    r"|(?:you|i)(?:'ve)? (?:got|have|had) (?:that|it) (?:wrong|backwards)|you mis(?:read|heard"
    r"|understood)|you mixed them up|other way a?round"
    r"|(?:wrong|incorrect|not quite|not exactly|not true|not any ?more)(?=\W*$)|i meant(?: to say)?"
    r"|(?:as |like )?i (?:already )?(?:said|told you)(?: before)?"
    r"|(?:wrong|bad) \w+(?=\W*$)|way off|how dare you|ignore what i said|pretty sure|remember(?=\?)"
    r"|check again"
    r"|bukan(?=\W*$)|(?:nggak|tidak|gak)(?=\W*$)|eh|(?:itu )?salah|keliru|ralat|maaf|maksud(?:ku|nya"
    r"| saya)|yang (?:benar|bener)|(?:se)?harusnya"
    r"|nein|non|falsch|das stimmt nicht)(?![\w\x27-])|不对|错了)*"
)
_TRAIL = pattern(
    r"(?:[\s,;:.!*，。！]+|\b(?:actually|lol|haha|btw|though|but thanks?(?: you)?|remember)\b)+$"
)
_POINTS_BACK = pattern(
    r"(?:it|it's|that|that's|this is|this one|he|he's|she|she's|they|they're|those|his|her|their|mine"
    r"|ours|dia|itu)\b"
)
_REQUEST = pattern(
    r"(?:can|could|would|will) (?:you|u)\b|(?:please )?(?:fix|update|redo|change|try|go ahead)\b"
)

_PREAMBLE = pattern(
    r"(?:(?:noted|saved|got it|understood|ok|okay|oke|sure|great|right|alright|done|so|since|as(?= you)"
    r"|because|and|but|given that|yes|sorry"
    r"|i see|i(?:'ve| have|'ll)? (?:noted|note|assumed?|remember|recall|think|believe)(?: that)?"
    r"|(?:last time )?you (?:said|mentioned|told me)(?: that)?"
    r"|according to my \w+|from what i remember|sounds like|remember(?: that)?|no|actually"
    r"|btw)\b[\s,:!.—-]*)*"
)
_GREETING = pattern(
    r"(?:hi|hello|hey|halo|hai|good \w+|morning|welcome(?: back)?|thanks|thank you|nice to meet you"
    r"|sure(?: thing)?|got it|ok|okay"
    r"|of course|noted|you're welcome|no problem),? $"
)
_TAG_QUESTION = pattern(r",? (?:right|correct|yes|no|ya|kan)\?$| ya\.?$")
_WILL_DO = pattern(r"i(?:'ll| will|'m going to| can) |let me ")
_DID = pattern(r"i(?:'ve| have)? (?:just |already )?(?=\w+)")
_NO_SENTENCE = pattern(r"(?:an? |to |happy |enjoy |here|for |good |have a )(?!.* (?:is|are|has) )")
_NOT = {"id": "bukan", "de": "nicht", "es": "no", "fr": "pas", "pt": "não", "it": "non", "nl": "niet"}
_DENIAL = re.compile(
    r", (?:not|bukan|nicht|pas) [^,]+(?:,\d+)*| \((?:not|bukan|nicht|no|pas) [^)]*\)|，不是.*"
)
_PARTICIPLES = {"wrote": "written", "ran": "run", "took": "taken", "chose": "chosen", "gave": "given"}
_TO_FIRST_PERSON = [
    (re.compile(rf"(?i)\b(?:{theirs})\b"), ours)
    for theirs, ours in [
        ("you(?: are|['’]re)", "I'm"),
        ("you were", "I was"),
        ("you(?=['’])", "I"),
        ("yours", "mine"),
        ("your", "my"),
        (
            "^you|(?<=that |when )you|(?<=, )you|(?<=so |as |if )you|(?<=and )you"
            "|you(?= (?:can|have|will|need|like))",
            "I",
        ),
        ("you", "me"),
        ("kamu", "aku"),
        ("([a-z]{4,})mu", r"\1ku"),
    ]
]


def own_words(reply: str, values: Sequence[str] = ()) -> str:
    """What the reply states about `values`, without its "no", its apologies and its next request."""
    sentences = [_stated(span.of(reply)) for span in split_sentences(reply)]
    stated = [sentence for sentence in sentences if sentence]
    about = [each for each in stated if any(occurrences(value, read_words(each)) for value in values)]
    return ". ".join(about or stated)


def points_back(statement: str) -> bool:
    return bool(_POINTS_BACK.match(statement))


def quoting(statement: str, corrected: str) -> str:
    """When no value can be swapped safely, the corrected sentence says what the statement is about."""
    return f'{sentence_case(statement)}{_QUOTING}{clip(corrected.rstrip("."), _QUOTED_CHARS)}")'


def is_quoting(statement: str) -> bool:
    return _QUOTING in statement


def is_action(sentence: str) -> bool:
    """Whether the assistant says what it does, and not how things are."""
    claim = _without(_PREAMBLE, sentence)
    return bool(re.match(r"(?i)(?:i|let me|here|\w{3,}ing)\b", claim))


def as_claim(sentence: str, wrong: str | None) -> str | None:
    """The part of an assistant's sentence that holds `wrong`, in the user's voice. None for a question."""
    words = read_words(sentence)
    run = next(iter(occurrences(wrong or "", words)), None)
    if run and run[0].capital and _is_addressed(sentence, Span(run[0].start, run[-1].end)):
        return f"My name is {wrong}"
    pieces = re.split(
        r",\s+(?=(?:so|and|but|which|i|you|it|jadi|want|would|shall|should|do)\b)|;\s+|\s+[—–]\s+",
        sentence,
        flags=re.I,
    )
    piece = next((each for each in pieces if occurrences(wrong or "", read_words(each))), pieces[0])
    claim = _TAG_QUESTION.sub("", _without(_PREAMBLE, piece.replace("**", ""))).rstrip(".!。 ")
    if not claim or claim.endswith(("?", "？")) or _NO_SENTENCE.match(claim):
        return None
    if _WILL_DO.match(claim):
        claim = _without(_WILL_DO, claim)
    elif _DID.match(claim) and not re.match(r"(?i)i(?:'m| am)", claim):
        verb, _, rest = _without(_DID, claim).partition(" ")
        claim = f"Should have {_PARTICIPLES.get(verb, verb)} {rest}"
    for theirs, ours in _TO_FIRST_PERSON:
        claim = theirs.sub(ours, claim)
    return sentence_case(claim)


def as_stated(sentence: str) -> str:
    """One of the user's own sentences, without what only leads into it."""
    return sentence_case(_stated(without_denial(sentence)))


def without_denial(statement: str) -> str:
    return _DENIAL.sub("", statement)


def swapped(text: str, wrong: str, right: str) -> str:
    for run in reversed(occurrences(wrong, read_words(text))):
        if not run[0].denied:
            before = text[: run[0].start]
            if run[0].kind not in NUMERIC:
                article = "n " if right[0].lower() in "aeiou" else " "
                before = re.sub(r"\b([Aa])n? $", rf"\1{article}", before)
            text = before + right + text[run[-1].end :]
    return text


def with_denial(statement: str, wrong: str, right: str) -> str:
    """Adds ", not 5432" to the clause that holds the right value, or "(not 5432)" if the clause runs on."""
    words = read_words(statement)
    if occurrences(wrong, words) or not (runs := occurrences(right, words)):
        return statement
    tongue = language(statement)
    if tongue == "unspaced":
        return f"{statement}，不是{wrong}"
    is_indonesian = re.search(r"(?i)\b(?:jam|hari|umur|[a-z]{4,}nya)\b", statement) and tongue is None
    denial = f"{_NOT.get('id' if is_indonesian else tongue or '', 'not')} {wrong}"
    value = runs[0][-1]
    if value.kind in NUMERIC and (place := words.index(runs[0][0])) and words[place - 1].kind == "month":
        denial = denial.replace(" ", f" {statement[words[place - 1].start : words[place - 1].end]} ", 1)
    rest = words[words.index(value) + 1 :]
    if len(rest) <= 1:
        return f"{statement}, {denial}"
    end = value.end + 2 * value.owns
    end = len(statement) - len(statement[end:].lstrip('`"”*'))
    return f"{statement[:end]} ({denial}){statement[end:]}"


def sentence_case(text: str) -> str:
    first = text.partition(" ")[0]
    is_plain = first.islower() and first.replace("'", "").rstrip(",").isalpha()
    return text[0].upper() + text[1:] if is_plain else text


def _stated(sentence: str) -> str:
    pieces = [_without(_CUE, piece) for piece in _PIECE.split(sentence)]
    kept = (
        _TRAIL.sub("", piece)
        for piece in pieces
        if not (piece.endswith(("?", "？")) or _REQUEST.match(piece))
    )
    return ", ".join(piece for piece in kept if re.search(r"\w", piece))


def _without(lead: re.Pattern[str], text: str) -> str:
    match = lead.match(text.replace("’", "'"))
    return text[match.end() :] if match else text


def _is_addressed(sentence: str, name: Span) -> bool:
    return bool(_GREETING.match(sentence[: name.start])) and not sentence[name.end :].lstrip()[:1].isalnum()
