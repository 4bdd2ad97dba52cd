"""Whether two sentences mean the same. Merging drops one of them, so only safe rewrites count."""

import re
from functools import lru_cache

from engram.text.languages import meanings
from engram.understanding.conflicts import lexicon
from engram.understanding.conflicts.tokens import Token, tokenize

_MONTH = "|".join(word for word, kind in lexicon.KIND_OF.items() if kind == "month")
_SAME_PHRASE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?i)^(?:(?:btw|fyi|ok|okay|oh|well|so|anyway|by the way),? )+(?=(?:i|we|my|our|the)\b)", ""),
        (r"\b(works?) for (?=[A-Z]\w+\.?$)", r"\1 at "),
        (r"\b((?:am|is|'m) \d+) years old\.?$", r"\1"),
        (rf"(?i)\b(?:the )?(\d\d?)(?:st|nd|rd|th)?(?: of)? ({_MONTH})\b", r"\2 \1"),
        (rf"(?i)\b({_MONTH}) (\d\d?)(?:st|nd|rd|th)\b", r"\1 \2"),
        (r"\b(?:every|each) (\w+day)\b(?<!everyday)", r"on \1s"),
        (r"\bper (?=(?:hour|day|week|month|year)\b)", "a "),
    ]
]
_SAME_STATEMENT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^(i|i is) still\b", r"\1"),
        (r"^i dislike\b", "i do not like"),
        (r"^i never (eat|drink|smoke|use)\b", r"i do not \1"),
        (r"^i (?:is based|is living) in\b|^my home is in\b", "i live in"),
        (r"^i is employed (?:by|at)\b|^my employer is(?= \S+$)", "i work at"),
        (r"^i work as a\b", "i is a"),
        (r"^i is a (vegan|vegetarian|pescatarian)$", r"i is \1"),
        (r"^i report to (\S+)$", r"my manager is \1"),
        (r"^i own a\b", "i have a"),
        (r"^i can (speak|play)\b", r"i \1"),
        (r"^i have a allergy to\b", "i is allergic to"),
        (r"^i have a (\w+) allergy$", r"i is allergic to \1"),
        (r"^(i is allergic to \w+)s$", r"\1"),
        (r"^i have a (\w+) (?:named|called) (\S+)$", r"my \1 's name is \2"),
        (r"^i is (?:named|called) (\S+)$", r"my name is \1"),
        (r"^i was born on (\w+ \d\d?)$", r"my birthday is \1"),
        (r"\b(birthday|deadline) is on\b", r"\1 is"),
        (r"^(.+) is led by (\S+)$", r"\2 leads the \1"),
        (r"\b(is|are) implemented in\b", r"\1 written in"),
        (r"\b(is|are) retained for\b", r"\1 kept for"),
        (r"\bstarts at(?= \d\d?(?::\d\d| [ap]m))", "is at"),
        (r"^(i prefer .+) (?:over|rather than) ", r"\1 to "),
    ]
]
"""On the words of `plain_form`, in which every "I" takes the verb as "is", "have" or "live"."""
_AGREEMENT = {"am": "is", "has": "have", "does": "do", "goes": "go"}
_SAME_WORD: dict[str, str] = meanings("conflicts.same_word")
_ADVERBS = lexicon.listed("always never usually often also still really only")


@lru_cache(maxsize=20_000)
def plain_form(sentence: str) -> str:
    """Equal for sentences that differ in person, contractions, spelling variants or the place of a phrase."""
    for phrase, replacement in _SAME_PHRASE:
        sentence = phrase.sub(replacement, sentence)
    words = [_spelling(token) for token in tokenize(sentence) if token.text != "currently"]
    words = _verb_agreed(_opening_phrase_last(words))
    words = [word for word in words if word not in (",", "，")]
    plain = " ".join(_role_first(words[1:] if words[:1] == ["the"] else words))
    for statement, replacement in _SAME_STATEMENT:
        plain = statement.sub(replacement, plain)
    return plain


def _spelling(token: Token) -> str:
    """The token as it is compared. Case matters in paths, identifiers and units."""
    written = token.written
    if re.search(r"[/_\d]|^[a-z]+[A-Z]|(?i:^[kmgt]b(?:ps)?$)", written):
        return written
    return _SAME_WORD.get(token.text, token.text)


def _opening_phrase_last(words: list[str]) -> list[str]:
    if not words or words[0] not in ("in", "on", "at", "for", "every", "during"):
        return words
    end = next((index for index, word in enumerate(words) if word in (",", "i", "we")), 0)
    clause = words[end + (words[end] == ",") :]
    # With two clauses or a negation, the phrase would come to limit only a part.
    if not end or {",", "and", "but", "not", "only"} & set(clause):
        return words
    return clause + words[:end]


def _verb_agreed(words: list[str]) -> list[str]:
    at = 2 if len(words) > 2 and words[1] in _ADVERBS else 1
    if len(words) <= at or words[0] != "i":
        return words
    verb = words[at]
    if verb in _AGREEMENT:
        verb = _AGREEMENT[verb]
    elif verb.endswith("ies") and len(verb) > 4:
        verb = f"{verb[:-3]}y"
    elif verb.endswith(("ches", "shes", "sses", "xes")):
        verb = verb[:-2]
    elif verb not in ("is", "was") and not verb.endswith("ss"):
        verb = verb.removesuffix("s")
    return [*words[:at], verb, *words[at + 1 :]]


def _role_first(words: list[str]) -> list[str]:
    """Turns "Mara is my manager" into "my manager is Mara"."""
    simple = not set(words) & (lexicon.PREPOSITIONS | lexicon.NEGATIONS)
    if simple and words[1:3] == ["is", "my"] and words[0] not in lexicon.VAGUE_SUBJECTS:
        return [*words[2:], "is", words[0]]
    return words
