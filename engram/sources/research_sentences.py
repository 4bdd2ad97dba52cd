"""Turns a paragraph of Markdown into plain sentences, each with the addresses that it cites."""

import re
from dataclasses import dataclass

from markdown_it.token import Token

from engram.sources.research_citations import URL, Sources, trimmed

# While a paragraph is taken apart, private-use characters hold the place of links and citations.
_LINK, _CITE, _END, _CODE_BRACKET = "\ue000", "\ue001", "\ue002", "\ue003"
_RESERVED = re.compile("[\ue000-\ue003]")
_CITATION = re.compile(rf"{_CITE}(\d*){_END}")
_ANY_CITATION = rf"(?:{_LINK}[^{_LINK}{_CITE}]*+)?{_CITE}\d*{_END}"
_IN_BRACKETS = re.compile(
    rf"[(（\[](?:(?:see|sources?|via|sumber|lihat|来源|参见)[:：]? ?)?"
    rf"(?:{_ANY_CITATION}(?:[ ,;，；、]| and )*+)++[)）\]]",
    re.I,
)
_LINK_AS_MARKER = re.compile(
    rf"{_LINK}(?:[\[^]*\d{{0,3}}\]?|sources?|link|ref|https?://[^{_CITE}]*)(?={_CITE})", re.I
)
_MARKER = re.compile(
    r"[\[【［](?:\^([\w-]{1,20})|(\d{1,3}(?: ?[-–,，、;] ?\d{1,3}){0,30})(?:†[^\]】]{0,80})?)[\]】］]"
)
_AUTHOR_YEAR = re.compile(r"([^;()]{2,80}?),? ((?:19|20)\d\d)[a-z]?")
_BRACKETED = re.compile(r"\(([^()]{6,300})\)")
_RUN = rf"{_CITE}\d*{_END}(?:[ ,;，、]*+{_CITE}\d*{_END})*+"
_BOUNDARY = re.compile(rf"(?:[.!?][\"'”’)]*+(?:{_RUN})?(?= |$)|[。！？][”’」）]*+(?:{_RUN})?)")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|(?:[A-Za-z]\.)+[A-Za-z]|vs|al|Mrs?|Ms|Dr|Prof|St|No|Fig|approx|ca|cf|Rp|Jl|PT|hlm)|^\d+)$"
)
# Straight after a digit or a unit's letter, a raised number is a power.
_RAISED = re.compile(
    r"(?:(?<=[^\W\d]{3})|(?<=[.,;%)。]))<sup>(\d{1,3}(?: ?[-–,] ?\d{1,3}){0,30})</sup>", re.I
)
_HTML = re.compile(r"</?(?:br|sup|sub|b|i|em|strong|span|p|div|details|summary|a|img)\b[^<>]{0,500}>", re.I)


@dataclass
class Sentence:
    text: str
    urls: list[str]
    cited: bool
    """It carries a citation, though perhaps of a source without an address."""


def sentences(inline: Token, sources: Sources, line: int) -> list[Sentence]:
    urls: list[str] = []
    marked = _Marker(sources, line, urls).mark(inline)
    found = []
    for part in split_sentences(marked):
        numbers = _CITATION.findall(part)
        text = " ".join(_CITATION.sub("", part).split())
        cited = list(dict.fromkeys(urls[int(number)] for number in numbers if number))
        found.append(Sentence(re.sub(r" (?=[.,;:](?: |$)|[。，])", "", text), cited, bool(numbers)))
    return found


def whole(inline: Token, sources: Sources, line: int) -> Sentence:
    """A heading or a table's cell, which is not divided."""
    parts = sentences(inline, sources, line)
    urls = list(dict.fromkeys(url for part in parts for url in part.urls))
    return Sentence(" ".join(part.text for part in parts).strip(), urls, any(part.cited for part in parts))


def split_sentences(text: str) -> list[str]:
    parts, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        continues = text[boundary.end() + 1 : boundary.end() + 2].islower() and boundary[0][0] in ".!?"
        before = text[max(start, boundary.start() - 12) : boundary.start()]
        if not continues and not (boundary[0] == "." and _ABBREVIATION.search(before)):
            parts.append(text[start : boundary.end()].strip())
            start = boundary.end()
    return [part for part in [*parts, text[start:].strip()] if part]


class _Marker:
    """Rewrites every style of citation as one mark, which holds the index of its address."""

    def __init__(self, sources: Sources, line: int, urls: list[str]) -> None:
        self._sources, self._line, self._urls = sources, line, urls

    def mark(self, inline: Token) -> str:
        text = _HTML.sub(" ", _RAISED.sub(self._raised, self._render(inline)))
        text = URL.sub(self._bare_address, _LINK_AS_MARKER.sub("", text))
        text = _BRACKETED.sub(self._authors, _MARKER.sub(self._numbers, text))
        text = _IN_BRACKETS.sub(lambda group: _only_citations(group[0]), " ".join(text.split()))
        # A link that follows a finished sentence names its source, and is no part of the next sentence.
        text = re.sub(rf"(?<=[.。] ){_LINK}[^{_LINK}{_CITE}]*+(?={_CITE}\d*{_END}(?:$| [A-Z]))", "", text)
        text = re.sub(rf" ?({_RUN})", lambda run: _only_citations(run[1]), text.replace(_LINK, ""))
        return text.replace(_CODE_BRACKET, "[")

    def _render(self, inline: Token) -> str:
        parts, target = [], ""
        for token in inline.children or []:
            content = _RESERVED.sub("", token.content)
            if token.type == "link_open":
                target = str(token.attrs["href"])
                parts.append(_LINK if URL.match(target) else "")
            elif token.type == "link_close" and URL.match(target):
                parts.append(self._cite(target))
            elif token.type == "code_inline":
                parts.append(content.replace("[", _CODE_BRACKET).replace("://", f":{_LINK}//"))
            elif token.type == "text":
                parts.append(content.replace("**", ""))  # CommonMark leaves these beside Chinese punctuation.
            elif token.type.endswith("break"):
                parts.append(" ")
        return "".join(parts)

    def _raised(self, match: re.Match[str]) -> str:
        return f"[{match[1]}]" if self._sources.lists else match[0]

    def _cite(self, url: str | None) -> str:
        if url is None:
            return _CITE + _END
        self._urls.append(url)
        return f"{_CITE}{len(self._urls) - 1}{_END}"

    def _bare_address(self, match: re.Match[str]) -> str:
        url = trimmed(match[0])
        # "Runs at https://…" needs its address to stay a sentence.
        is_object = re.search(r"\b(?:at|on|to|from|is|di|ke) $", match.string[: match.start()][-6:])
        return (url if is_object else "") + self._cite(url) + match[0][len(url) :]

    def _numbers(self, match: re.Match[str]) -> str:
        labels = [match[1]] if match[1] else []
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", match[2] or ""):
            labels += map(str, range(int(first), min(int(last or first), int(first) + 30) + 1))
        entries = [self._sources.labelled(label, self._line) for label in labels]
        if not any(entries) and (not self._sources.lists or "0" in labels) and match[0][0] == "[":
            return match[0]  # An index or an interval.
        return "".join(self._cite(entry.url if entry else None) for entry in entries)

    def _authors(self, match: re.Match[str]) -> str:
        names = [_AUTHOR_YEAR.fullmatch(name.strip()) for name in match[1].split(";")]
        urls = [name and self._sources.by_author(name[1], name[2]) for name in names]
        if _CITE in match[1] or not all(names) or not any(urls):
            return match[0]
        return "".join(map(self._cite, urls))


def _only_citations(text: str) -> str:
    return "".join(match[0] for match in _CITATION.finditer(text))
