"""The words that keyword search works with. Stored texts and queries go through the same `terms`.

The keyword index holds these terms, so changing them needs a migration that rewrites every row. That is why
its stop words and endings are listed here, and a new language file does not add to them.
"""

import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

_STOP_WORDS = """
a about above after again all also am an and any anything are as at be because been before being both but by
can cannot could d did do does doing done during each else ever everything for from had has have having he
her here hers herself him himself his how i if in into is it its itself just ll m me might mine more most
much must my myself no nor not of off on once only onto or other our ours ourselves out over re really s
same shall she should so some something such t than that the their theirs them themselves then there these
they this those through to too until up us ve very was we were what when where whether which while who whom
whose why will with would you your yours yourself
aren couldn didn doesn hadn hasn haven isn shouldn wasn weren wouldn
ada adalah aja akan aku anda apa apakah atau bagaimana berapa dan dari deh dengan di dia dong gimana gue ini
itu juga kah kalau kami kamu kapan ke kenapa kita lah mana mereka nya oleh pada saja saya sih siapa sudah
tentang udah untuk ya yang
"""
# A question asks "did I buy", and the answer said "I bought". No stemmer joins those.
_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
child:children choose:chose,chosen come:came draw:drew,drawn drink:drank,drunk drive:drove,driven
eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
forget:forgot,forgotten get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hear:heard
hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt leave:left lend:lent lose:lost
make:made man:men mean:meant meet:met mouse:mice pay:paid ride:rode,ridden run:ran say:said see:saw,seen
sell:sold send:sent shoot:shot sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent
stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought
throw:threw,thrown tooth:teeth understand:understood wake:woke wear:wore,worn win:won woman:women
write:wrote,written
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_BASE_FORMS = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces between words, or endings joined to them.
_HAN_AND_HANGUL = "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc{_HAN_AND_HANGUL}"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are no letters to `re`.
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_INDIC}])+(?:\+\+|#(?!\w))?)")
_WHOLE_WORD = re.compile(f"[{_HAN_AND_HANGUL}]")
_NEGATED = re.compile(r"\b(?:don|won)['’]t\b")
_ACCENT = re.compile("[\u0300-\u036f]")
# Indonesian joins "my", "your" and "their" to the noun.
_POSSESSED = re.compile(r"(?!heroku$|sudoku$)([a-z]{4,})(?:ku|mu|nya)")
_LONGEST_WORD = 64
_stemmer = SnowballStemmer("english")


def terms(text: str) -> list[str]:
    """Stems without stop words, in order. Unspaced scripts give pairs of characters, and single ones."""
    found: list[str] = []
    for run, word in _TOKEN.findall(_NEGATED.sub("", unicodedata.normalize("NFKC", text).casefold())):
        if run:
            found += _WHOLE_WORD.findall(run)
            found += [run[start : start + 2] for start in range(len(run) - 1)]
        elif word not in STOP_WORDS:
            found.append(_stem(word[:_LONGEST_WORD]))
    return found


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))
    if possessed := _POSSESSED.fullmatch(word):
        word = possessed[1]
    return str(_stemmer.stem_word(_BASE_FORMS.get(word, word)))
