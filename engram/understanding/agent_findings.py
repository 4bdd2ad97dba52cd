"""What a subagent found, without its remarks on the work itself."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from engram.text.sentences import MAX_SENTENCE_CHARS, hide_quotations, pattern, split_sentences
from engram.understanding.linear import tokens

_MIN_WORDS = 4
_MAX_TOPIC_CHARS = 80
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")

_LEAD = pattern(
    r"(?:(?:ok|okay|alright|great|good|perfect|sure|done|so|now|next|first|then|finally|also|overall"
    r"|in short|in summary|summary|tl;dr|findings?|result|conclusion|answer|note|update|found it|good news"
    r"|bad news|selesai|oke|baik)\s?[,:!—–]\s*"
    r"|(?:i|we) (?:also )?(?:found|discovered|confirmed|noticed|learned|verified"
    r"|determined)(?: out)? that |it turns out(?: that)? )*"
)
_ABOUT_THE_WORK = pattern(
    r"(?:(?:now|next|first|then|still|currently|just) )?(?:let me|let's|i'll\b|i will|we'll\b|i(?:'m"
    r"| am) (?:now |still |currently )?(?:\w+ing|about to|done|ready|on it|happy)"
    r"|i (?:need|want|plan|should|can|could|have) (?:to|also|now|enough|what|everything|all)\b"
    r"|i can (?!confirm)|i apologi[sz]e|sorry\b|thanks?\b"
    r"|i(?:'ve| have)? (?:now |just |successfully )?(?:finished|completed|started|begun|looked|checked"
    r"|read|reviewed|searched|gone through|gathered)\b(?!.*(?:[:;]| and found| but ))"
    r"|(?:working|checking|looking|searching|reading|running|starting|fetching|scanning|opening|trying"
    r"|waiting|investigating|analy[sz]ing|digging|moving|continuing|gathering|reviewing)"
    r" (?!.*\b(?:is|are|was|were|takes|took|costs|fails|failed|needs|requires|returns|shows|showed|causes"
    r"|fixes|gives)\b)|here(?:'s| is| are)\b(?!.*: \w)|below (?:is|are)\b|(?:the |my |all )?(?:task|work"
    r"|job|research|analysis|search|review)s? (?:is |are |has been )?(?:now )?(?:done|complete|finished)"
    r"|(?:this|that|it) (?:may|might|will|could) take|that(?:'s| is) (?:all|it|everything)"
    r"|(?:one|just a|give me a) (?:moment|second|minute)|almost (?:done|there)"
    r"|nothing (?:yet|so far|to report)|no (?:results|luck) yet|stand by|hang on"
    r"|step \d+ of \d|(?:would|do) you\b|if you(?:'d| would)? (?:like|want|need|have)|feel free"
    r"|(?:i )?hope (?:this|that)|happy to|want me to|as (?:you )?requested$"
    r"|(?:saya|aku) (?:akan|sedang|lagi|coba|cek)\b|sedang |sebentar|tunggu|berikut |semoga|mau saya"
    r"|beri tahu saya)|progress(?::| update| so far)|status(?: update"
    r"|: (?:in progress|running|working|done))|halfway|step \d+ (?:is )?(?:done|complete)|(?:all )?(?:done"
    r"|finished|complete)\W*$|(?:done|finished|started) (?:with |\w+ing )(?!.*[:;])|about to\b|going to\b"
    r"|will (?:now |report |check )|on it\b|i (?:was unable|couldn't|could not) (?:to )?(?:open|finish"
    r"|complete)\b(?!.*\b(?:because|since)\b)|(?:read|checked|reviewed|scanned|searched"
    r"|processed) \d+ (?:out )?of \d+ \w+\W*$|\d+ ?% (?:done|complete)"
    r"|no(?:thing)? .{0,30}\bso far\W*$|(?:masih|lagi) (?:men|mem|cek|cari|proses)|tugas (?:sudah )?selesai"
    r"|.*\b(?:let me know|still (?:in progress|working on it)|will report back)\b"
)
_LEANS_BACK = pattern(
    r"(?:it|it's|its|they|their|this|that|these|those|he|she|both|however|but|otherwise|therefore|ini|itu)\b"
)
_GENERIC_TOPIC = pattern(
    r".*\b(?:findings?|summary|results?|found|overview|conclusions?|notes?|details|report|answer|takeaways"
    r"|points|following|here|recommendations?|temuan|ringkasan|hasil|berikut)\b"
)
_SKIPPED_TOPIC = pattern(
    r"(?:my )?(?:sources?|references?|citations?|links|next steps?|plan|to-?do|progress|steps taken|sumber)$"
)


def agent_findings(text: str) -> list[str]:
    """Statements that stand alone. A list item carries its list's topic, and a table row its columns."""
    found: list[str] = []
    for topic, passage in _passages(text):
        if not _SKIPPED_TOPIC.match(topic):
            is_telling = topic and len(topic) <= _MAX_TOPIC_CHARS and not _GENERIC_TOPIC.match(topic)
            found += _statements(passage, topic if is_telling else "")
    return list(dict.fromkeys(found))


def is_progress_note(text: str) -> bool:
    """Whether an agent's words tell only how its work is going."""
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
        elif follows_finding and _LEANS_BACK.match(sentence) and len(found[-1]) < MAX_SENTENCE_CHARS:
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
