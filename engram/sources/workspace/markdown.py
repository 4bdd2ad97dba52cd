"""Splits notes into statements that keep the headings, parent bullets and table headers above them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("lheading")
# Under a sentence or a bullet, people mean a row of dashes as a rule, so only a short title is underlined.
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w[^\n:：|]{0,60}(?<![.!?。]))\n(={3,}|-{4,})$", re.M)
# Paths, globs, sums and names such as `__init__.py` that were written without backticks.
_VERBATIM = re.compile(
    r"`[^`]*`|\]\([^()]*\)|(?P<word>(?:\b[A-Za-z]:|(?<!\S)\\)\\[^\s`]*?(?=\*\*|\s|$)|\b__\w+?__(?=\.\w|\()"
    r"|(?<=[0-9/])\*(?=[0-9./])|(?<=/)\*\*(?=/))"
)
_LAYOUT = re.compile(r"`[^`]*`|(?P<tag></?(?:br|details|summary|div|p|center)(?: [^<>]{0,200})?/?>)", re.I)
_COMMENT_START = re.compile(r"`[^`\n]*`|<!--")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ \t]+\S.*\n){1,60}---\n")
_GENERATED = re.compile(r"(openclaw:[\w:-]+):start")
_PLACEHOLDER = re.compile(r"(?<![\w*])([_*])\([^\n]{0,300}?\)\1(?![\w*])")
_LEAD_IN = re.compile(r"\*\*[^*]{1,80}\*\*[:：]?|.{1,120}[:：](?:\*\*)?")
_OWN_LINE = re.compile(
    r"\*\*[^*]{1,80}(?:[:：]\*\*|\*\*[:：])|[^\s:：]{1,30}(?: [^\s:：]{1,30}){0,3}(?:: |：)|[•·] "
)
_SUPERSEDED = "\ue000"
"""Stands in for the comment with which OpenClaw's `USER.md` retires the entry after it."""
_CHECKBOXES = {"[ ] ": "To do: ", "[x] ": "Done: ", "[X] ": "Done: "}


@dataclass(frozen=True)
class Statement:
    text: str
    headings: tuple[str, ...]
    parents: tuple[str, ...] = ()
    """The lead-in and the bullets that it is nested under, outermost first."""


def statements(markdown: str) -> Iterator[Statement]:
    outline: list[tuple[str, str]] = []
    lead_in: tuple[str, ...] = ()
    retired = False
    text = _UNDERLINED.sub(_as_heading, _without_comments(_FRONT_MATTER.sub("", markdown)))
    blocks = SyntaxTreeNode(_PARSER.parse(text)).children
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.type == "heading":
            outline = [(tag, title) for tag, title in outline if tag < block.tag]
            outline.append((block.tag, _plain(block.children[0])))
        headings = tuple(title for _, title in outline)
        source = block.children[0].content if block.type == "paragraph" else ""
        introduces = following is not None and following.type not in ("heading", "hr", "paragraph")
        *before, last = source.split("\n")
        if introduces and _LEAD_IN.fullmatch(last):
            yield from (Statement(text, headings) for text in _lines("\n".join(before)))
            lead_in = tuple(_label(text) for text in _lines(last))
            continue
        if source != _SUPERSEDED and block.type != "heading":
            skipped = 1 if retired else 0
            parts = block.children if block.type.endswith("_list") else [block]
            for part in parts[skipped:]:
                yield from _within(part, headings, lead_in)
        lead_in, retired = (), source == _SUPERSEDED


def _as_heading(underlined: re.Match[str]) -> str:
    return f"{'#' if underlined[2][0] == '=' else '##'} {underlined[1]}"


def _within(node: SyntaxTreeNode, headings: tuple[str, ...], parents: tuple[str, ...]) -> Iterator[Statement]:
    if node.type in ("paragraph", "heading"):
        yield from (Statement(text, headings, parents) for text in _lines(node.children[0].content))
    elif node.type in ("fence", "code_block"):
        yield Statement(node.content.strip(), headings, parents)
    elif node.type == "table":
        yield from (Statement(text, headings, parents) for text in _table_rows(node))
    elif node.type == "list_item" and len(node.children) > 1 and node.children[0].type == "paragraph":
        source = node.children[0].children[0].content
        own = _lines(source)
        if not _LEAD_IN.fullmatch(source):
            yield from (Statement(text, headings, parents) for text in own)
        for child in node.children[1:]:
            yield from _within(child, headings, (*parents, *map(_label, own[-1:])))
    else:
        for child in node.children:
            yield from _within(child, headings, parents)


def _lines(source: str) -> list[str]:
    """A paragraph's statements: a line that starts with a label is one, and other lines are wrapped text."""
    pieces: list[list[str]] = []
    source = _LAYOUT.sub(lambda match: " " if match["tag"] else match[0], _PLACEHOLDER.sub("", source))
    for line in _VERBATIM.sub(_escaped, source).split("\n"):
        if not pieces or _OWN_LINE.match(line.strip()):
            pieces.append([])
        pieces[-1].append(line.strip().lstrip("•·").strip())
    texts = [_plain(SyntaxTreeNode(_PARSER.parseInline(" ".join(piece))).children[0]) for piece in pieces]
    return [_CHECKBOXES[text[:4]] + text[4:] if text[:4] in _CHECKBOXES else text for text in texts if text]


def _escaped(match: re.Match[str]) -> str:
    return re.sub(r"[\\*_]", r"\\\g<0>", match[0]) if match["word"] else match[0]


def _label(text: str) -> str:
    return text.rstrip(":： ")


def _table_rows(table: SyntaxTreeNode) -> Iterator[str]:
    header, *rows = (
        [" ".join(_lines(cell.children[0].content)) for cell in row.children]
        for part in table.children
        for row in part.children
    )
    for row in rows:
        cells = zip(header, row, strict=False)
        yield "; ".join(f"{name}: {value}" if name else value for name, value in cells if value.strip("-—– "))


def _plain(inline: SyntaxTreeNode) -> str:
    return " ".join(_words(inline).replace(_SUPERSEDED, "").split())


def _words(node: SyntaxTreeNode) -> str:
    if node.type == "s":  # Struck-out words are no longer true.
        return ""
    if node.type == "code_inline":
        return f"`{node.content}`"
    inside = "".join(map(_words, node.children)) if node.children else node.content
    address = str(node.attrs.get("href", "")) if node.type == "link" else ""
    return f"{inside} ({address})" if address.startswith("http") and address != inside else inside


def _without_comments(text: str) -> str:
    """Also without the blocks that OpenClaw generates between a pair of comments."""
    kept = []
    position = 0
    while (start := _next_comment(text, position)) >= 0 and (end := text.find("-->", start)) >= 0:
        kept.append(text[position:start])
        comment, position = text[start + 4 : end].strip(), end + 3
        if generated := _GENERATED.fullmatch(comment):
            closing = text.find(f"{generated[1]}:end", position)
            position = len(text) if closing < 0 else text.find("-->", closing) + 3
            position = position if position > closing else len(text)
        elif re.search(r"status: *superseded", comment):
            kept.append(f"\n\n{_SUPERSEDED}\n\n")
        elif comment.startswith("observed:"):  # It ends one entry, so that the next is a list of its own.
            kept.append("\n\n***\n\n")
    return "".join([*kept, text[position:]])


def _next_comment(text: str, position: int) -> int:
    """One that is quoted as code is none."""
    return next((each.start() for each in _COMMENT_START.finditer(text, position) if each[0] == "<!--"), -1)
