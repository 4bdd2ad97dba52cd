"""The ways in which people ask for a language, a style of answer, or a question before an action."""

from engram.extract.names import LANGUAGES
from engram.extract.sentences import pattern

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
ANSWERS = r"(?:answers|replies|responses|explanations|jawaban(?:nya|mu)?|balasan(?:nya|mu)?)"
_ANSWER_VERB = (
    r"(?:answer|reply|respond|talk|speak|chat|communicate|write (?:back|to me)|jawab(?:nya)?|balas(?:nya)?|bales|ngomong(?:nya)?"
    r"|bicara|ngobrol(?:nya)?)"
)
I_PREFER = (
    r"(?:i(?:'d| would)?(?: really| much| generally| usually| do)? (?:prefer|like|want|love|rather|appreciate|hate|dislike|don't (?:like|want|need)|can't stand)"
    r"|(?:aku|saya|gue|gw)(?: lebih| paling| tidak| nggak| gak| ga| kurang)? (?:suka|mau|maunya|pengen|ingin|prefer|nyaman|senang))"
)

_TONGUE = rf"(?:(?:bahasa|bhs|british|american|plain|simple|brazilian) )?(?:{LANGUAGES}|bahasa)"
LANGUAGE = pattern(
    rf"{_POLITE}(?:(?:{I_PREFER} )?(?:to |we |you )?(?:{_ANSWER_VERB}\w{{0,4}}|use|stick (?:to|with)|switch to|continue|pakai|pake|gunakan|ganti(?: ke)?"
    rf"|(?:keep |give me |write )?(?:your |all |the )?{ANSWERS}(?: should be)?)(?: (?:to|with) me| me| aku| saya)?(?: only| always)?"
    r"(?: in| using| dalam| dengan| pakai| pake)? "
    rf"|i(?:'d| would)? prefer |(?:aku|saya|gue|gw) lebih (?:suka|nyaman)(?: pakai| pake)? |i only (?:speak|understand|read) "
    r"|i'm (?:more|most) comfortable (?:in|with) |(?:my )?(?:preferred )?language(?: is|:)? |bahasa(?:nya|:) )"
    rf"{_TONGUE}(?: (?:and|or|dan|atau|not|bukan|over|rather than|instead of) {_TONGUE})?(?: (?:even|unless|when|whenever|kecuali|walaupun) .*)?{_PARTICLES}"
    rf"|(?:in )?{_TONGUE}(?: (?:please|pls|only|is fine|is best|works|aja|saja|ya|from now on)){{1,3}}$"
    r"|(?:bitte )?(?:antworte|sprich) .{0,20}(?:deutsch|englisch)|(?:háblame|respóndeme|responde) .{0,12}en \w+$|请?用(?:中文|英文)回[答复]"
)
BARE_LANGUAGE = pattern(rf"(?:in |pakai |pake )?{_TONGUE}{_PARTICLES}")

# Two wishes in one facet cannot both hold, while wishes in different facets add up.
_FACETS = {
    "length": r"short(?:er)?|brief(?:ly)?|concise(?:ly)?|terse|succinct(?:ly)?|to the point|long[- ]winded|long(?:er)?|lengthy"
    r"|detail(?:ed|s)?|thorough(?:ly)?|in[- ]depth|verbose|wordy|rambl\w+|walls? of text|essays|brevity|elaborate"
    r"|comprehensive|one[- ]liners|(?:one|two|three|a few|a couple of|\d+) (?:sentences?|lines?|words|paragraphs?)"
    r"|singkat(?:-singkat)?|pendek(?:-pendek)?|ringkas|padat|panjang(?:-panjang| lebar)?|kepanjangan|detil|mendetail"
    r"|(?:te?r)?(?:pe)?rinci|lengkap|mendalam|bertele-tele|intinya|seperlunya",
    "tone": r"formal(?:ly)?|informal(?:ly)?|casual(?:ly)?|friendly|polite(?:ly)?|professional(?:ly)?|playful|relaxed|warm"
    r"|serious|santai|sopan|baku|kaku|gaul|ramah|resmi",
    "candour": r"blunt(?:ly)?|direct|frank|honest|gentle|sugar-?coat\w*|blak-blakan|jujur",
    "level": r"simple|technical|jargon|sederhana|simpel|teknis",
    "emoji": r"emojis?|emoticons?|emot",
    "format": r"bullet(?:s| points?| lists?)?|prose|numbered lists|poin(?:-poin)?",
    "markup": r"markdown|plain text",
    "tables": r"tables",
    "headings": r"headings",
    "steps": r"step[- ]by[- ]step",
    "examples": r"examples|contoh",
    "filler": r"fluff|filler|waffle|preambles?|small talk|pleasantries|basa[- ]basi",
    "disclaimers": r"disclaimers",
    "apologies": r"apologi[sz]ing|apologies",
    "flattery": r"flattery",
}
FACETS = {name: pattern(rf"\b(?:{words})\b") for name, words in _FACETS.items()}
QUALITY = rf"(?:{'|'.join(_FACETS.values())})"
DEGREE = r"(?:(?:very|really|more|less|too|so|super|fairly|pretty|nice and|a bit|a|an|the|any|all the|with|in|to|under|straight|brutally|yang|yg|dengan|secara|lebih|agak|terlalu|pakai|pake|bahasa|gaya|banyak) ){0,3}"
QUALITIES = rf"{DEGREE}{QUALITY}(?:(?: and| or| but| dan| tapi|,)? {DEGREE}(?:{QUALITY}|sweet|clear|jelas)){{0,3}}(?: tone| style| language| ones)?"
# Speaks of answers in general, so it holds whatever else the message asks for.
LASTING_STYLE = pattern(
    rf"{_POLITE}(?:(?:{I_PREFER}|prefers?|keep|make|give(?: me)?|no|kasih|beri) (?:all )?(?:your |my |the )?)?"
    rf"(?:{QUALITIES},? {ANSWERS}|{ANSWERS} (?:should be |to be |kept |that are )?{QUALITIES})(?: (?:with|without|unless|over|not|and|rather|tanpa|kecuali) .*)?{_PARTICLES}"
    rf"|{I_PREFER} (?:it |things |you to be |it when you(?:'re| are) |(?:when |if )?you (?:use|keep it) |kalau (?:kamu )?jawab |dijawab )?{QUALITIES}(?: (?:over|to|rather than) .{{1,30}})?{_PARTICLES}"
)
STYLE = pattern(
    rf"{_POLITE}(?:(?:don't|do not|never|stop|no need (?:to|for)|no more|no|not|avoid|skip|cut|drop|lose|without|go easy on|jangan|tanpa"
    r"|(?:tidak|nggak|ngga|gak|ga) (?:usah|perlu)|gausah|langsung(?: ke)?) )?"
    rf"(?:(?:keep (?:it|things|them|everything|the tone)|be|being|stay|use|using|get|give me|{_ANSWER_VERB}(?: to me| me| with me)?) )?"
    rf"{QUALITIES}(?: (?:in your {ANSWERS}|when you {_ANSWER_VERB}|unless .*|kecuali .*|things|anything|it|ever|at all|max))?{_PARTICLES}"
)
ASK_VERB = (
    r"(?:ask(?:ing)?|check(?:ing)?(?: in)? with me|check in|confirm(?:ing)?|double[- ]check with me|run (?:it|things|\w+) (?:by|past) me"
    r"|(?:get|wait for|need) my (?:ok|okay|approval|permission|go-ahead|confirmation|sign-off)|(?:tell|warn|consult|ping) me|let me know)"
)
TANYA = r"(?:tanya(?:kan|in)?|nanya|konfirmasi|(?:minta )?(?:izin|ijin|persetujuan)|kabari|kabarin|bilang)"
ASK_FIRST = pattern(
    rf"{_POLITE}(?:(?:before|if|when|whenever|for|anything) .{{3,90}} {_POLITE}{ASK_VERB}(?: (?:with )?me)?(?: first)?{_PARTICLES}"
    rf"|{ASK_VERB}(?: (?:with )?me)?(?: for (?:permission|confirmation|approval)| permission)?(?: only| always)? (?:first|before(?:hand)?)\b(?! (?:i|we|my|\d))"
    r"|(?:ask|check with me|confirm)(?: (?:with )?me)?(?: only)? (?:when|if|for anything)\b(?! (?:i|you have|you need)\b)"
    r"|(?:don't|do not|never) .{3,90} (?:without|unless you|until you|before) (?:ask|check|confirm|my (?:ok|okay|approval|permission|say|go-ahead|confirmation))"
    r"|(?:no need to|(?:you )?(?:don't|do not|never) (?:need to|have to|bother)|stop) (?:ask|check(?:ing)? with me|confirm)(?! me (?:about|how|what))"
    r"|(?:don't|do not|never) ask(?: me)?(?: (?:first|before|for (?:permission|confirmation))\b|$)"
    r"|(?:go ahead|do it|act|proceed)\b.{0,40} without (?:asking|checking|confirm)"
    rf"|{TANYA}(?: (?:ke |sama )?(?:aku|saya|gue|gw))? (?:dulu|dahulu|terlebih dahulu|sebelum|hanya|cuma)\b"
    rf"|(?:sebelum|kalau|kalo|jika) .{{3,90}} {TANYA}(?: (?:ke |sama )?(?:aku|saya|gue|gw))? (?:dulu|dahulu)"
    rf"|jangan .{{3,90}} (?:tanpa|sebelum) {TANYA}|(?:(?:tidak|nggak|ngga|gak|ga) (?:usah|perlu)|gausah) {TANYA})"
)

_LABELS = {
    slot: pattern(rf"(?:my )?(?:{label})$")
    for slot, label in {
        "name": r"(?:full |real |user's )?name|nama(?: lengkap)?",
        # Apart from the name, so that "Name: Samuel" and "Nickname: Sam" both stay until a new introduction.
        "name/called": r"what to call (?:them|me|him|her)|call (?:them|me)|nickname|preferred name|goes by"
        r"|(?:nama )?panggilan",
        "language": r"(?:preferred |reply |answer )?language|bahasa",
        "style": r"(?:answer |reply |response |communication )?style|answers|replies|gaya(?: jawaban| bahasa)?"
        r"|jawaban",
        "style/tone": r"tone",
        "ask_first": r"ask (?:first|before)|when to ask(?: first)?",
    }.items()
}


def label_slot(label: str) -> str | None:
    """The slot that the words before a colon name."""
    return next((slot for slot, words in _LABELS.items() if words.match(label)), None)
