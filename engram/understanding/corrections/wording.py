"""The text of a correction: the user's words, cut only at their ends, and what they answered if need be."""

import re
from collections.abc import Sequence

from engram.text.chunks import clip
from engram.text.sentences import Span, pattern, split_sentences

_QUOTED_CHARS = 160
_QUOTING = (
    re.compile(r'Correcting "(?P<answered>.*?)": (?P<words>.*)', re.DOTALL),
    re.compile(r'(?P<words>.*) \(correcting "(?P<answered>.*)"\)', re.DOTALL),  # As older versions wrote it.
)
_GAP = re.compile(r"[ ,;:，；：—–-]*(?:(?:and|but|dan|tapi) )?")
_PIECE = re.compile(r"(?:(?![,;:]\s|\s[-–]+\s|[—，；：]).)+.?", re.DOTALL)
_CUE = pattern(
    r"(?:[\s,;:.!*，。！：]+|(?:no+(?= (?:(?:i|it|we|that|s?he|they)(?:'[a-z]{1,2})?"
    r"|my|our|the|no|wait|actually|not|call)\b|\W*$)"
    r"|nope|nah|actually|wait|sorry|oops|whoops|um+|uh+|hm+|oh|well(?=\W*$)|ok|okay"
    r"|lol|haha|huh|fyi|but|again|hang on|hold on|my (?:bad|mistake)|typo|stop(?=\W*$)|(?:close|almost"
    r"|nearly|used to|was)(?=\W*$)|one thing|thanks|thank you"
    r"|(?:(?:small|quick|one|two|minor|slight|a) )?corrections?(?=\W*$)|(?:scratch|strike) that"
    r"|let me (?:correct myself|rephrase)|i misspoke|make that"
    r"|(?:i think )?(?:that|this|it|you)(?:'s| is| was|'re| are) (?:\w+ )?(?:wrong|incorrect|false"
    r"|outdated|mistaken|out of date"
    r"|not (?:quite )?(?:right|correct|true|accurate|what i (?:said|asked|meant)))(?: any ?more)?"
    r"|that can't be right|i don't think so"
    r"|(?:you|i)(?:'ve)? (?:got|have|had) (?:that|it) (?:wrong|backwards)|you mis(?:read|heard"
    r"|understood)|you mixed them up|other way a?round"
    r"|(?:wrong|incorrect|not quite|not exactly|not true|not any ?more)(?=\W*$)|i meant(?: to say)?"
    r"|(?:as |like )?i (?:already )?(?:said|told you)(?: before)?(?=\W*$| (?:i|we|my|our|the|it)\b)"
    r"|(?:wrong|bad) \w+(?=\W*$)|way off|how dare you|ignore what i said|pretty sure|remember(?=\?)"
    r"|check again"
    r"|bukan(?=\W*$)|(?:nggak|tidak|gak)(?=\W*$)|eh|(?:itu )?salah|keliru|ralat|maaf|maksud(?:ku|nya"
    r"| saya)|yang (?:benar|bener)|(?:se)?harusnya"
    r"|nein|non|falsch|das stimmt nicht)(?![\w\x27-])|不对|错了)*"
)
_TRAIL = pattern(
    r"(?:[\s,;:.!*，。！]+|\b(?:actually|lol|haha|btw|though|but thanks?(?: you)?|remember)\b)+$"
)
_REQUEST = pattern(
    r"(?:can|could|would|will) (?:you|u)\b|(?:please )?(?:fix|update|redo|change|try|go ahead)\b"
)
_DENIAL = re.compile(
    r", (?:not|bukan|nicht|pas) [^,]+(?:,\d+)*| \((?:not|bukan|nicht|no|pas) [^)]*\)|，不是.*"
)


def rejoined(message: str, clauses: Sequence[str]) -> list[str]:
    """`clauses` as sentences. Those that follow each other in `message` keep what stood between them."""
    spans: list[Span] = []
    for clause in clauses:
        start = message.index(clause, spans[-1].end if spans else 0)
        end = start + len(clause)
        if spans and _GAP.fullmatch(message, spans[-1].end, start):
            start = spans.pop().start
        spans.append(Span(start, end))
    return [sentence.of(message) for span in spans for sentence in split_sentences(message, span)]


def trimmed(sentence: str, *, may_ask: bool = False) -> str:
    """One contiguous part of `sentence`, so that no two words come together that were not said together."""
    plain = sentence.replace("’", "'")
    stated = []
    for piece in _PIECE.finditer(plain):
        lead = _CUE.match(plain, *piece.span())
        span = Span(lead.end() if lead else piece.start(), piece.end())
        asks = piece[0].endswith(("?", "？")) or _REQUEST.match(span.of(plain))
        if re.search(r"\w", span.of(plain)) and (may_ask or not asks):
            stated.append(span)
    return _TRAIL.sub("", sentence[stated[0].start : stated[-1].end]).lstrip("-–— ") if stated else ""


def quoting(words: str, answered: str) -> str:
    return f'Correcting "{clip(answered.rstrip(".。"), _QUOTED_CHARS)}": {words}'


def unquoted(text: str) -> tuple[str, str]:
    """The user's words, and the sentence that they answered, which is empty if they stand alone."""
    match = next(filter(None, (form.fullmatch(text) for form in _QUOTING)), None)
    return (match["words"], match["answered"]) if match else (text, "")


def as_stated(sentence: str) -> str:
    """A sentence without what leads into it or what it denies, for comparing it with another."""
    return sentence_case(trimmed(_DENIAL.sub("", sentence)))


def sentence_case(text: str) -> str:
    first = text.partition(" ")[0]
    is_plain = first.islower() and first.replace("'", "").rstrip(",").isalpha()
    return text[0].upper() + text[1:] if is_plain else text
