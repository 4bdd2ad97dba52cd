"""Cheap checks of whether a model's sentence stays with the text that it was given."""

import re
import unicodedata

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+|[^\W\d_{_UNSPACED}]+")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")

_COMMON = {
    "en": "the a an is are was were be been am i my me we our you your he she his her it its they their "
    "them this that to of in on at for with from by and or but not has have had do does did will would "
    "can should as so if what when who there s t m don doesn user users",
    "id": "aku saya gue gw kamu dia kami kita ku nya yang dan di ke dari tidak nggak gak ga bukan ini itu "
    "ada adalah untuk dengan pakai aja saja ya sudah udah akan mau ingin suka kalau dulu sebelum pengguna",
    "fr": "le la les l un une des de du est sont je j il elle ne pas et à au pour avec mon ma son sa que "
    "utilisateur utilisatrice",
    "es": "el la los las un una de del es son yo mi su no y en con para por que al tiene usuario usuaria",
    "pt": "o os um uma de da é são eu meu minha não e em com para que tem usuário utilizador",
    "de": "der die das ein eine ist sind ich mein meine nicht kein keine und mit für von zu hat nutzer "
    "benutzer",
    "it": "il lo gli un una di è sono io mio mia non e con per che ha utente",
    "nl": "de het een ik mijn niet geen en met voor van heeft gebruiker",
}
_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _COMMON.items()}
_OTHER_FILLER = "assistant agent asisten subagent said says named called 用户 ユー ーザ ザー"
_FILLER = frozenset(_OTHER_FILLER.split()).union(*_BY_LANGUAGE.values())
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve",
    "nol satu dua tiga empat lima enam tujuh delapan sembilan sepuluh sebelas",
)
_DIGITS = {word: str(number) for words in _NUMBER_WORDS for number, word in enumerate(words.split())}
_NEGATION = re.compile(
    r"(?i)\b(?:no|nope|not|never|cannot|without|dislikes?|avoids?|dont|doesnt|cant"
    r"|tidak|tak|nggak|gak|ga|bukan|jangan|tanpa|belum)\b|n['’]t\b"
)
_CAPITALISED = re.compile(r"(?<![\w'’])[^\W\d_a-z][^\W\d_]+")
_SENTENCE_END = re.compile(r"[.!?](?=\s|\Z)|[\n。！？]")


def words(text: str) -> list[str]:
    """Lower-cased; scripts that are written without spaces give pairs of characters."""
    found = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if len(word) > 2 and _UNSPACED_LETTER.match(word):
            found += [word[start : start + 2] for start in range(len(word) - 1)]
        else:
            found.append(word)
    return found


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut so that most inflections agree."""
    return {_stem(word) for word in words(text) if word not in _FILLER}


def _stem(word: str) -> str:
    word = _DIGITS.get(word, word)
    if word.isdigit():
        return word.lstrip("0") or "0"
    return re.sub(r"(?<=...)(?:ing|ed|es|e|s|nya|ku)$|(?<=^us)(?:ing|ed|es|e)$", "", word)[:5]


def share_found(claim: str, source: str) -> float:
    """How much of the claim's wording the source has, from 0 to 1."""
    claimed = stems(claim)
    return len(claimed & stems(source)) / len(claimed) if claimed else 0.0


def invents(claim: str, source: str) -> bool:
    """Whether the claim has a name or a number that the source lacks."""
    specifics = stems(" ".join([*re.findall(r"\d+", claim), *_names(claim)]))
    found = stems(source)
    # An abbreviation in the source, such as "Sept", supports the whole word.
    return any(stem.isdigit() or found.isdisjoint({stem[:3], stem[:4]}) for stem in specifics - found)


def _names(text: str) -> list[str]:
    names = []
    for match in _CAPITALISED.finditer(text):
        before = text[: match.start()].rstrip(" \"'(*-")
        opens_sentence = not before or before[-1] in ".!?:;\n"
        is_subject = re.match(r"['’]s\b| (?:is|was|has|lives|works|owns|likes)\b", text[match.end() :])
        if match[0][0].isupper() and (is_subject or not opens_sentence):
            names.append(match[0])
    return names


def negates(text: str) -> bool:
    return bool(_NEGATION.search(text))


def language(text: str) -> str | None:
    """A rough guess from the script or the commonest words. None where nothing tells."""
    letters = [letter for letter in text[:1000] if letter.isalpha()]
    other_script = [letter for letter in letters if letter > "\u036f" and not "\u1e00" <= letter <= "\u1eff"]
    if len(other_script) * 3 > len(letters):
        return "unspaced" if _UNSPACED_LETTER.match(other_script[0]) else "other script"
    said = words(text[:1000])
    counts = {name: sum(word in common for word in said) for name, common in _BY_LANGUAGE.items()}
    best = max(counts, key=counts.__getitem__)
    if counts[best]:
        return best
    return None if "".join(letters).isascii() else "other"


def is_translation(claim: str, source: str) -> bool:
    claimed, said = language(claim), language(source)
    return claimed is not None and claimed != (said or "en")


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote stands, whatever a model did to its case, spacing and punctuation."""
    if not (parts := re.findall(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+", quote)[:200]):
        return None
    letter = rf"[^\W_{_UNSPACED}]"
    start, end = (
        "" if _UNSPACED_LETTER.match(part) else edge
        for part, edge in ((parts[0], f"(?<!{letter})"), (parts[-1], f"(?!{letter})"))
    )
    if exact := re.search(start + re.escape(quote.strip()) + end, text):
        return exact.span()
    loose = re.search(start + r"[\W_]{0,20}".join(map(re.escape, parts)) + end, text, re.I)
    return loose.span() if loose else None


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    earlier = [match.end() for match in _SENTENCE_END.finditer(text) if match.end() <= start]
    later = _SENTENCE_END.search(text, max(start, end - 1))
    return (earlier[-1] if earlier else 0), (later.end() if later else len(text))
