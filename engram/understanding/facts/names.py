"""Telling "call me Sam" from "call me tomorrow", and "I'm Sam" from "I'm Swedish"."""

import re

from engram.text.dates import WEEKDAYS
from engram.text.sentences import pattern
from engram.text.words import is_common_word

_TONGUES = """
english indonesian indonesia indo inggris malay melayu javanese jawa sundanese sunda spanish spanyol french
prancis  german jerman dutch belanda italian portuguese russian ukrainian polish czech swedish norwegian
danish finnish  greek turkish arabic arab hebrew persian farsi hindi urdu bengali tamil thai vietnamese
tagalog filipino chinese  mandarin cantonese japanese jepang korean korea swahili romanian hungarian catalan
"""
LANGUAGES = "|".join(_TONGUES.split())
_PEOPLES = """
american mexican indian asian african european kenyan cuban chilean moroccan syrian belgian irish welsh
swiss kiwi aussie israeli iraqi saudi pakistani bangladeshi nepali somali latino latina hispanic british
scottish canadian australian austrian brazilian argentinian argentine colombian peruvian venezuelan bolivian
ecuadorian jamaican haitian dominican nigerian ghanaian ethiopian egyptian algerian tunisian ugandan
tanzanian zimbabwean senegalese sudanese lebanese jordanian palestinian iranian kurdish afghan armenian
georgian malaysian singaporean taiwanese burmese cambodian mongolian balinese batak serbian croatian bosnian
bulgarian albanian slovak slovenian estonian latvian lithuanian icelandic maltese scandinavian caucasian
texan californian muslim islam jewish christian kristen katolik catholic protestant anglican lutheran mormon
hindu sikh jain quaker orthodox vegan pescatarian celiac coeliac aries taurus gemini virgo libra scorpio
capricorn pisces
"""
_BELONGING = pattern(rf"(?:{LANGUAGES}|{'|'.join(_PEOPLES.split())}|\w{{3,}}ist)$")
# What follows "call me" without being a name, and is not an everyday English word.
_OTHER_WORDS = """
asap tmrw tmr idk dunno nope nah lol hmm ok okay whatever anytime sometime nanti besok kalau kalo jika lagi
apa siapa terserah bebas rahasia saja aja dulu ya jam pas saat ketika setelah lewat di ke dengan tidak nggak
capek cape sibuk ngantuk lapar laper bingung pusing malas males baru makasih mantap sip siap baik bukan gak
ga belum sudah udah mau salah ada itu ini yang sekarang halo hai
"""
_NOT_A_NAME = frozenset([*WEEKDAYS, *_OTHER_WORDS.split()])
# Everyday words that people go by.
_NAMELIKE = """
bill bob mark max will rose grace joy hope dawn jack rob pat sue ray ash sky jay dan don frank nick pip kit
tom ben boss chief captain doc van de der von bin ivy holly lily robin river sunny mike jo al ed mo
"""
_WORD_NAMES = frozenset(_NAMELIKE.split())
# Where a wording would do for a product as well, only a familiar name counts.
_SHORT_NAMES = """
abby alex ali amy ana andy ann anna becky bea beth bo charlie chris dave dee eddie eli ella emma eva fred
gabe greg jake jamie jeff jen jenny jess jim joe john jon josh kat kate katie ken kim lee leo lisa liz lou
lucy maggie maria matt meg mel mia nat nate nina pete phil ron sam sammy sara sarah steve ted tess theo
tim tina tony vic zach zoe adi agus andi ayu budi dewi dian dika eka putri rina rio rizky sari siti tono
"""
_FAMILIAR = _WORD_NAMES | frozenset(_SHORT_NAMES.split())
_FUNCTION_WORD = pattern(
    r"(?:a|an|the|at|on|in|if|when|after|before|back|later|now|today|tonight|tomorrow|not|no|yes|that|this"
    r"|it|what|why|anything|nothing|something|maybe|so|out|up|by|i|my|me|you|and|or|is|of|to|for|with|from"
    r"|crazy|old|stupid|lazy)$"
)
_WORD = r"[^\W\d_][\w.\x27-]*"
_NAME = rf"[\"\x27“*]*(?P<name>{_WORD}(?: {_WORD}){{0,3}}?)[\"\x27”*]*"
_END = (
    r"(?: (?:please|pls|instead|now|from now on|going forward|for short|though|then|here|is fine|will do"
    r"|works|for me|aja|saja|ya+|yah|dong|deh|bro|kak|sis|mulai sekarang"
    r"|(?:not|bukan|instead of|from|dari) \w+"
    r"|\(\w+/\w+\)))*\??$"
)
_TELLS_NAME = pattern(
    r"(?:(?:you can|you should|sekarang|u can|you may|can you|could you|please|just|feel free to"
    r"|from now on|i'd like you to"
    r"|i want you to|i'd rather you|everyone|everybody|(?:most )?people|(?:my )?friends|they|kamu|bisa"
    r"|boleh|cukup|tolong|mulai sekarang) ){0,3}"
    r"(?:calls? me|sebut (?:saja|aja)(?: aku| saya)?|address me as|i(?:'ve)? changed my name to|i(?:'m"
    r"| am) known as|i(?:'d"
    r"| would)? (?:prefer|like) to be (?:addressed|known) as|refer to me as|i (?:usually |now )?go by"
    r"|i(?:'d)? (?:(?:prefer|like|want) (?:to be|being)|rather be) called|i(?:'m| am) called"
    r"|my (?:first |full |preferred |real |nick)?name(?:'s| is)(?: actually| now)?|(?:the )?name's"
    r"|panggil(?: aja| saja)?(?: aku| saya| gue| gw| gua)(?: dengan| aja| saja)?|panggil (?:aja|saja)"
    r"|(?<=cukup )panggil|(?<=boleh )panggil|(?<=bisa )(?:di)?panggil|dipanggil(?:nya)?"
    r"|panggilnya|panggil(?= \w+ (?:aja|saja))|nama(?: panggilan| lengkap)?(?:ku| aku| saya| gue"
    r"| gw)(?: adalah| itu)?|(?:aku |saya )?(?:biasa |biasanya )dipanggil|(?:aku|saya) dipanggil|panggilanku"
    rf"|ich heiße|mein name ist|nenn mich|me llamo|llámame|je m'appelle|appelle-moi|meu nome é) {_NAME}{_END}"
)
_IS_NAME = pattern(
    rf"{_NAME}(?: is|\x27s) (?:(?:my|the) name|what (?:people|everyone|friends|you can) calls? me)$"
)
_OTHER_NAME = r"(?:nick ?name|(?:first|middle|last|short|given|english) name|surname)"
_ROUNDABOUT = [
    pattern(source)
    for source in (
        rf"(?:(?:you can|just|please) )*(?:use|go with|call me by|i (?:go by|prefer|use)) my {_OTHER_NAME}"
        rf"(?: instead| please)?(?:[,:]| -| which is|, which is)? {_NAME}{_END}",
        r"(?:(?:don't|do not|never|nobody|no one) calls? me|stop calling me"
        r"|jangan panggil(?: aku| saya| gue)?)"
        rf" {_WORD}(?: {_WORD})?(?: anymore| lagi)?[,;.] (?:it's|it is|just|i prefer|use|say|cukup|panggil)"
        rf"(?: just)? {_NAME}{_END}",
        rf"(?:{_WORD}, (?:but |or )?)?(?:just )?{_NAME} for short$",
        rf"{_NAME} (?:aja |saja )?(?:manggilnya|panggilnya|panggilannya){_END}",
    )
]
_SUFFICES = pattern(
    rf"(?P<just>just |plain |cukup )?{_NAME} (?:is (?:fine|good|ok|okay|enough)|works|will do|aja|saja){_END}"
)
_INTRODUCES = pattern(rf"(?:i'm|i am|aku|saya|gue) {_NAME}{_END}")
_ANNOUNCES = pattern(rf"(?:this is|it's|i prefer|ini|panggil) {_NAME}{_END}")
_IS_HERE = pattern(rf"(?:just )?{_NAME} (?:here|speaking|di sini|is fine|works|will do)$")
_GREETS = pattern(r"\b(?:hi|hey|hello|yo|halo|hai|to meet you)\b")
_PRESENTS = pattern(r"\b(?:kenalin|perkenalkan|salam kenal)\b")
_TERSE = pattern(rf"(?:just |it's |i'm |i am |aku |saya |panggil )?{_NAME}{_END}")
_CHINESE = re.compile(r"(?:我叫|叫我|我的名字是)(?![你他她])\w{1,3}(?:就好|就行|吧)?$")


def states_name(words: str) -> bool:
    """Whether a clause gives the speaker's name, and nothing else."""
    if match := _TELLS_NAME.match(words) or _IS_NAME.match(words):
        return _could_be_name(match["name"], is_expected="name" in words[: match.start("name")].lower())
    if match := _INTRODUCES.match(words):
        parts = match["name"].split()
        is_written_as_name = all(part[0].isupper() and not part.isupper() for part in parts)
        return (
            (is_written_as_name or match["name"] in _FAMILIAR - _WORD_NAMES)
            and _could_be_name(match["name"], is_expected=False)
            and (parts[0].lower() in _WORD_NAMES or not is_common_word(parts[0]))
            and not any(_BELONGING.match(part) for part in parts)
        )
    return bool(_CHINESE.match(words))


def roundabout_name(words: str) -> str | None:
    """The name in "use my nickname, Bo" or "don't call me Robert, it's Rob"."""
    match = next(filter(None, (wording.match(words) for wording in _ROUNDABOUT)), None)
    return match["name"] if match and _could_be_name(match["name"], is_expected=False) else None


def sufficient_name(words: str, asked: str, *, follows_name: bool) -> str | None:
    """The name in "just Sam is fine". `asked` may have called them Samuel, or have offered Postgres."""
    if not (match := _SUFFICES.match(words)) or not _is_only_a_name(name := match["name"]):
        return None
    is_familiar = name.lower() in _FAMILIAR
    if follows_name:
        return name if is_familiar or name.istitle() else None
    shortens = re.search(rf"(?:[Hh]i|[Hh]ello|,) {re.escape(name.title())}[a-z]+[.!,]", asked)
    return name if match["just"] and (shortens or (is_familiar and "?" not in asked)) else None


def greets_with_name(around: str, words: str, other_wishes: int) -> bool:
    """Whether a clause gives a name in a way that takes a greeting, or other wishes, to be sure of."""
    match = _ANNOUNCES.match(words) or _IS_HERE.match(words) or _INTRODUCES.match(words)
    # A name alone, as in "Sam. English. Short answers. Ask first."
    if not match and other_wishes > 2 and words.istitle():
        match = _TERSE.match(words)
    if not match:
        return False
    parts = match["name"].split()
    if not _is_only_a_name(match["name"]):
        return False
    signs = other_wishes + bool(_GREETS.search(around)) + 2 * bool(_PRESENTS.search(around))
    if all(part.istitle() for part in parts):
        return signs > 0
    # In lower case, "aku mager" and "im hungover" look just like a name.
    return signs > 1 and len(parts) == 1 and not parts[0].endswith(("ed", "ing"))


def answered_name(answer: str, *, is_all: bool) -> str | None:
    """The name in an answer to "What should I call you?". `is_all`: nothing else was asked or said."""
    if not (match := _TERSE.match(answer)) or answer.endswith("?"):
        return None
    name = match["name"]
    return name if (_could_be_name(name, is_expected=False) if is_all else _is_only_a_name(name)) else None


def _is_only_a_name(name: str) -> bool:
    return _could_be_name(name, is_expected=False) and not any(
        _BELONGING.match(part) or (is_common_word(part) and part.lower() not in _WORD_NAMES)
        for part in name.split()
    )


def _could_be_name(name: str, *, is_expected: bool) -> bool:
    parts = name.split()
    if any(part.lower() in _NOT_A_NAME or (len(part) > 1 and _FUNCTION_WORD.match(part)) for part in parts):
        return False
    lower_case = [part for part in parts if part.islower()]
    if len(parts) == 1 and is_expected:
        return not (lower_case and name.endswith(("ed", "ing", "ong")) and is_common_word(name))
    return len(lower_case) <= 2 and all(
        part in _WORD_NAMES or not is_common_word(part) for part in lower_case
    )
