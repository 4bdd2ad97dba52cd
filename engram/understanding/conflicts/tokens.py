"""A sentence as tokens, with person, contractions and numbers written in one way."""

import re
import unicodedata
from dataclasses import dataclass

from engram.understanding.conflicts import lexicon

_TOKEN = re.compile(
    r"'s\b|!(?=[=\w])|(?<![\w-])-?\.?\d+(?:[.,:/-]\d+)*(?![\d_]|[a-zA-Z]+[\d_-])"
    r"|[~/.@#]*[^\W\d]\w*(?:[-.@/:]+\w+)*[+#]*|\w+(?:-\w+)*|[^\w\s\"'“”`()!.。！]"
)
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\b(?:can'?t|cannot)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|should|would|could|must)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"\bi'?ve\b", "i have"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"\b(it|he|she|that|there)'s\b", r"\1 is"),
        (r"\bhave got\b", "have"),
        (r"(?:\bthe |^)user's\b", "my"),
        (r"(?<=[^\W\d]s)'(?= )", "'s"),
        (r"\b([ap])\.m\b\.?", r"\1m"),
        (r"\b(?:vs|visual studio) code\b", "vscode"),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"(?<=\d)-(?=[a-z]{3})", " "),
        (r"\b(year|month)-old\b", r"\1 old"),
        (r"\b(one|two|three|four|five|six|seven|eight|nine|ten)-(?=[a-z]{3})", r"\1 "),
        (r"\b(\d\d?):00(?= ?[ap]m\b)", r"\1"),
        (r"\b((?:my|'s) \w+) is (?:called|named)\b", r"\1's name is"),
    ]
]
_NUMBERS = {
    word: str(number)
    for words, first, step in [
        ("one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen", 1, 1),
        ("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
    ]
    for number, word in zip(range(first, 100, step), words.split(), strict=False)
}
_MAY_FOLLOW_A_SUBJECT = lexicon.AUXILIARIES | lexicon.FILLERS | lexicon.NEGATIONS | lexicon.PREPOSITIONS


@dataclass(frozen=True)
class Token:
    text: str
    """In lower case."""
    written: str

    @property
    def key(self) -> str:
        return lexicon.key_of(self.text)


def tokenize(sentence: str) -> list[Token]:
    text = unicodedata.normalize("NFC", sentence).replace("’", "'").strip()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    tokens = []
    for written in _TOKEN.findall(text):
        word = written.lower()
        tokens.append(Token(_NUMBERS.get(word) or lexicon.SAME_WORD.get(word, word), written))
    return _in_first_person(tokens)


def _in_first_person(tokens: list[Token]) -> list[Token]:
    """Turns "the user lives" into "I lives", but leaves "the user table" alone."""
    result: list[Token] = []
    for index, token in enumerate(tokens):
        after_the = index > 0 and tokens[index - 1].text == "the"
        following = tokens[index + 1].text if index + 1 < len(tokens) else "is"
        is_subject = following in _MAY_FOLLOW_A_SUBJECT or following.endswith(("s", "ed"))
        is_subject = is_subject or following in lexicon.IRREGULAR_PAST or following in ("quit", "often")
        if token.text == "me" or (token.text == "user" and (after_the or index == 0) and is_subject):
            if after_the:
                result.pop()
            result.append(Token("i", "i"))
        elif token.text == "their" and "user" in (tokens[0].text, tokens[1 % len(tokens)].text):
            result.append(Token("my", "my"))
        else:
            result.append(token)
    return result


def glossed(tokens: list[Token]) -> list[Token]:
    """The tokens with common Indonesian words put into English. The word order is close enough."""
    split: list[Token] = []
    for token in tokens:
        owned = token.text.endswith("ku") and token.text[:-2] in lexicon.IN_ENGLISH
        split += [Token(token.text[:-2], token.text[:-2]), Token("aku", "aku")] if owned else [token]
    if sum(token.text in lexicon.IN_ENGLISH for token in split) < 2:
        return tokens
    words = [Token(gloss, gloss) if (gloss := lexicon.IN_ENGLISH.get(t.text)) else t for t in split]
    for index in range(1, len(words)):
        if (words[index - 1].text, words[index].text) == ("work", "in"):
            words[index] = Token("at", "at")
    owner = next((index for index, word in enumerate(words[:4]) if word.text == "i"), 0)
    if owner and not any(word.text in lexicon.FILLERS | {"formerly", ","} for word in words[:owner]):
        rest = words[owner + 1 :]
        has_verb = any(word.key in lexicon.VERBS or word.text == "is" for word in rest[:2])
        return [
            Token("my", "my"),
            *reversed(words[:owner]),
            *([] if has_verb else [Token("is", "is")]),
            *rest,
        ]
    return words
