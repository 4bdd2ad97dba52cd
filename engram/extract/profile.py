"""The profile: what to call the user, in which language and style to answer, and when to ask before acting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engram.extract.clauses import STANDING, Clause, trimmed
from engram.extract.names import LANGUAGES, is_plausible_name, states_name
from engram.extract.sentences import Span, pattern
from engram.ids import derive_id


@dataclass(frozen=True)
class Wish:
    """One clause that belongs in the profile."""

    slot: str
    """As narrow as the words allow: `style/length` rather than `style`."""
    span: Span
    replaces: bool = False
    """Worded to replace all that was said on its subject."""
    label: str = ""
    """What a terse answer needs in front of it to stand alone."""

    @property
    def family(self) -> str:
        return self.slot.partition("/")[0]


_SOFTENER = (
    r"(?:(?:can|could|would) (?:you|u|we)|you (?:can|should|may|must)|i(?:'d| would)? (?:want|need|like|prefer) (?:you to|it if you|that you)"
    r"|please|pls|just|always|only|let's|try to|feel free to|from now on|going forward|in (?:the )?future|by default|make sure (?:to|you)"
    r"|tolong|mohon|selalu|mulai sekarang|kamu|kita|bisa|boleh|cukup|harus|wajib|kalau bisa|lebih baik)"
)
_POLITE = rf"(?:{_SOFTENER},? ){{0,4}}"
_PARTICLES = (
    r"(?:,? (?:please|pls|only|instead|always|though|too|thanks|ok|now|from now on|going forward|by default|with me|to me"
    r"|for me|(?:is|are) (?:fine|best|good|better|ok)|works?(?: best)?|aja|saja|ya+|yah|dong|deh|terus|kalau bisa|mulai sekarang|sama aku|ke aku))*[?]?$"
)
_ANSWERS = r"(?:answers|replies|responses|explanations|jawaban(?:nya|mu)?|balasan(?:nya|mu)?)"
_ANSWER_VERB = (
    r"(?:answer|reply|respond|talk|speak|chat|communicate|write (?:back|to me)|jawab(?:nya)?|balas(?:nya)?|bales|ngomong(?:nya)?"
    r"|bicara|ngobrol(?:nya)?)"
)
_I_PREFER = (
    r"(?:i(?:'d| would)?(?: really| much| generally| usually| do)? (?:prefer|like|want|love|rather|appreciate|hate|dislike|don't (?:like|want|need)|can't stand)"
    r"|(?:aku|saya|gue|gw)(?: lebih| paling| tidak| nggak| gak| ga| kurang)? (?:suka|mau|maunya|pengen|ingin|prefer|nyaman|senang))"
)

_TONGUE = rf"(?:(?:bahasa|bhs|british|american|plain|simple|brazilian) )?(?:{LANGUAGES}|bahasa)"
_LANGUAGE = pattern(
    rf"{_POLITE}(?:(?:{_I_PREFER} )?(?:to |we |you )?(?:{_ANSWER_VERB}\w{{0,4}}|use|stick (?:to|with)|switch to|continue|pakai|pake|gunakan|ganti(?: ke)?"
    rf"|(?:keep |give me |write )?(?:your |all |the )?{_ANSWERS}(?: should be)?)(?: (?:to|with) me| me| aku| saya)?(?: only| always)?"
    r"(?: in| using| dalam| dengan| pakai| pake)? "
    rf"|i(?:'d| would)? prefer |(?:aku|saya|gue|gw) lebih (?:suka|nyaman)(?: pakai| pake)? |i only (?:speak|understand|read) "
    r"|i'm (?:more|most) comfortable (?:in|with) |(?:my )?(?:preferred )?language(?: is|:)? |bahasa(?:nya|:) )"
    rf"{_TONGUE}(?: (?:and|or|dan|atau|not|bukan|over|rather than|instead of) {_TONGUE})?(?: (?:even|unless|when|whenever|kecuali|walaupun) .*)?{_PARTICLES}"
    rf"|(?:in )?{_TONGUE}(?: (?:please|pls|only|is fine|is best|works|aja|saja|ya|from now on)){{1,3}}$"
    r"|(?:bitte )?(?:antworte|sprich) .{0,20}(?:deutsch|englisch)|(?:háblame|respóndeme|responde) .{0,12}en \w+$|请?用(?:中文|英文)回[答复]"
)
_BARE_LANGUAGE = pattern(rf"(?:in |pakai |pake )?{_TONGUE}{_PARTICLES}")

_FACETS = {
    "length": r"short(?:er)?|brief(?:ly)?|concise(?:ly)?|terse|succinct|to the point|long(?:er)?|lengthy|detail(?:ed|s)?|thorough(?:ly)?"
    r"|in[- ]depth|verbose|wordy|rambl\w+|walls? of text|essays|(?:one|two|three|a few|\d+) (?:sentences?|lines?|words|paragraphs?)"
    r"|singkat(?:-singkat)?|pendek(?:-pendek)?|ringkas|padat|panjang(?:-panjang| lebar)?|kepanjangan|detil|rinci|lengkap|bertele-tele|intinya",
    "emoji": r"emojis?|emoticons?|emot",
    "format": r"bullet(?:s| points?| lists?)?|markdown|plain text|prose|tables|headings|numbered lists|step[- ]by[- ]step|poin(?:-poin)?",
    "tone": r"formal(?:ly)?|informal(?:ly)?|casual(?:ly)?|friendly|blunt(?:ly)?|direct|polite|professional|playful|frank|honest|simple"
    r"|sugar-?coat\w*|jargon|santai|sopan|baku|kaku|gaul|ramah|blak-blakan",
    "filler": r"fluff|filler|preambles?|small talk|pleasantries|disclaimers|apologi[sz]ing|apologies|flattery|basa[- ]basi",
}
_FACET = {name: pattern(rf"\b(?:{words})\b") for name, words in _FACETS.items()}
_QUALITY = rf"(?:{'|'.join(_FACETS.values())})"
_DEGREE = r"(?:(?:very|really|more|less|too|so|super|fairly|pretty|nice and|a bit|a|an|the|any|all the|with|in|to|under|straight|brutally|yang|yg|dengan|secara|lebih|agak|terlalu|pakai|pake|bahasa|gaya|banyak) ){0,3}"
_QUALITIES = rf"{_DEGREE}{_QUALITY}(?:(?: and| or| but| dan| tapi|,)? {_DEGREE}(?:{_QUALITY}|sweet|clear|jelas)){{0,3}}(?: tone| style| language| ones)?"
# Speaks of answers in general, so it holds whatever else the message asks for.
_LASTING_STYLE = pattern(
    rf"{_POLITE}(?:(?:{_I_PREFER}|prefers?|keep|make|give(?: me)?|no|kasih|beri) (?:all )?(?:your |my |the )?)?"
    rf"(?:{_QUALITIES},? {_ANSWERS}|{_ANSWERS} (?:should be |to be |kept |that are )?{_QUALITIES})(?: (?:with|without|unless|over|not|and|rather|tanpa|kecuali) .*)?{_PARTICLES}"
    rf"|{_I_PREFER} (?:it |things |you to be |it when you(?:'re| are) |(?:when |if )?you (?:use|keep it) |kalau (?:kamu )?jawab |dijawab )?{_QUALITIES}(?: (?:over|to|rather than) .{{1,30}})?{_PARTICLES}"
)
_STYLE = pattern(
    rf"{_POLITE}(?:(?:don't|do not|never|stop|no need (?:to|for)|no more|no|not|avoid|skip|cut|drop|lose|without|go easy on|jangan|tanpa"
    r"|(?:tidak|nggak|ngga|gak|ga) (?:usah|perlu)|gausah|langsung(?: ke)?) )?"
    rf"(?:(?:keep (?:it|things|them|everything|the tone)|be|being|stay|use|using|get|give me|{_ANSWER_VERB}(?: to me| me| with me)?) )?"
    rf"{_QUALITIES}(?: (?:in your {_ANSWERS}|when you {_ANSWER_VERB}|unless .*|kecuali .*|things|anything|it|ever|at all|max))?{_PARTICLES}"
)
_ASK_VERB = (
    r"(?:ask(?:ing)?|check(?:ing)?(?: in)? with me|check in|confirm(?:ing)?|double[- ]check with me|run (?:it|things|\w+) (?:by|past) me"
    r"|(?:get|wait for|need) my (?:ok|okay|approval|permission|go-ahead|confirmation|sign-off)|(?:tell|warn|consult|ping) me|let me know)"
)
_TANYA = r"(?:tanya(?:kan|in)?|nanya|konfirmasi|(?:minta )?(?:izin|ijin|persetujuan)|kabari|kabarin|bilang)"
_ASK_FIRST = pattern(
    rf"{_POLITE}(?:(?:before|if|when|whenever|for|anything) .{{3,90}} {_POLITE}{_ASK_VERB}(?: (?:with )?me)?(?: first)?{_PARTICLES}"
    rf"|{_ASK_VERB}(?: (?:with )?me)?(?: for (?:permission|confirmation|approval)| permission)?(?: only| always)? (?:first|before(?:hand)?)\b(?! (?:i|we|my|\d))"
    r"|(?:ask|check with me|confirm)(?: (?:with )?me)?(?: only)? (?:when|if|for anything)\b(?! (?:i|you have|you need)\b)"
    r"|(?:don't|do not|never) .{3,90} (?:without|unless you|until you|before) (?:ask|check|confirm|my (?:ok|okay|approval|permission|say|go-ahead|confirmation))"
    r"|(?:no need to|(?:you )?(?:don't|do not|never) (?:need to|have to|bother)|stop) (?:ask|check(?:ing)? with me|confirm)(?! me (?:about|how|what))"
    r"|(?:don't|do not|never) ask(?: me)?(?: (?:first|before|for (?:permission|confirmation))\b|$)"
    r"|(?:go ahead|do it|act|proceed)\b.{0,40} without (?:asking|checking|confirm)"
    rf"|{_TANYA}(?: (?:ke |sama )?(?:aku|saya|gue|gw))? (?:dulu|dahulu|terlebih dahulu|sebelum|hanya|cuma)\b"
    rf"|(?:sebelum|kalau|kalo|jika) .{{3,90}} {_TANYA}(?: (?:ke |sama )?(?:aku|saya|gue|gw))? (?:dulu|dahulu)"
    rf"|jangan .{{3,90}} (?:tanpa|sebelum) {_TANYA}|(?:(?:tidak|nggak|ngga|gak|ga) (?:usah|perlu)|gausah) {_TANYA})"
)
_REPLACING = pattern(
    r"\b(?:only (?:ask|check|confirm)|(?:ask|confirm)(?: me)? only|no need to (?:ask|check|confirm)|(?:need|have) to ask"
    rf"|stop asking|don't (?:bother )?ask|without asking$|instead$|(?:usah|perlu|gausah) {_TANYA}|{_TANYA} (?:hanya|cuma))"
)
_ONE_OFF = pattern(r"\b(?:this (?:time|once|one)|for now|for this|just now|today|kali ini|yang ini|untuk sekarang)\b")
_GENERAL = pattern(r"\b(?:any\w*|every\w*|apa ?pun|apa-apa)\b")
_WORD = re.compile(r"\w+")
_JOINT = pattern(r" (?:and|dan|&|or just|lalu) ")
_CONDITION = pattern(r"(?:before|if|when|whenever|for anything|sebelum|kalau|kalo|jika)\b")

_QUESTIONS = {
    "name": pattern(
        r"(?:what|how) (?:should|shall|do|can|may|would you like me to|do you want me to) (?:i )?(?:call|address) you"
        r"|what(?:'s| is) your name|like to be called|who am i (?:talking|speaking)|siapa nama(?:mu| kamu| anda)"
        r"|nama(?:mu| kamu| anda) siapa|panggil(?: kamu| anda)? (?:apa|siapa)"
    ),
    "language": pattern(r"(?:what|which) language (?:do you prefer|should (?:i|we) (?:use|speak|answer|reply|chat)|would you like (?:me|us) to (?:use|answer|reply))\W*$|(?:mau|pakai|pake) bahasa apa"),
    "style": pattern(rf"\b(?:like|prefer|want|mau|suka)\b.*\b{_ANSWERS}|\bhow (?:should i|would you like me to) (?:answer|reply|respond)\?"),
}
_LABELS = {"name": "Name: ", "language": "Language: ", "style": "Answer style: "}


def slot_of(words: str) -> str | None:
    """The slot of one clause, taken by itself."""
    if states_name(words):
        return "name"
    if _LANGUAGE.match(words):
        return "language"
    if _ASK_FIRST.match(words):
        return f"ask_first/{derive_id(_WORD.findall(words.casefold()))}"
    if _LASTING_STYLE.match(words) or _STYLE.match(words):
        return _style_slot(words)
    return None


def wishes(text: str, clauses: Sequence[Clause], asked: str = "") -> list[Wish]:
    """`text` comes from `hide_quotations`, and `asked` is the assistant's message that it answers."""
    found = list(_stated(text, clauses))
    if not found:
        return list(_terse_answer(text, clauses, asked))
    if any(wish.family == "name" for wish in found):
        return found + list(_bare_language(text, clauses))
    others = [clause for clause in clauses if not any(overlap(clause.span, wish.span) for wish in found)]
    has_request = any(clause.mood in ("question", "command") for clause in others) or clauses[-1].sentence.end < len(text.rstrip())
    found = [wish for wish in found if _lasts(text, wish, has_request)]
    return found + list(_bare_language(text, others)) if found else []


def overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def _style_slot(words: str) -> str:
    return next(f"style/{name}" for name, facet in _FACET.items() if facet.search(words))


def _stated(text: str, clauses: Sequence[Clause]) -> Iterator[Wish]:
    taken_to = 0
    for index, clause in enumerate(clauses):
        if clause.span.start < taken_to:
            continue
        span = _with_dependants(text, clause, clauses[index + 1 : index + 6])
        for wish in _wishes_in(text, span) or _wishes_in(text, clause.span):
            taken_to = wish.span.end
            yield wish


def _with_dependants(text: str, clause: Clause, following: Sequence[Clause]) -> Span:
    """A rule on asking often runs over commas: "before you send, pay or delete anything, ask me"."""
    span = clause.span
    is_open = bool(_CONDITION.match(span.of(text)))
    for other in following:
        words = other.span.of(text)
        if other.sentence != clause.sentence:
            break
        if is_open:
            span = Span(span.start, other.span.end)
            is_open = not _ASK_FIRST.match(span.of(text))
        elif _ASK_FIRST.match(span.of(text)) and other.lead == ", " and not _wishes_in(text, other.span):
            if not re.match(r"(?i)\w+ing\b|or |atau |especially|except|\w+( \w+)?$|.* (or|atau) ", words):
                break
            span = Span(span.start, other.span.end)
        else:
            break
    return span if _ASK_FIRST.match(span.of(text)) else clause.span


def _wishes_in(text: str, span: Span) -> list[Wish]:
    """ "Call me Sam and keep it short" is two wishes; "ask before you send and pay" is one."""
    joint = _JOINT.search(text, *span)
    if not joint:
        return _wish(text, span)
    left = _wish(text, Span(span.start, joint.start()))
    right = _wishes_in(text, trimmed(text, Span(joint.end(), span.end)))
    if left and right and left[0].family != right[0].family:
        return left + right
    return _wish(text, span) or left + right


def _wish(text: str, span: Span) -> list[Wish]:
    words = span.of(text)
    is_real_question = words.endswith("?") and not re.match(r"(?i)(can|could|would|bisa|boleh) ", words)
    slot = None if is_real_question else slot_of(words)
    return [Wish(slot, span, bool(_REPLACING.search(words)))] if slot else []


def _lasts(text: str, wish: Wish, has_request: bool) -> bool:
    """Next to a request, "keep it short" is about that request alone."""
    words = wish.span.of(text)
    around = text[max(0, wish.span.start - 30) : wish.span.end + 30]
    if _ONE_OFF.search(around):
        return False
    if STANDING.search(around) or _LASTING_STYLE.match(words) or re.match(_I_PREFER, words, re.IGNORECASE):
        return True
    if wish.family == "ask_first" and _GENERAL.search(words):
        return True
    # "shorter" or "more detail" alone is about the last answer.
    is_fragment = wish.family == "style" and re.fullmatch(rf"(?i){_DEGREE}{_QUALITY}( please| pls| dong)?", words)
    return not has_request and not is_fragment


def _bare_language(text: str, clauses: Sequence[Clause]) -> Iterator[Wish]:
    """Among other wishes, the name of a language is enough: "jawab singkat, bahasa Indonesia"."""
    for clause in clauses:
        words = clause.span.of(text)
        if _BARE_LANGUAGE.match(words) and not _LANGUAGE.match(words):
            yield Wish("language", clause.span)


def _terse_answer(text: str, clauses: Sequence[Clause], asked: str) -> Iterator[Wish]:
    questions = re.findall(r"[^.!?\n]+\?", asked[-400:])
    if len(questions) != 1 or not clauses or len(text) > 80:
        return
    span = clauses[0].span
    words = span.of(text)
    if _QUESTIONS["name"].search(questions[0]) and is_plausible_name(words):
        yield Wish("name", span, label=_LABELS["name"])
    elif _QUESTIONS["language"].search(questions[0]) and _BARE_LANGUAGE.match(words):
        yield Wish("language", span, label=_LABELS["language"])
    elif _QUESTIONS["style"].search(questions[0]) and _STYLE.match(words):
        yield Wish(_style_slot(words), span, label=_LABELS["style"])
