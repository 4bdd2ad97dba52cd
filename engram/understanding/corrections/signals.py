"""How likely a message is to be a correction. `training.corrections` fits the weights."""

import re
from functools import cache
from pathlib import Path

from engram.domain.vectors import Encode, Vector
from engram.text.sentences import hide_quotations, is_taken_back, own_sentences, pattern
from engram.understanding.conflicts.sorts import same_sort
from engram.understanding.corrections.contrast import find_contrast
from engram.understanding.corrections.subjects import is_action, kinship
from engram.understanding.corrections.wording import own_words
from engram.understanding.corrections.words import NUMERIC, read_words
from engram.understanding.facts.clauses import clauses
from engram.understanding.linear import Classifier, Features, ngrams

WEIGHTS = Path(__file__).with_name("signals.npz")
_OPENING_SENTENCES = 3
_OPENING_CHARS = 400
_HOPELESS = 0.04
"""Most messages score under this on their words alone, and are spared the encoder."""
_LONG_CHARS = 160
_FLAG = 0.4
_RIVAL = 0.5
_WORDS = 0.6

_SAYS_WRONG = (
    r"(?:^|[,.!] )(?:(?:no|nope|um+|hm+|sorry|i think|well|actually)\W+)*"
    r"(?:(?:that|this|it)(?:'s| is| was) (?:just |all |completely |totally |actually )?"
    r"(?:wrong(?! of)|incorrect|false|outdated|out of date|a mistake|a typo|old (?:info|news)"
    r"|not (?:quite |really )?(?:right|correct|true|accurate|it\b|what i(?! expected)|the case))"
    r"|(?:that|this) (?:isn't|can't be) (?:right|correct|true|what i)|wrong\b|incorrect\b|false\W"
    r"|not (?:quite|exactly|true|any ?more)\b"
    r"|(?:close|almost|nearly)(?:,| but)|you(?:'re| are) (?:wrong|mistaken|confusing|mixing|thinking of)"
    r"|you(?:'ve)? (?:got|have) (?:\w+ ){1,3}(?:wrong|backwards|mixed)|you (?:mis\w+|mixed|swapped"
    r"|confused|mean)\b"
    r"|other way a?round|(?:eh |itu |kamu )?(?:salah|keliru)\b(?! satu)|(?:das ist )?falsch"
    r"|(?:das )?stimmt nicht|te equivocas|c'est faux)"
    r"|不对|错了"
)
_AMENDS = (
    r"(?:^|[,.!] )(?:(?:small|quick|one|minor|slight|a) )?(?:correction|ralat|koreksi)\s?[:,.—–-]"
    r"|\bi meant\b(?! (?:to (?!say|type|write)|it\b|every|what|no\b))(?<!what i meant)"
    r"|^\W*(?:\w+\W+)?typo\s?[,:.!]|\bmisspoke|\bmistyped|(?:scratch|strike) that"
    r"|\bcorrect myself|\bi (?:got|had) (?:that|it) wrong|^\*\w+$|^\S+\*$|\bmaksud(?:ku|nya| saya| aku"
    r"| gue)|\byang (?:benar|bener|betul)\b"
    r"|ich meinte|quise decir|我是说"
)
_NO_ACTUALLY = (
    r"^\W*(?:(?:oh|wait|um+|hm+|sorry)\W+)?"
    r"(?:(?:no+|nope|nah)\W+(?:actually|wait)|(?:actually|wait)\W+no\b\s?[,.])"
)
_CUES = {
    "says wrong": _SAYS_WRONG,
    "amends": _AMENDS,
    "no actually": _NO_ACTUALLY,
    "no": r"^\W*(?:(?:god|lord|ha|um+|uh+|hm+|wait|lol|haha|sorry|eh)\W+)?(?:no+|nope|nah|bukan|nggak"
    r"|tidak|nein|non)\b"
    r"(?! (?:surprises|harm|masalah|apa|usah|perlu|pasa|way|worries|problem|rush|idea|need|thanks|thank"
    r"|wonder|doubt|more|kidding|one|surprise|hurry|pressure|clue))",
    "declines": r"\b(?:kein problem|no pasa nada|(?:bukan|tidak|nggak|gak) (?:masalah|apa-apa)"
    r"|no (?:thanks|thank you|need|worries|problem|rush)|that's (?:all|fine|ok|it)|i'm (?:good|fine|ok)"
    r"|not (?:now|yet|today|right now)|leave it|don't bother|never ?mind|later|for now|all good|usah"
    r"|nanti|makasih)\b",
    "actually": r"(?:^|[,.!] |^\w+ (?<!\bi )(?<!\bwe )(?<!\bim ))(?:actually|in fact|sebenarnya|eigentlich)\b"
    r"|\bactually\W*(?:$|but\b)|\b(?:is|are) actually\b",
    "this not that": r"\w,? (?:and )?(?:not|bukan|nicht|pas) (?!(?:too|so|that|bad|sure|yet|really|much"
    r"|at all|even|only|just|to|\w+ing)\b)(?:\S+ ?){1,3}(?:[.!,]|$)"
    r"|\b(?:not|isn't|bukan) (?!only|just|bad|sure|yet)(?:\S+ ){0,2}\S+(?:[,;]| but) |不是",
    "reminds": r"\bi (?:already |just )?(?:said|told you|asked (?:for|you)|wrote)\b|\bas i (?:mentioned"
    r"|said)|\bremember\?|\bi never (?:said|told)|\bi've (?:told you|said)|\bi mentioned (?:that|this)"
    r"|\b(?:udah|sudah) bilang",
    "should be": r"\b(?:should(?:'ve| have)? (?:be|been|say|read)|supposed to|make that|meant to be"
    r"|(?:se)?harusnya)\b",
    "changed": r"\b(?:any ?more|no longer|these days|now(?=\W*$|,)|since|moved|switched|changed|renamed"
    r"|migrated|left|sold|quit|dropped"
    r"|retired|traded|extended|slipped|bumped|handed|rebooked|ended up|already on|down to"
    r"|stopped|upgraded|rescheduled|pushed|used to|ago|old|pindah|ganti|sekarang)\b",
    "sorry": r"^\W*(?:sorry(?!,? (?:i(?! mean|'m \d)|for|to|about)\b)|oops|whoops|my bad|wait|hang on"
    r"|hold on|um+|uh+|er+m?|hm+|maaf|eh)\b",
    "agrees": r"^\W*(?:yes|yeah|yep|yup|ok|okay|k|sure|right|correct|exactly|true|good|great|perfect|nice"
    r"|cool|fine|thanks?|thx|merci|perfecto|boleh|that's (?:awesome|amazing)|cheers"
    r"|awesome|lovely|wow|sounds|looks|love|got it|makes sense|that's (?:right|correct|great|perfect"
    r"|good)|you're right|iya|oke|sip|ja|danke|gracias|sí|makasih|betul|i do|i did|i am"
    r"|that makes sense)\b(?!.*\b(?:but|except|though|not)\b)|^[好对]",
    "but": r"\b(?:but|except|though|tapi)\b",
    "adds": r"\b(?:also|too|as well|another|btw|by the way|juga)\b|^\W*(?:and|plus|now|next|then)\b",
    "it is": r"(?:^|[,.!] |^\w+ )(?:it's|it is|it was|that's|that was|he's|she's|they're|those are) ",
    "self": r"\b(?:i|i'm|we|we're|my|our)\b",
    "plans": r"\b(?:i'll|we'll|let's|i think i|going to|want to|i might|maybe)\b",
    "own fault": r"\b(?:i was wrong|my (?:mistake|fault)|you're right|you were right|i thought|i assumed"
    r"|didn't know|stand corrected|i guessed|i (?:always|never) (?:get|thought))\b",
    "not until": r"(?:not|n't) (?:until|till|since)\b",
    "only": r"\b(?:i'm|we're|it's|she's|he's|there's|there are) (?:only|just)\b",
    "hearsay": r"\b(?:he|she|they|\w+) (?:said|says|told me|thinks|thought|claims|replied"
    r"|keeps)\b(?<!\bi said)",
}
_CUE = {name: pattern(source) for name, source in _CUES.items()}
_MARKS = (
    "says wrong",
    "amends",
    "no actually",
    "no",
    "actually",
    "this not that",
    "reminds",
    "should be",
    "sorry",
)

_PERSONAL = pattern(r"\b(?:you|your|i|we|our|here|kamu|aku|saya)\b")
_CHECKS = pattern(r"(?:right|correct|yes|no|ya|kan)\?|\bstill\b|\b(?:is that|did i get)\b")
_OFFERS = pattern(
    r"\b(?:(?:should|shall|can|may) i|want me|would you like|do you (?:want|need|mind)|want|anything else"
    r"|let me know|if you(?:'d)? (?:like|want)"
    r"|i can|mau|perlu|möchtest|soll ich|quieres)\b|需要|要不要"
)


def correction_probability(text: str, assistant: str | None, encode: Encode | None) -> tuple[float, float]:
    """The probability, and the threshold from which the message counts as a correction."""
    classifier, reply = _classifier(), opening(text)
    plain = classifier.without_vector
    if not reply:
        return 0.0, plain.threshold
    probability = plain.probability(features(reply, assistant, None)[0])
    if encode is None or probability < _HOPELESS:
        return probability, plain.threshold
    return classifier.probability(*features(reply, assistant, encode)), classifier.with_vector.threshold


def correcting_clauses(text: str, assistant: str | None) -> list[str]:
    """The parts of `text` that do the correcting, in order and exactly as written."""
    hidden = hide_quotations(text)
    if is_taken_back(hidden):
        return []
    return [sentence.of(text) for sentence in own_sentences(hidden)[:_OPENING_SENTENCES]]


def opening(text: str) -> str:
    """The writer's first sentences, where a correction stands, without quotations, pastes and jokes."""
    hidden = hide_quotations(text)
    if is_taken_back(hidden):
        return ""
    sentences = own_sentences(hidden)[:_OPENING_SENTENCES]
    return " ".join(sentence.of(hidden) for sentence in sentences)[:_OPENING_CHARS]


def is_marked(reply: str) -> bool:
    """Whether the words by themselves show disagreement, as "nope" and "I meant" do."""
    return any(_CUE[name].search(reply) for name in _MARKS)


def says_wrong(reply: str) -> bool:
    return bool(_CUE["says wrong"].search(reply))


def features(reply: str, assistant: str | None, encode: Encode | None) -> tuple[Features, Vector | None]:
    said = (assistant or "").strip()
    stance = _stance(said)
    cues = [name for name, cue in _CUE.items() if cue.search(reply)]
    moods = [clause.mood for clause in clauses(reply)] or ["filler"]
    moods = ["statement"] if "should be" in cues and "?" not in reply else moods
    cues += [f"opens {moods[0]}", f"closes {moods[-1]}", *["states nothing"] * ("statement" not in moods)]
    relations, strength, kin = _relations(reply, said, encode)
    tone = "marked" if is_marked(reply) else "agreeing" if {"agrees", "adds"} & set(cues) else moods[0]
    flags = [*cues, *relations, stance, f"length {min(len(read_words(reply)), 24) // 4}"]
    flags += [f"{stance}+{flag}" for flag in cues]
    if len(said) > _LONG_CHARS:
        # Among so many values, one always resembles something in the reply.
        flags += ["long", f"long+{tone}", *(f"long+{flag}" for flag in relations)]
    found = {name: _WORDS * value for name, value in ngrams(reply).items()}
    found |= {f"cue:{flag}": _FLAG for flag in flags}
    found |= {f"cue:{name}": 1.0 for name in ("says wrong", "amends") if name in cues}
    found |= {"contrast": strength, f"contrast+{tone}": strength, f"contrast+{stance}": strength}
    if tone != "marked" and not {"changed", "denies what was said"} & set(flags):
        found["plain+story"] = 2.0 * ("many new words" in flags)
        # A plain statement about something else only adds to what is known.
        found[f"plain+{kin}"] = found[f"plain+{kin}+{'after a deed' in flags}"] = 1.0
        # "I live in Porto" disputes "you live in Lisbon", but not "Lisbon is lovely".
        found["plain+self+impersonal"] = float("self" in cues and not _PERSONAL.search(said))
    for rivalry in _rivalries(reply, said):
        found |= {f"{rivalry}+{setting}": _RIVAL for setting in ("any", tone, kin, stance)}
    found[f"contrast+{kin}+{tone == 'marked'}"] = found[f"contrast+{kin}"] = strength
    return found, encode([reply])[0] if encode else None


@cache
def _classifier() -> Classifier:
    return Classifier.load(WEIGHTS)


def _stance(said: str) -> str:
    """A "no" corrects a claim, but only answers an offer or a question."""
    if sum(word.is_value for word in read_words(said[:200])) < 2 and "?" not in said:
        return "silent"
    last = re.split(r"(?<=[.!?])\s+", said[-300:])[-1]
    if _CHECKS.search(last) and last.endswith("?"):
        return "checks"
    if _OFFERS.search(last):
        return "offers" if len(last) > len(said) - 12 else "claims and offers"
    if last.endswith(("?", "？")):
        return "asks" if len(last) > len(said) - 12 else "claims and asks"
    return "claims"


def _rivalries(reply: str, said: str) -> list[str]:
    """Whether the reply has a value of the same sort as one that it passes over, however it is worded."""
    words, earlier = read_words(reply), read_words(said[:_LONG_CHARS])
    kept, known = {word.key for word in words if not word.denied}, {word.key for word in earlier}
    news = [word for word in words if word.is_value and not word.denied and word.key not in known]
    found = set()
    for old in (word for word in earlier if word.is_value and word.key not in kept):
        for new in news:
            if old.kind in NUMERIC and new.kind in NUMERIC:
                found.add("rival number")
            elif same_sort(old.text, new.text) or (old.kind == new.kind and old.kind not in (None, "name")):
                found.add("rival sort")
            elif old.kind == new.kind == "name":
                found.add("rival name")
    return sorted(found) or ["no rival"]


def _relations(reply: str, said: str, encode: Encode | None) -> tuple[list[str], float, str]:
    """How the reply's values bear on the assistant's, and how strongly one of them replaces another."""
    earlier = {word.key: word for word in read_words(said[:4_000]) if word.is_value}
    values = [word for word in read_words(reply) if word.is_value]
    flags = {
        "denies what was said": any(word.denied and word.key in earlier for word in values),
        "denies something else": any(word.denied and word.key not in earlier for word in values),
        "repeats a value": any(word.kind and not word.denied and word.key in earlier for word in values),
        "repeats a word": any(not word.kind and word.key in earlier for word in values),
        "nothing new": all(word.key in earlier for word in values),
        "new value": any(word.kind and word.key not in earlier for word in values),
    }
    found = [name for name, holds in flags.items() if holds]
    if (contrast := find_contrast(reply, said, encode)) is None:
        return [*found, "no pair"], 0.0, "unknown"
    shown = (
        "same kind",
        "same sort",
        "both numbers",
        "both names",
        "same before",
        "same subject",
        "opposites",
        "repeated",
    )
    found += [f"pair {name}" for name in shown if name in contrast.pair.features]
    cosine = contrast.pair.features.get("cosine", 0) / 3
    found += [f"pair closer than {bar}" for bar in (0.35, 0.45, 0.55, 0.65) if cosine > bar]
    kin = kinship(contrast.pair.sentence or "", contrast.wrong, own_words(reply), contrast.right)
    unexplained = {word.key for word in read_words(own_words(reply)) if word.is_value} - earlier.keys()
    found += ["after a deed"] * is_action(contrast.pair.sentence or "")
    found += [
        f"subject {kin}",
        f"new words {min(len(unexplained), 5)}",
        *["many new words"] * (len(unexplained) > 7),
    ]
    # A correction brings few new words. A story brings many, and one of them matches by chance.
    return found, (contrast.confidence * min(1, 4 / max(len(unexplained), 1))) ** 0.5, kin
