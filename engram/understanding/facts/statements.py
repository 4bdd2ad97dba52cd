"""The statements of a message, and what the classifier sees of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from engram.text.sentences import HIDDEN, MAX_SENTENCE_CHARS, Span, pattern
from engram.understanding.facts.clauses import ASKS_TO_REMEMBER, CHOOSING, STANDING, Clause
from engram.understanding.facts.pronouns import RELATION
from engram.understanding.linear import Features, ngrams, tokens

_CUE_WEIGHT = 0.35
_CONTEXT_WEIGHT = 0.5
_CONTEXT_CHARS = 120
_LONGEST_GAP = 8

HEALTH = (
    r"allerg\w+|intoleran\w+|anaphyla\w+|epipen|co?eliac|diabet\w+|asthma\w*|epilep\w+|chronic|diagnosed"
    r"|pregnan\w+|medication|\d+ ?mg|insulin|blood (?:type|pressure|thinners?)|wheelchair|deaf|\w*blind"
    r"|dyslexi\w+|adhd|autis\w+"
    r"|arthritis|surgery|pacemaker|sober|vegan|vegetarian|halal|kosher|alergi|hamil"
)
LIKING = (
    r"prefer\w*|favou?rite|fan of|can't stand|go-to|(?:i|we)(?: \w+){0,2} (?:like|love|hate|enjoy|dislike"
    r"|adore|detest)|i'd rather|i'm (?:\w+ )?into|suka|benci|favorit\w*|喜欢|讨厌"
)
DECIDING = (
    r"decided|decision|settled on|agreed(?! with)|chose|chosen|opted|going with|went with|go with"
    r"|sticking with|we picked|switch(?:ed|ing) (?:\w+ ){0,3}to|migrat(?:ed|ing) (?:\w+ ){0,3}(?:to|off)"
    r"|(?:we|we're|we've) dropp(?:ed|ing)|ditch(?:ed|ing)"
    rf"|standardi[sz](?:ed|ing)|for good|{CHOOSING}|memutuskan|putuskan|mutusin|sepakat|diputuskan|决定"
)
_SENTIMENT = (
    r"amazing|awesome|great|wonderful|fantastic|incredible|beautiful|gorgeous|lovely|cool|fun|nice|sweet"
    r"|special|inspir\w+|rewarding|powerful|magical|important|meaningful|precious|grateful|thankful|blessed"
    r"|lucky|proud|glad|happy|joy|exciting|tough|worth it|a blast|the best|means? (?:a lot|so much|the world)"
)
_CUES = {
    name: pattern(rf"\b(?:{source})\b")
    for name, source in {
        "self": r"i|i'm|i've|my|me|mine|aku|saya|gue|gw|\w{3,}ku|ich|mein\w*|mi|je|mon",
        "group": r"we|we've|our|us|kami|kita|wir|unser\w*",
        "listener": r"you|your|you're|u|ur|kamu",
        "relation": RELATION,
        "health": HEALTH,
        "liking": LIKING,
        "deciding": DECIDING,
        "habit": r"every|each|usually|normally|daily|weekly|monthly|\w+days|weekends|mornings|nights"
        r"|a (?:day|week|month|year)"
        r"|per \w+|twice|setiap|tiap|biasanya|jeden|cada",
        "lasting": r"since|years?|lifelong|permanent\w*|anymore|no longer|these days|grew up|born|sejak"
        r"|tahun|seit",
        "passing": r"right now|rn|atm|at the moment|today|tonight"
        r"|this (?:morning|afternoon|evening|time|once|one)|for now"
        r"|just|still|about to|a (?:sec|second|minute|moment|bit)|minutes?|mins?|brb|later|again|currently"
        r"|so far|lagi|barusan|bentar|sebentar|hari ini|tadi|gerade|heute|hoy",
        "feeling": r"tired|exhausted|sleepy|hungry|starving|bored|cold|hot|freezing|stressed|annoyed"
        r"|excited|nervous|confused"
        r"|sad|happy|glad|feel\w*|mood|headache|late|stuck|lost|craving|capek|ngantuk|laper|lapar|bosan",
        "pointing": r"this|that|that's|these|those|here|above|it|it's|ini|itu",
        "unsure": r"if|would|might|maybe|perhaps|wish|could|someday|probably|guess|thinking|tempted|kalau"
        r"|mungkin",
        "praise": r"thanks?|thx|cheers|awesome|great|amazing|perfect|nice|cool|wow|haha\w*|lol|sorry|makasih",
        "sentiment": _SENTIMENT,
        "uplift": r"journey|support\w*|motivat\w+|encourag\w+|strength|positiv\w+|moments|memories|passion\w*"
        r"|difference|remind\w*|appreciate|life|world|peace|vibes|dreams?|together|connect\w*",
        "passing plan": r"gonna|(?:i'm|we're) (?:off|heading|going) (?:to|out)|gotta|can't wait|i'll|we'll"
        r"|looking forward",
        "hearsay": r"says?|said|heard|read|apparently|according|claims?|character|novel|story|game|movie"
        r"|song|katanya",
        "thing of mine": r"(?:my|our) (?:\w+ ){1,3}(?:is|are)",
        "musing": r"i think|i'll (?:definitely|check|try|look|keep|make sure|give)|thinking (?:of|about)"
        r"|considering|meaning to"
        r"|(?:like|love|want) to (?:know|learn|explore|hear|make sure|try)|i've heard|hop(?:e|ing)|excited"
        r"|interested in",
        "work at hand": r"error|fails?|failed|failing|broken?|bug|tests?|line|file|output|crash\w*|slow"
        r"|works?|looks?|seems?",
        "naming": r"called|named|name|codename|known as|means?|stands for|namanya|heißt",
        "home": r"lives?|living|moved|moving|based|works?|job|own|drive|speak|study\w*|tinggal|kerja|wohne"
        r"|vivo",
        "system": r"prod|production|staging|repo|database|db|server|api|deploys?|ci|backend|frontend"
        r"|branch|service|team"
        r"|project|app|clients?|customers?|company",
        "rule": r"must|has to|have to|only|required?|policy|rule|allowed|limit|budget|deadline|convention"
        r"|harus|wajib",
        "date": r"january|february|march|april|june|july|august|september|october|november|december"
        r"|\d+(?:st|nd|rd|th)"
        r"|(?:19|20)\d\d|next (?:year|month|spring|summer|autumn|fall|winter)",
        "dated": r"yesterday|ago|last (?:week\w*|month|year|spring|summer|autumn|fall|winter|\w+day)",
        "in progress": r"(?:i'm|i am|we're|is|are) (?:\w+ )?\w+ing",
        "is a": r"(?:i'm|i am|is|are) (?:an?|my|our)",
        "past": r"was|were|had|did|got|went|\w{3,}ed",
    }.items()
} | {
    "standing": STANDING,
    "name": re.compile(r"(?<=[\w,] )[A-Z][a-z]"),
    "number": re.compile(r"\d"),
    "quotation": re.compile(HIDDEN),
}
_NEW_SUBJECT = pattern(r"(?:i|i'm|i've|we|we've|my|our|aku|saya|gue|gw|kami)\b")
_LEANS_BACK = pattern(
    r"\b(?:he|she|he's|she's|him|her|his|it|it's|they|they're|them|their|there|that|one|dia)\b"
)
_CONTINUES = pattern(r"(?:he|she|he's|she's|his|her|they|they're|their|it|it's|dia|namanya)\b")
_ONLY_FEELING = pattern(
    rf"(?:it|they)(?:'s|'re|'ve)?(?: (?:is|was|are|were|has|been|felt|feels|all|so|really|such|an?|super|just"
    rf"|pretty|very|truly|always))* (?:{_SENTIMENT}|(?:made|makes|reminds?|reminded) me)\b"
)
_OPENING = pattern(
    r"(?:when|whenever|if|since|after|before|as|in|on|at|for|last|next|this|every|each|from now on|back in"
    r"|speaking of|\w+ (?:days?|weeks?|months?|years?) ago|tadi|sejak|setiap|tiap"
    r"|(?:minggu|bulan|tahun) (?:lalu|depan))\b"
)
# What is left of a question after a comma.
_TAIL = pattern(r"(?:such as|like|including|especially|particularly|or|preferably|maybe|which|speaking of)\b")
_POINTS_BACK = pattern(r"(?:s?he|s?he's|his|her|they|they're|dia|that's (?:where|what|when|my|our))\b")
_NAMED_RELATION = re.compile(
    rf"\b[Mm]y (?:[\w-]+ ){{0,4}}(?:{RELATION}),? (?!I\b)[A-Z][a-z]+\b(?: \(\d+\)| who(?:'s| is"
    rf"| has) [^,.?!]{{3,60}})?"
)


@dataclass(frozen=True)
class Statement:
    span: Span
    features: Features


def statements(text: str, clauses: Sequence[Clause]) -> list[Statement]:
    """What could be a fact among `clauses`. `text` comes from `hide_quotations`."""
    found = []
    stated: set[Clause] = set()
    previous = {clause: before for before, clause in pairwise(clauses)}
    for run in _runs(text, clauses):
        span = Span(run[0].span.start, run[-1].span.end)
        features = _features(text, span, run[0].mood, run[0].lead)
        found.append(Statement(_with_antecedent(text, span, previous.get(run[0])), features))
        stated.update(run)
    for clause in clauses:
        if clause not in stated and (match := _NAMED_RELATION.search(text, *clause.span)):
            span = Span(*match.span())
            if not any(span.overlaps(statement.span) for statement in found):
                found.append(Statement(span, _features(text, span, "mention", "")))
    # The numbers of a list are cut off as sentences of their own.
    found = [statement for statement in found if not statement.span.of(text).isdigit()]
    return sorted(found, key=lambda statement: statement.span)


def _with_antecedent(text: str, span: Span, before: Clause | None) -> Span:
    """The request stays in when the statement points at it: "find a vet near Leith, that's where I live"."""
    is_next = before and before.mood != "statement" and span.start - before.span.end < _LONGEST_GAP
    return (
        Span(before.span.start, span.end)
        if before and is_next and _POINTS_BACK.match(span.of(text))
        else span
    )


def _runs(text: str, clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
    """Neighbouring clauses that make one statement."""
    run: list[Clause] = []
    for clause in clauses:
        is_stated = clause.mood == "statement" or (
            clause.mood == "command" and _is_instruction(text, clause, run)
        )
        if run and not (is_stated and _belongs_to(text, run, clause)):
            yield run
            run = []
        if is_stated and (run or not _is_tail(text, clause)):
            run.append(clause)
    if run:
        yield run


def _is_tail(text: str, clause: Clause) -> bool:
    words = clause.span.of(text)
    return bool(_TAIL.match(words)) and not _CUES["self"].search(words)


def _is_instruction(text: str, command: Clause, run: Sequence[Clause]) -> bool:
    """Whether a command may hold for good. The classifier has the last word."""
    opening = run[-1].span.of(text) if run and run[-1].sentence == command.sentence else ""
    words = command.span.of(text)
    return bool(STANDING.search(words) or STANDING.match(opening) or _CUES["habit"].search(words))


def _belongs_to(text: str, run: Sequence[Clause], clause: Clause) -> bool:
    last, words = run[-1], clause.span.of(text)
    if clause.span.end - run[0].span.start > MAX_SENTENCE_CHARS:
        return False
    if clause.sentence != last.sentence:
        gap = text[last.span.end : clause.span.start]
        goes_on = _CONTINUES.match(words) and not _ONLY_FEELING.match(words)
        return bool(goes_on) and len(gap) < _LONGEST_GAP and "\n" not in gap
    if last.span.end + len(clause.lead) != clause.span.start or ASKS_TO_REMEMBER.search(clause.lead):
        return False
    if not _NEW_SUBJECT.match(words) or len(tokens(last.span.of(text))) == 1 or _LEANS_BACK.search(words):
        return True
    is_opening = len(run) == 1 and _OPENING.match(last.span.of(text))
    return bool(
        is_opening or re.search(r"(?i)\b(so|because|but|bc|cos|since|as|karena|soalnya)\b", clause.lead)
    )


def _features(text: str, span: Span, mood: str, lead: str) -> Features:
    words = span.of(text)
    before = text[max(0, span.start - _CONTEXT_CHARS) : span.start]
    after = text[span.end : span.end + _CONTEXT_CHARS]
    parts = tokens(words)
    cues = [name for name, cue in _CUES.items() if cue.search(words)]
    person = "self" if "self" in cues else "group" if "group" in cues else "nobody"
    flags = [*cues, *(f"{person}+{cue}" for cue in cues), mood, f"length {min(len(parts), 14) // 2}"]
    if ASKS_TO_REMEMBER.search(lead):
        flags.append("asked to remember")
    if after.lstrip(", ").lower().startswith(("right?", "lol", "haha")):
        flags.append("not meant")
    if before.rstrip().endswith(":"):
        flags.append("after a colon")
    if len(text) - len(words) > _CONTEXT_CHARS and not {"name", "number", "dated", "habit", "health"} & set(
        cues
    ):
        flags.append("vague in a long message")
    context = set(tokens(f"{before} {after}"))
    return {
        **ngrams(words),
        **{f"cue:{flag}": _CUE_WEIGHT for flag in flags},
        **{f"near:{word}": _CONTEXT_WEIGHT * len(context) ** -0.5 for word in sorted(context)},
    }
