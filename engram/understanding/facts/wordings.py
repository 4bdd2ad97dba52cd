"""The ways in which people ask for a language, a style of answer, or a question before an action."""

from engram.text.sentences import pattern
from engram.understanding.facts.names import LANGUAGES

_SOFTENER = (
    r"(?:(?:can|could|would) (?:you|u|we)|you (?:can|should|may|must|need to|have to)"
    r"|i(?:'d| would)? (?:want|need|like|prefer|expect|appreciate) (?:you to|it if you|that you|you)"
    r"|please|pls|kindly|just|always|only|to(?= ask| check| confirm| keep| be\b)|let's|try to|feel free to"
    r"|from now on|going forward|in (?:the )?future|by default|make sure (?:to|you)|be sure to|remember to"
    r"|tolong|mohon|harap|selalu|mulai sekarang|(?:aku|saya) (?:mau|ingin|pengen) kamu|kamu|kita|bisa"
    r"|boleh|cukup|harus|wajib|kalau bisa|lebih baik|usahakan)"
)
_POLITE = rf"(?:{_SOFTENER},? ){{0,4}}"
PARTICLES = (
    r"(?:,? (?:please|pls|only|instead|always|though|too|thanks|ok|now|from now on|going forward|by default"
    r"|with me|to me|for me|(?:is|are) (?:fine|best|good|better|ok|great|preferred)|works?(?: best)?"
    r"|preferred|aja|saja|jawabnya|ya+|yah|dong|deh|terus|kalau bisa|mulai sekarang|sama aku|ke aku))*[?]?$"
)
ANSWERS = r"(?:answers|replies|responses|explanations|(?:jawaban|balasan|penjelasan)(?:nya|mu)?)"
_ANSWER_VERB = (
    r"(?:answer|reply|respond|talk|speak|chat|communicate|converse|write (?:back|to me)"
    r"|(?:men)?jawab(?:nya|lah)?"
    r"|bal[ae]s(?:nya)?|ngomong(?:nya)?|(?:ber)?bicara|ngobrol(?:nya)?)"
)
I_PREFER = (
    r"(?:i(?:'d| would)?(?: really| much| generally| usually| do| now)? (?:prefer|like|want|love"
    r"|rather(?: have| get)?|appreciate|hate|dislike|don't (?:like|want|need)|can't stand)"
    r"|(?:aku|saya|gue|gw)(?: lebih| paling| tidak| nggak| gak| ga| kurang)? "
    r"(?:suka|mau|maunya|pengen|ingin|prefer|nyaman|senang))"
)
_NOT = (
    r"(?:don't|do not|never|stop|no need (?:to|for)|no more|no|not|avoid|skip|cut|drop|lose|without"
    r"|with no|go easy on|jangan|jgn|tanpa|(?:tidak|nggak|ngga|gak|ga) (?:usah|perlu)|gausah)"
)

_TONGUE = rf"(?:(?:bahasa|bhs|british|american|plain|simple|brazilian) )?(?:{LANGUAGES}|bahasa)"
LANGUAGE = pattern(
    rf"{_POLITE}(?:(?:{I_PREFER} )?(?:to |we |you )?(?:{_ANSWER_VERB}\w{{0,4}}|use|stick (?:to|with)"
    r"|switch to|continue|pakai|pake|gunakan|ganti(?: ke)?"
    rf"|(?:keep |give me |write )?(?:all )?(?:your |the |my )?{ANSWERS}(?: should be)?)"
    r"(?: (?:to|with) me| me| aku| saya)?(?: only| always)?(?: in| using| dalam| dengan| pakai| pake)? "
    r"|i(?:'d| would)? prefer |(?:aku|saya|gue|gw) lebih (?:suka|nyaman)(?: pakai| pake)? "
    r"|i only (?:speak|understand|read) |i'm (?:more|most) comfortable (?:in|with) "
    r"|(?:my )?(?:preferred )?language(?: is|:)? |bahasa(?:nya|:) )"
    rf"{_TONGUE}(?: (?:and|or|dan|atau|not|bukan|over|rather than|instead of) {_TONGUE})?"
    rf"(?: (?:even|unless|when|whenever|kecuali|walaupun) .*)?{PARTICLES}"
    rf"|(?:in )?{_TONGUE}(?: (?:please|pls|only|is fine|is best|works|aja|saja|ya|from now on)){{1,3}}$"
    rf"|{_TONGUE} is (?:my preferred language|the language i prefer|what i prefer){PARTICLES}"
    r"|(?:bitte )?(?:antworte|sprich) .{0,20}(?:deutsch|englisch)"
    r"|(?:háblame|respóndeme|responde) .{0,12}en \w+$|请?用(?:中文|英文)回[答复]"
)
BARE_LANGUAGE = pattern(rf"(?:in |pakai |pake |dalam )?{_TONGUE}{PARTICLES}")

# Two wishes in one facet cannot both hold, while wishes in different facets add up.
_FACETS = {
    "length": r"short(?:er)?|brief(?:ly)?|concise(?:ly)?|terse|succinct(?:ly)?|to the point|long[- ]winded"
    r"|long(?:er)?|lengthy|detail(?:ed|s)?|thorough(?:ly)?|in[- ]depth|verbose|wordy|rambl\w+"
    r"|walls? of text|essays|brevity|elaborate|comprehensive|one[- ]liners"
    r"|(?:one|two|three|a few|a couple of|\d+) (?:sentences?|lines?|words|paragraphs?)"
    r"|tight|snappy|crisp|minimum|minimal|(?:less|more) text|tl;dr"
    r"|singkat(?:-singkat|2)?|pendek(?:-pendek|2)?|ringkas|padat|panjang(?:-panjang|2| lebar)?|kepanjangan"
    r"|detil"
    r"|mendetail|(?:terpe)?rinci|lengkap|mendalam|bertele-tele|intinya|seperlunya",
    "tone": r"formal(?:ly)?|informal(?:ly)?|casual(?:ly)?|friendly|polite(?:ly)?|professional(?:ly)?|playful"
    r"|relaxed|warm|serious|santai|sopan|baku|kaku|gaul|ramah|resmi",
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
DEGREE = (
    r"(?:(?:very|really|more|less|too|so|super|fairly|pretty|nice and|a bit|lots of|plenty of|a|an|the|any"
    r"|all the|with|in|to"
    r"|under|straight|brutally|yang|yg|dengan|secara|lebih|agak|terlalu|pakai|pake|bahasa|gaya|banyak) ){0,3}"
)
_QUALITIES = (
    rf"{DEGREE}{QUALITY}(?:(?:,? (?:and|n|&|or|but|dan|tapi)|,)? {DEGREE}(?:{QUALITY}|sweet|clear"
    rf"|jelas)){{0,3}}(?: tone| style| language| ones)?"
)
_NOT_THESE = (
    r"(?!.*\b(?:this|these|those|following|(?:to|for|from) (?:the(?! point)|my|our)|ini|berikut|tadi)\b)"
)
# Speaks of answers in general, so it holds whatever else the message asks for.
LASTING_STYLE = pattern(
    rf"{_POLITE}(?:(?:{I_PREFER}|prefers?|keep|make|give(?: me)?|no|kasih|beri) (?:all )?(?:your |my "
    rf"|the )?)?(?:{_QUALITIES},? {ANSWERS}|{ANSWERS} (?:should be |to be |kept |that are "
    rf"|jangan )?{_QUALITIES})(?: (?:with|without|unless|over|not|and|rather|tanpa|kecuali) .*)?{PARTICLES}"
    rf"|{I_PREFER} (?:(?<!want )it |things |you to be |it when you(?:'re| are) "
    r"|(?:it )?(?:when |if )?you (?:use|keep it|keep things|explain(?: things)?|answer|reply|go into) "
    r"|kalau (?:kamu )?jawab |dijawab )?"
    rf"{_QUALITIES}(?: (?:over|to|rather than) .{{1,30}})?{PARTICLES}"
    rf"|{_NOT_THESE}(?=.*\b{QUALITY}\b){_POLITE}(?:(?:{I_PREFER}|{_NOT}|keep|make|limit|give me|(?:your"
    rf"|all) (?=\w+ (?:should|must|can)))\b.*\b{ANSWERS}\b"
    rf"|.*\b(?:when(?:ever)? (?:you )?|kalau (?:kamu )?){_ANSWER_VERB}(?:ing)?\b"
    rf"|keep (?:your )?{ANSWERS}\b|explain (?:things|everything)\b|your {ANSWERS} are (?:\w+ )?too\b)"
)
STYLE = pattern(
    rf"{_POLITE}(?:(?:{_NOT}|langsung(?: ke)?) )?"
    r"(?:(?:keep (?:it|things|them|everything|the tone|your tone)|be|being|stay|use|using|get|give me|go into"
    rf"|{_ANSWER_VERB}(?: to me| me| with me| jangan| jgn)?) )?{_QUALITIES}"
    rf"(?: (?:in your {ANSWERS}|again|unless .*|kecuali .*|things|anything|it|ever|at all|max"
    rf"|as possible))?{PARTICLES}"
)

_MY_CONSENT = (
    r"(?:my (?:ok|okay|approval|permission|say|go[- ]ahead|confirmation|consent|sign[- ]off)|an? \w+ from me)"
)
_ASK = (
    r"(?:ask(?:ing)?|(?:double[- ])?check(?:ing)?(?: in)? with me|check in|confirm(?:ing)?"
    rf"|run \w+ (?:by|past) me|(?:get|wait for|(?:you )?need|ask for) {_MY_CONSENT}|consult me)"
)
_TELL = r"(?:(?:tell|warn|ping) me|let me know)"
_TANYA = (
    r"(?:(?:ber)?tanya(?:kan|in)?|nanya|(?:minta )?(?:konfirmasi|izin|ijin|persetujuan)|kabari|kabarin"
    r"|bilang|cek(?= dulu sama (?:aku|saya)))(?: (?:ke |sama |dengan )?(?:aku|saya|gue|gw))?"
)
ASK_FIRST = pattern(
    rf"{_POLITE}(?:(?:before|if|when|whenever|for|anything) .{{3,90}} {_POLITE}"
    rf"(?:{_ASK}(?: (?:with )?me)?(?: first)?|{_TELL} first){PARTICLES}"
    rf"|{_ASK}(?: (?:with )?me)?(?: (?:for )?(?:permission|confirmation|approval))?(?: only| always)? "
    r"(?:first\b(?! thing)|beforehand|(?:before|prior to) (?!i\b|we\b|my\b|\d|\w+day\b)\w)"
    rf"|{_TELL} (?:first )?before (?:you|u|\w+ing)\b|(?:ask|check with me|confirm(?= with"
    rf"| only))(?: (?:with )?me)?(?: only)? (?:when|if|for anything)\b"
    r"(?! (?:i|you have|you need)\b)(?:(?<=anything)|(?<!ask if)(?<!ask when)| (?:you|u|unsure|in doubt)\b)"
    r"|(?:double[- ]check|check back) (?:first )?before (?:you|u|\w+ing)\b"
    r"|(?:(?:before|for|if|when) .{3,90} )?i(?:'d| would)? (?:want|need|like|expect) (?:an? )?"
    r"(?:confirmation|heads[- ]up|say|to be asked) (?:first|before)"
    r"|(?:don't|do not|never) .{3,90} (?:without|unless|until|before) (?:you |first |getting )?"
    rf"(?:ask|check|confirm|{_MY_CONSENT}|permission|i(?:'ve)? (?:approve|confirm|agree|ok|say so|say yes))"
    r"|i (?:want|need|like|'d like|would like) to (?:be asked|(?:approve|confirm) .*\b(?:first|before))"
    r"|(?:no need to|(?:you )?(?:don't|do not|never) (?:need to|have to|bother)|stop) "
    r"(?:ask|check(?:ing)? with me|confirm)(?!\w* (?:me )?(?:about|how|what|him|her|them|questions))"
    r"|(?:don't|do not|never) ask(?: me)?(?: (?:first|before|for (?:permission|confirmation))\b|$)"
    r"|(?:go ahead|do it|act|proceed)\b.{0,40} without (?:asking|checking|confirm)"
    rf"|{_TANYA} (?:(?:dulu|dahulu|terlebih dahulu)(?! (?:ke|sama) (?!aku|saya))|sebelum|hanya|cuma)\b"
    rf"|(?:sebelum|kalau|kalo|jika|setiap|tiap) .{{3,90}} {_TANYA} (?:dulu|(?:terlebih )?dahulu)"
    rf"|jangan .{{3,90}} (?:tanpa|sebelum) (?:{_TANYA}|(?:aku|saya) (?:setuju|izinkan|konfirmasi|bilang))"
    rf"|(?:(?:tidak|nggak|ngga|gak|ga) (?:usah|perlu)|gausah) {_TANYA})"
)

# In an introduction, the subject of a clause is enough to place it.
_OWN_LIFE = (
    r"(?!i'm\b|i (?:am|work|teach|study|have|do|run|live|write|make)\b|we\b|my (?!main|first|native)|our\b)"
)
_ALSO_SAID_OF_THINGS = (
    r"(?:short|long|longer|simple|direct|warm|serious|technical|professional|friendly|honest|gentle|frank"
    r"|tight|crisp|minimum|minimal|tables|examples|essays|panjang|pendek|lengkap|santai|ramah|teknis"
    r"|contoh|\d+ \w+)\b"
)
IN_INTRODUCTION = {
    "ask_first": pattern(
        rf"{_OWN_LIFE}(?=.*\b(?:ask(?:ed|ing)?|check(?:ing)? (?:in|with me)|confirm\w*|approv\w+|permission"
        rf"|{_MY_CONSENT}|(?:ber)?tanya|nanya|konfirmasi|i[zj]in|persetujuan)\b)"
        r".*\b(?:before\w*|first|prior|unless|until|without|only|any\w*|dulu|dahulu|sebelum|tanpa|kalau"
        r"|kalo)\b"
    ),
    "language": pattern(
        rf"{_OWN_LIFE}(?!.*\b(?:learn|translat|little|bit of|don't speak|food|sedikit|belajar|terjemah"
        rf"|masakan|guru))(?=.*\b(?:{LANGUAGES})\b)"
        rf".*\b(?:{_ANSWER_VERB}\w*|{ANSWERS}|language|bahasa|write|writing|conversations?|everything"
        rf"|stick)\b"
    ),
    "style": pattern(
        rf"{_OWN_LIFE}{_NOT_THESE}(?:.*\b(?!{_ALSO_SAID_OF_THINGS}){QUALITY}\b"
        rf"|(?=.*\b(?:keep|be|style|tone|gaya\w*|version|{ANSWERS}|{_ANSWER_VERB})\b).*\b{QUALITY}\b)"
    ),
}

_LABELS = {
    slot: pattern(rf"(?:my )?(?:{label})$")
    for slot, label in {
        "name": r"(?:full |real |user's )?name|nama(?: lengkap)?",
        # Apart from the name, so that "Name: Samuel" and "Nickname: Sam" both stay until a new introduction.
        "name/called": r"what to call (?:them|me|him|her)|call (?:them|me)|nickname|preferred name|goes by"
        r"|(?:nama )?panggilan",
        "language": r"(?:preferred |reply |answer )?language|bahasa",
        "style": r"(?:answer |reply |response |communication )?style|answers|replies"
        r"|gaya(?: jawaban| bahasa)?|jawaban",
        "style/tone": r"tone",
        "ask_first": r"ask (?:first|before)|when to ask(?: first)?",
    }.items()
}


def label_slot(label: str) -> str | None:
    """The slot that the words before a colon name."""
    return next((slot for slot, words in _LABELS.items() if words.match(label)), None)
