"""What a subagent found, without its remarks on the work itself."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from engram.text.languages import phrase
from engram.text.sentences import MAX_SENTENCE_CHARS, hide_quotations, split_sentences
from engram.understanding.linear import tokens

_MIN_WORDS = 4
_MAX_TOPIC_CHARS = 80
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")

_LEAD = phrase("<reports.lead>*")
_ABOUT_THE_WORK = phrase("<reports.progress>")
_REFERS_BACK = phrase(r"<reports.refers_back>\b")
_GENERIC_TOPIC = phrase(r".*\b<reports.generic_heading>\b")
_SKIPPED_TOPIC = phrase("(?:my )?<reports.skipped_heading>$")


def agent_findings(text: str) -> list[str]:
    """Statements that stand alone. A list item carries its list's topic, and a table row its columns."""
    found: list[str] = []
    for topic, passage in _passages(text):
        if not _SKIPPED_TOPIC.match(topic):
            is_specific = topic and len(topic) <= _MAX_TOPIC_CHARS and not _GENERIC_TOPIC.match(topic)
            found += _statements(passage, topic if is_specific else "")
    return list(dict.fromkeys(found))


def is_progress_note(text: str) -> bool:
    """Whether an agent's text only reports how its work is going."""
    sentences = [_without_lead(span.of(text)) for span in split_sentences(hide_quotations(text))]
    return all(not sentence or _is_about_the_work(sentence) for sentence in sentences)


def _without_lead(sentence: str) -> str:
    lead = _LEAD.match(sentence)
    return sentence[lead.end() if lead else 0 :]


def _is_about_the_work(sentence: str) -> bool:
    return bool(_ABOUT_THE_WORK.match(sentence[:MAX_SENTENCE_CHARS].replace("’", "'")))


def _statements(passage: str, topic: str) -> list[str]:
    found: list[str] = []
    follows_finding = False
    for span in split_sentences(hide_quotations(passage)):
        sentence = _without_lead(span.of(passage))
        if sentence.endswith(("?", ":", "...", "…")) or _is_about_the_work(sentence):
            follows_finding = False
        elif follows_finding and _REFERS_BACK.match(sentence) and len(found[-1]) < MAX_SENTENCE_CHARS:
            found[-1] += f" {sentence}"
        else:
            if topic and topic.lower() not in sentence.lower():
                sentence = f"{topic}: {sentence}"
            words = tokens(re.sub(r"https?://\S+", "", sentence).replace(":", " "))
            follows_finding = len(words) >= _MIN_WORDS and len(sentence) <= 2 * MAX_SENTENCE_CHARS
            if follows_finding:
                found.append(sentence)
    return found


def _passages(text: str) -> Iterator[tuple[str, str]]:
    """Each paragraph, list item and table row, with the heading or lead-in that it stands under."""
    heading = previous = ""
    lists: list[str] = []
    columns: list[str] = []
    cells: list[str] = []
    opener = ""
    for token in _MARKDOWN.parse(text):
        if token.type.endswith("list_open"):
            is_lead_in = previous.endswith(":") or (lists and len(previous.split()) < _MIN_WORDS)
            lists.append(previous.rstrip(":") if is_lead_in and not _is_about_the_work(previous) else heading)
        elif token.type.endswith("list_close"):
            lists.pop()
        elif token.type == "thead_close":
            columns, cells = cells, []
        elif token.type == "tr_close" and opener == "td_open":
            yield (
                "",
                ", ".join(
                    f"{name}: {cell}" if name else cell
                    for name, cell in zip(columns, cells, strict=False)
                    if cell
                ),
            )
            cells = []
        elif token.type == "inline":
            words = _plain(token)
            if opener in ("th_open", "td_open"):
                cells.append(words)
            elif opener == "heading_open":
                heading, previous = words.rstrip(":"), ""
            else:
                previous = words.rpartition("\n")[2].rpartition(". ")[2]
                yield lists[-1] if lists else heading, words
        elif token.nesting == 1:
            opener = token.type


def _plain(inline: Token) -> str:
    parts: list[str] = []
    address = ""
    for child in inline.children or []:
        if child.type == "link_open":
            address = str(child.attrs["href"])
        elif child.type == "link_close" and parts and parts[-1] != address:
            parts.append(f" ({address})")
        elif child.type.endswith("break"):
            parts.append("\n")
        elif child.type != "image":
            parts.append(f"`{child.content}`" if child.type == "code_inline" else child.content)
    # A line that goes on in lower case was only wrapped.
    return re.sub(r"\n(?=[a-z])", " ", "".join(parts)).strip()
