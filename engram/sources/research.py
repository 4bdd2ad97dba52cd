"""Reads a research report into claims that stand alone, each with the addresses that it cites."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from pydantic import BaseModel, Field

from engram.base import limits
from engram.base.errors import BadInput
from engram.sources.research_citations import ATX_HEADING, split_sources, terms, without_numbering
from engram.sources.research_sentences import Sentence, sentences, whole
from engram.text.decoding import tidy, unfenced

_FRONT_MATTER = re.compile(r"\A\s*---\n((?:[\w -].*\n){1,50}?)---\n")
_GENERIC_HEADING = re.compile(
    r"(?:(?:executive|key|main|final|concluding) )?"
    r"(?:introduction|conclusions?|summary|overview|abstract|background|findings|takeaways|remarks|thoughts)"
    r"|tl;?dr|引言|前言|简介|概述|摘要|背景|结论|总结|结语"
    r"|pendahuluan|kesimpulan|ringkasan(?: eksekutif)?|penutup",
    re.I,
)
_CONTENTS = re.compile(r"(?:table of )?contents|目录|daftar isi", re.I)
_ABOUT_THE_REPORT = re.compile(
    r"(?:in )?(?:this|the following) (?:report|analysis|section|review|document|overview|table)\b"
    r"|(?:here is|here's|below is|below are|let me know|i hope|i'll|i will)\b"
    r"|本(?:报告|文|节)|以下是|(?:laporan|bagian) ini\b",
    re.I,
)
_REFERS_BACK = re.compile(
    r"(?:\w+, )?(?:this|these|that|those|it|its|they|their|he|his|she|her|such|both|the (?:former|latter))\b"
    r"|这|该|其(?!他|中|次|实)|它|此(?!外)|(?:hal ini|ini|mereka|ia)\b",
    re.I,
)
_LABEL_OF_TABLE = re.compile(r"(?:table|tabel|表) ?\d+[:：.]? ?", re.I)
_CODE_LINE = re.compile(r"^[ \t]*(?:(?:import|def|const|function) |[\w.]+ ?= ?\S)|[;{}]$", re.M)
_SECTION = re.compile(r"^## \S", re.M)
_LONGEST_JOINED = 400
_LONGEST_LEAD = 160
_LONGEST_CLAIM = 1_500


class Claim(BaseModel):
    text: str
    """With as much of its headings and of the report's title as it needs."""
    quote: str
    """The report's own words."""
    urls: list[str] = Field(default_factory=list)
    """What it cites. Where only its section names sources, the likeliest is first."""


class Report(BaseModel):
    title: str
    claims: list[Claim]


def check_length(text: str) -> None:
    if len(text) > limits.TEXT_CHARS:
        raise BadInput(f"The report is over {limits.TEXT_CHARS:,} characters long. Split it and try again.")


def read_report(text: str, title: str | None = None) -> Report:
    """`title` is for a report that has none of its own."""
    reader = _Reader(text)
    found = list(reader.findings())
    title = " ".join((reader.title or title or reader.opening_heading).split())[:200]
    subject = _subject(title, found)
    topic = re.split(r": |：| [-–—|] ", title)
    short_title = next((part for part in topic if subject in part.lower() and len(part) > 12), title)
    cited_lists = {id(reader.sources.after(each.line)) for each in found if each.sentence.cited}
    claims: dict[str, Claim] = {}
    for each in found:
        urls, closing = each.sentence.urls, reader.sources.after(each.line)
        if closing and closing.covers_from <= each.line and id(closing) not in cited_lists:
            urls = closing.likeliest(each.sentence.text)
        on_subject = subject in f"{each.section} {each.sentence.text}".lower()
        before = f"{each.section}: " if each.section else ""
        after = "" if on_subject or short_title in before else f" (From: {short_title})"
        for piece in textwrap.wrap(each.sentence.text, _LONGEST_CLAIM, break_on_hyphens=False):
            statement = before + piece + after
            claims.setdefault(statement, Claim(text=statement, quote=each.quote[:_LONGEST_CLAIM], urls=urls))
    return Report(title=title, claims=list(claims.values()))


def looks_like_report(text: str, *, needs_sources: bool = True) -> bool:
    """Prose that cites two sources, or one and has headings or a list of sources, or has several sections."""
    if re.match(r'\s*(?:[{\[]\s*["{\[]|<(?:!doctype|html|\?xml))', text, re.I):
        return False
    if needs_sources and "http" not in text and not _SECTION.search(text):
        return False
    if "```" not in text and len(_CODE_LINE.findall(text)) * 4 > text.count("\n") + 1:
        return False
    # The sources are at the end of a long report.
    reader = _Reader(text if len(text) <= 200_000 else f"{text[:100_000]}\n{text[-100_000:]}")
    found = list(reader.findings())
    urls = {url for each in found for url in each.sentence.urls}
    urls |= {entry.url for each in reader.sources.lists for entry in each.entries if entry.url}
    is_structured = reader.has_headings or bool(reader.sources.lists)
    is_essay = (
        bool(_SECTION.search(text)) and sum(each.sentence.text.endswith((".", "。")) for each in found) >= 3
    )
    return bool(found) and (not needs_sources or is_essay or len(urls) >= (1 if is_structured else 2))


@dataclass(frozen=True)
class _Finding:
    sentence: Sentence
    section: str
    quote: str
    line: int


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # Cited exactly as written, not percent-encoded.


class _Reader:
    def __init__(self, text: str) -> None:
        self.title = self.opening_heading = ""
        self.has_headings = False
        text = unfenced(tidy(text).replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff"))
        if front := _FRONT_MATTER.match(text):
            named = re.search(r"^title: *(.+)", front[1], re.M)
            self.title, text = named[1].strip("\"' ") if named else "", text[front.end() :]
        text = re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.S)
        self._lines, self.sources = split_sources(_as_markdown(text.split("\n")))
        self._headings: list[tuple[int, str]] = []

    def findings(self) -> Iterator[_Finding]:
        # Plain text is often indented, and that does not make it code.
        parser = _Parser("commonmark", {"html": False}).enable("table").disable("code")
        yield from self._blocks(SyntaxTreeNode(parser.parse("\n".join(self._lines))).children, _no_lead())

    def _blocks(self, nodes: list[SyntaxTreeNode], outer: Sentence) -> Iterator[_Finding]:
        lead = outer
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            introduced, lead = lead, outer
            if node.type == "heading":
                self._enter(int(node.tag[1]), whole(_inline(node), self.sources, _line(node)).text)
            elif self._headings and _CONTENTS.fullmatch(self._headings[-1][1]):
                continue
            elif node.type == "paragraph":
                said = self._sentences(node)
                if said and following and _introduces(said[-1], following):
                    lead = _under(outer, said.pop())
                    if following.type == "table":
                        lead.text = _LABEL_OF_TABLE.sub("", lead.text, 1)
                yield from self._prose(node, said, outer)
            elif node.type.endswith("_list"):
                yield from self._list(node, introduced)
            elif node.type == "table":
                yield from self._table(node, introduced)
            elif node.type == "blockquote":
                yield from self._blocks(node.children, introduced)

    def _enter(self, level: int, heading: str) -> None:
        heading = without_numbering(heading).rstrip(":：")[:200]
        is_generic = _GENERIC_HEADING.fullmatch(heading) or _CONTENTS.fullmatch(heading)
        if level == 1 and not is_generic and not self._headings and self.title in ("", heading):
            self.title = heading
        if not is_generic:
            self.has_headings = True
            if not self._headings:  # After an "Introduction", it names one section and not the report.
                self.opening_heading = heading
        self._headings = [*(each for each in self._headings if each[0] < level), (level, heading)]

    def _finding(self, node: SyntaxTreeNode, sentence: Sentence, quote: str) -> _Finding:
        names = [name for _, name in self._headings if name != self.title]
        names = [name for name in names if name and not _GENERIC_HEADING.fullmatch(name)]
        # A heading such as "Pricing" needs the one above it.
        section = " › ".join(names[-2:] if names and len(terms(names[-1])) <= 3 else names[-1:])
        return _Finding(sentence, section, quote.strip(), _line(node))

    def _sentences(self, paragraph: SyntaxTreeNode) -> list[Sentence]:
        said = sentences(_inline(paragraph), self.sources, _line(paragraph))
        heading = self._headings[-1][1] if self._headings else ""
        joined: list[Sentence] = []
        for sentence in said:
            last = joined[-1] if joined else None
            if last and (not sentence.text.strip(".。") or _continues(last, sentence, heading)):
                gap = "" if last.text.endswith(("。", "！", "？")) else " "
                joined[-1] = _joined(
                    [last, sentence], f"{last.text}{gap}{sentence.text.lstrip('.。')}".strip()
                )
            else:
                joined.append(sentence)
        # A citation vouches for the sentences that lead up to it.
        for index in reversed(range(len(joined) - 1)):
            if not joined[index].cited:
                joined[index].urls = joined[index + 1].urls
        return joined

    def _prose(self, node: SyntaxTreeNode, said: list[Sentence], lead: Sentence) -> Iterator[_Finding]:
        source, position = _inline(node).content, 0
        label = re.match(r"\*\*([^*]{1,80}?)(?:[:：]\*\*|\*\*[:：])", source)
        for index, sentence in enumerate(said):
            start, position = _span(source, position, sentence.text)
            if _is_claim(sentence, in_list=bool(lead.text) or not node.parent or node.parent.type != "root"):
                if label and index:
                    sentence = _joined([sentence], f"{label[1]}: {sentence.text}")
                yield self._finding(node, _under(lead, sentence), source[start:position])

    def _list(self, node: SyntaxTreeNode, lead: Sentence) -> Iterator[_Finding]:
        items = [item for item in node.children if item.children and not _is_only_link(item)]
        plain = [item.children[0] for item in items if [c.type for c in item.children] == ["paragraph"]]
        said = [whole(_inline(paragraph), self.sources, _line(paragraph)) for paragraph in plain]
        if said and len(said) == len(items):
            # A citation on the last item alone closes the whole list.
            if not lead.urls and not any(each.cited for each in said[:-1]) and _has_no_labels(said):
                lead = Sentence(lead.text, said[-1].urls, lead.cited)
            if 1 < len(said) <= 12 and all(_is_fragment(each) for each in said):
                together = _joined(said, "; ".join(each.text.rstrip(".;,。；") for each in said))
                yield self._finding(node, _under(lead, together), self._source(node))
                return
        for item in items:
            yield from self._blocks(item.children, lead)

    def _table(self, node: SyntaxTreeNode, lead: Sentence) -> Iterator[_Finding]:
        rows = [row for part in node.children for row in part.children]
        header = [whole(_inline(cell), self.sources, _line(node)) for cell in rows[0].children]
        for row in rows[1:]:
            cells = [whole(_inline(cell), self.sources, _line(row)) for cell in row.children]
            pairs = [
                f"{name.text}: {cell.text}" if name.text else cell.text
                for name, cell in zip(header, cells, strict=False)
                if cell.text.strip("-–— ")
            ]
            if len(pairs) >= min(2, len(header)):
                sentence = _joined(cells + header, "; ".join(pairs))
                yield self._finding(row, _under(lead, sentence), self._source(row))

    def _source(self, node: SyntaxTreeNode) -> str:
        start, end = node.map or (0, 0)
        return "\n".join(self._lines[start:end])


def _as_markdown(lines: list[str]) -> list[str]:
    """Gives plain text the bullets and headings that Markdown would have."""
    lines = [re.sub(r"^(\s*)[•◦▪·]\s*", r"\1- ", line) for line in lines]
    if any(ATX_HEADING.match(line) or re.fullmatch(r"={3,}\s*", line) for line in lines):
        return lines
    marked, level = list(lines), "#"
    for index, line in enumerate(lines[:-1]):
        words = line.strip()
        is_apart = index == 0 or not lines[index - 1].strip()
        below = lines[index + 1].strip()
        is_short = 0 < len(words) <= 100 and not re.search(
            r"^[-+|>`\[]|^\* |[.,;:!?。，：\])]$|://|\|", words
        )
        starts_text = len(words) <= 50 and below[:1].isalpha() and not below[:1].islower()
        if is_apart and is_short and (not below or starts_text):
            marked[index] = f"{level} {words}"
        level = "##" if words else level
    return marked


def _no_lead() -> Sentence:
    return Sentence("", [], False)


def _inline(node: SyntaxTreeNode) -> Token:
    return node.children[0].token or Token("inline", "", 0)


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0


def _joined(parts: list[Sentence], text: str) -> Sentence:
    urls = list(dict.fromkeys(url for part in parts for url in part.urls))
    return Sentence(text, urls, any(part.cited for part in parts))


def _under(lead: Sentence, sentence: Sentence) -> Sentence:
    words = "" if _ABOUT_THE_REPORT.match(lead.text) else lead.text.rstrip(":： ")[-2 * _LONGEST_LEAD :]
    text = f"{words}: {sentence.text}" if words else sentence.text
    return Sentence(text, sentence.urls or lead.urls, sentence.cited or lead.cited)


def _introduces(sentence: Sentence, following: SyntaxTreeNode) -> bool:
    if not following.type.endswith(("_list", "table", "blockquote")) or len(sentence.text) > _LONGEST_LEAD:
        return False
    return not sentence.text.endswith((".", "!", "。", "！")) or bool(_LABEL_OF_TABLE.match(sentence.text))


def _continues(last: Sentence, sentence: Sentence, heading: str) -> bool:
    """A sentence that starts with "this" or "their" means nothing without the one before it."""
    if len(last.text) + len(sentence.text) > _LONGEST_JOINED or _ABOUT_THE_REPORT.match(sentence.text):
        return False
    if last.urls and sentence.urls and last.urls != sentence.urls:
        return False
    if sentence.text.startswith(("Their ", "Its ")) and heading.split()[:1] == last.text.split()[:1]:
        return False  # The heading, which the claim will carry, says whose.
    is_lead = sentence.text.endswith((":", "："))
    return bool(_REFERS_BACK.match(sentence.text)) and not is_lead and not _ABOUT_THE_REPORT.match(last.text)


def _is_claim(sentence: Sentence, in_list: bool) -> bool:
    if sentence.text.endswith(("?", "？")) or (_ABOUT_THE_REPORT.match(sentence.text) and not sentence.cited):
        return False
    return len(terms(sentence.text)) >= (1 if in_list else 2 if sentence.cited else 4)


def _is_fragment(item: Sentence) -> bool:
    return len(terms(item.text)) <= 6 and not re.search(r"[:：]|\d%|[$€£¥]", item.text)


def _has_no_labels(items: list[Sentence]) -> bool:
    """Items such as "Acme: cheap" are about different things, and one's source is not the others'."""
    return not all(re.match(r"[^:：]{1,40}[:：]", item.text) for item in items)


def _is_only_link(item: SyntaxTreeNode) -> bool:
    if len(item.children) > 1 or item.children[0].type != "paragraph":
        return False
    content = _inline(item.children[0]).content
    return len(content) < 2_000 and bool(re.fullmatch(r"\[[^\n]*\]\(\S+\)|<?https?://\S+", content))


def _span(source: str, position: int, text: str) -> tuple[int, int]:
    """Where the Markdown has this sentence, found word by word because the marks between words are gone."""
    start = None
    for word in re.findall(r"[$€£]?\w+%?", text):
        if (at := source.find(word, position, position + 5_000)) >= 0:
            start, position = at if start is None else start, at + len(word)
    return start or 0, position


def _subject(title: str, found: list[_Finding]) -> str:
    """The word of the title that the report uses most. A claim without it gets the title."""
    wanted = {term for term in terms(title) if len(term) > 3 or not term.isascii()}
    wanted |= {word.lower() for word in re.findall(r"\b[A-Z]{3}\b", title)}
    wanted -= {"with", "from", "that", "what", "your", "yang", "untuk", "dalam", "dengan", "dari", "pada"}
    counts = Counter(term for each in found for term in terms(each.sentence.text) if term in wanted)
    return next((term for term, _ in counts.most_common() if not term.isdigit()), title.lower())
