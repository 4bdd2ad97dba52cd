"""The sentences in which a writer speaks for themselves: no code, logs, pastes or make-believe."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HIDDEN = "\ufffc"
"""Stands for each character of a quotation, so that offsets hold while no rule reads or splits it."""

MAX_SENTENCE_CHARS = 600
_MAX_TYPED_CHARS = 4000
_EDGE_CHARS = 1000


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def pattern(source: str) -> re.Pattern[str]:
    """Case does not count, and an apostrophe may be left out."""
    return re.compile(source.replace("'", "'?"), re.IGNORECASE)


_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_QUOTATION = re.compile(
    r'"[^"]{1,2000}"|“[^“”]{1,2000}”|„[^„“”]{1,2000}[“”]|«[^«»]{1,2000}»|「[^「」]{1,2000}」|`[^`\n]{1,300}`'
    r"|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,300}'(?!\w)"
)
_MACHINE_LINE = re.compile(
    r"\s*(?:[>$#|{}<]|//|/\*|--\s|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d|at \S+[(:]|File \S+, line"
    r"|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|SELECT|INSERT|UPDATE|DELETE|CREATE)\b"
    r"|Traceback\b|npm ERR|[\w.]*(?:Error|Exception):|(?:error|fatal|warning|panic):"
    r"|(?:def|function|fn|func"
    r"|class) \w+ ?[(:{]|(?:const|let|var|export) \w+ ?=|import [\w.]+$|from [\w.]+ import "
    r"|[\w.\[\]]+ ?[+:]?= ?[\d\[{(\"'\ufffc]|[\w.]+\(\S.*\);?$|(?:assert|return) .*[=(])"
)
_CODE_MARK = re.compile(r"[{}\[\];=<>|\\]|\w\(")
_FILLER_LATIN = pattern(
    r"\b(?:lorem|ipsum|dolore?m?|amet|consectetur|adipiscing|elit|sed|eiusmod|tempor|incididunt|ut|labore"
    r"|magna|aliqu[aei]\w*|enim|veniam|quis|nostrud|ullamco|labor(?:is|um)|nisi|commodo|consequat|duis|aute"
    r"|irure|voluptat\w+|velit|cillum|fugiat|nullam?|pariatur|excepteur|sint|occaecat|cupidatat|proident"
    r"|sunt|deserunt|mollit|vestibulum|pellentesque|curabitur|donec|mauris|vivamus|nunc|eget|vitae|fusce"
    r"|praesent|aenean|etiam|maecenas|phasellus|suspendisse|quisque|neque|nec|tincidunt|turpis|purus|risus)\b"
)
_LETTER_HEAD = re.compile(
    r"(?im)^(?:dear \w[\w .]{0,40},|(?:from|subject|sent|to): |-+ ?(?:forwarded|original) message)"
)
_TEXT_WORK = (
    r"translat\w+|proof ?read|re-?write|re-?phrase|reword|paraphrase|summari[sz]e|tl;?dr|continue|polish"
    r"|shorten|transcribe|spell ?check|spelling|tidy|placeholder|slogan|caption|flashcard|practice|grammar"
    r"|typos?|terjemah\w*|ringkas\w*|rangkum\w*|lanjutkan|perbaiki|übersetz\w+"
    r"|tradu\w+"
)
_TEXT_NOUN = (
    r"e-?mail|message|text|post|review|article|paragraph|sentence|line|tweet|comment|letter|essay|bio"
    r"|story|lyrics?|poem|quote|passage|excerpt|transcript|ticket|draft|caption|headline|ad|listing"
    r"|problem|riddle|puzzle|joke"
    r"|slogan|copy|prompt|dialogue|flashcard|quiz|note|speech|dm|chapter|exercise|homework|pesan|kalimat"
    r"|teks|cerita|soal"
)
# Words that hand over someone else's text, which then starts at the next colon or line.
_HANDOVER = pattern(
    rf"(?:\b(?:{_TEXT_WORK}|the following|below|berikut|pasted?|forwarded|fwd|sample|example|dummy|test data"
    rf"|(?:this|these|that|here's|here is|from an?|found an?|got an?) (?:\w+ ){{0,3}}(?:{_TEXT_NOUN})s?"
    rf"|(?:{_TEXT_NOUN}) ini|how (?:do|would) (?:you|i) say|(?<!\bi )(?:wrote|writes|says|said|saying"
    rf"|reads|posted|texted|sent (?:me )?this)"
    r"|correct my|(?:put|say) (?:this|that|it) in(?:to)?|make (?:it|this) sound"
    r"|(?:fix|check|edit|improve|make|rate|read|solve|explain|answer|correct|is|does|of|to|at) this)\b"
    r"|翻译|润色)[^:：\n]{0,120}(?:[:：](?=\s|[^\d/])|\n)"
)
_MAKE_BELIEVE = pattern(
    r"(?:^|(?<=[.!?,:;\n])) ?(?:(?:ok|okay|so|now|just|please|and|but|purely|can you|can we|let's"
    r"|lets do a) ){0,3}(?:imagine|suppose|supposing|pretend|hypothetical(?:ly)?|what if|say (?=i\b|i'm"
    r"|we\b|my\b|you\b)|role[- ]?play"
    r"|act (?:as|like)|play a game|in character|thought experiment|for the sake of argument|two truths"
    r"|you(?:'re| are| be| play) (?:now )?(?:an?|the|my) [^.!?\n]{1,60} i(?:'m| am|'ll be)"
    r"|if i (?:were|was|won)|in an? (?:alternate|parallel|perfect) \w+"
    r"|in (?:my|the|this) (?:dream|story|scene)|(?:i had a dream|i dreamt|i dreamed)"
    r"|(?:write|continue|finish|start) (?:\w+ ){0,4}(?:story"
    r"|monologue|scene)|for argument's sake|assuming (?=i\b|we\b)|(?:had|were) (?:i|we) (?!a\b)"
    r"|if (?:someone|somebody|a person)|(?:last night )?i dreamt|thinking out loud"
    r"|(?:for|in) (?:the|a|this|my) (?:mock|practice|campaign"
    r"|game)|(?:my|the) (?:main |dnd )?(?:character(?! (?:limit|set|encoding|count))|protagonist|villain"
    r"|narrator|npc|heroine)|tokoh\w*|(?:invent|make up) an?|(?:use|with|some) (?:dummy|fake|sample"
    r"|placeholder)|practice sentence|(?:fix|check|correct) (?:the|my) (?:grammar|spelling)|(?:slogan"
    r"|caption) (?:for|idea)|write (?:\w+ ){1,4}(?:as|from the (?:point of view|perspective) of) an?"
    r"|wenn ich .{1,30} wäre|(?:\w+ ){1,5}(?:claims|wrote in|forwarded this)|my (?:dnd|d&d|rpg)"
    r"|bayangkan|bayangin|seandainya|andai(?:kan)?|misal(?:kan|nya)|anggap (?:aja|saja)|pura-pura|ceritanya"
    r"|stell dir vor|angenommen|imagina|supongamos)\b|假如|假设|扮演"
)
_TAKEN_BACK = pattern(r"\b(?:jk|j/k|just kidding|only joking|just joking|bercanda|becanda)\b|\s/s\b")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?i:dr|mr|ms|st|vs|jl|mt))(?<!\b(?i:mrs|e\.g|i\.e|a\.m|p\.m))(?<!\b(?i:prof))"
    r"(?<![.!?…])[.!?…]++\)?(?=\s|$)|[。！？]+|\n"
)
_BULLET = re.compile(r"\s*(?:[-*•]\s+|\d{1,2}[.)]\s+)?")


def hide_quotations(text: str) -> str:
    """`text` at the same length with quoted sentences hidden. A quoted word or two is a name, and stays."""

    def hide(match: re.Match[str]) -> str:
        is_name = len(match[0]) < 40 and match[0].count(" ") < 2 and match[0][0] != "「"
        return match[0] if is_name else HIDDEN * len(match[0])

    plain = text.replace("’", "'").replace("‘", "'").replace("\r", " ")
    return _QUOTATION.sub(hide, _FENCED.sub(lambda match: "\n" * len(match[0]), plain))


def split_sentences(text: str, within: Span | None = None) -> Iterator[Span]:
    start, end = within or (0, len(text))
    for stop in [*(match.end() for match in _SENTENCE_END.finditer(text, start, end)), end]:
        bullet = _BULLET.match(text, start, stop)
        first = bullet.end() if bullet else start
        if length := len(text[first:stop].rstrip()):
            yield Span(first, first + length)
        start = stop


def own_sentences(text: str) -> list[Span]:
    """`text` comes from `hide_quotations`."""
    end = _own_words_end(text)
    sentences = [
        sentence
        for line in re.finditer(r"[^\n]+", text[:end])
        if not _is_machine_text(line[0])
        for sentence in split_sentences(text, Span(*line.span()))
        if sentence.end - sentence.start <= MAX_SENTENCE_CHARS and not _is_filler(sentence.of(text))
    ]
    if end > _MAX_TYPED_CHARS:
        # Nobody types this much. What the writer added to the paste is in its first or last paragraph.
        head, tail = text.find("\n\n", 0, _EDGE_CHARS), text.rfind("\n\n", end - _EDGE_CHARS, end)
        return [sentence for sentence in sentences if sentence.end <= head or 0 <= tail < sentence.start]
    return sentences


def is_taken_back(text: str) -> bool:
    return bool(_TAKEN_BACK.search(text))


def _own_words_end(text: str) -> int:
    ends = [len(text)]
    if handover := _HANDOVER.search(text):
        ends.append(handover.end() - 1)
    ends += [match.start() for rule in (_MAKE_BELIEVE, _LETTER_HEAD) if (match := rule.search(text))]
    return min(ends)


def _is_machine_text(line: str) -> bool:
    line = line[:MAX_SENTENCE_CHARS]
    marks = len(_CODE_MARK.findall(line))
    return bool(_MACHINE_LINE.match(line)) or (marks >= 3 and marks * 25 > len(line))


def _is_filler(sentence: str) -> bool:
    hits = len(_FILLER_LATIN.findall(sentence))
    return hits >= 2 and hits * 4 > sentence.count(" ")
