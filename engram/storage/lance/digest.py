"""What search reads of a row, worked out once when the row is written."""

import json
import re
from typing import NamedTuple

from engram.domain.record import Record
from engram.text.languages import regex
from engram.text.terms import terms

# Recall's weights were fitted to the share of questions that this gives, so it is not `split_sentences`.
_SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？]*")
_TIME = regex(r"\b<search.mentions_time>\b", re.I)
_DEED = regex("<search.own_action>", re.I)


class Digest(NamedTuple):
    id: str
    thread: str | None
    """Of an episode only."""
    seq: int
    name: str | None
    """The speaker's name, where it is more than the sender's id."""
    voice: str
    """Equal for two messages of one speaker."""
    origin: str
    said_at: float
    happened_on: int | None
    entities: list[str]
    asking: float
    """The share of the text that is questions."""
    ends_asking: bool
    tells_time: bool
    tells_deed: bool


def digest(record: Record) -> str:
    sentences = _SENTENCE.findall(record.text)
    questions = [sentence.endswith(("?", "？")) for sentence in sentences]
    asked = sum(len(sentence) for sentence, asks in zip(sentences, questions, strict=True) if asks)
    is_episode = record.kind == "episode"
    return json.dumps(
        Digest(
            record.id,
            record.thread if is_episode else None,
            record.seq,
            speaker_name(record),
            f"{record.role} {record.speaker}",
            record.origin,
            record.said_at.timestamp(),
            record.happened_on.toordinal() if record.happened_on else None,
            [" ".join(terms(entity)) for entity in record.entities],
            round(asked / max(len(record.text), 1), 2),
            is_episode and any(questions[-2:]),
            bool(record.happened_on or _TIME.search(record.text)),
            not is_episode or bool(_DEED.search(record.text)),
        ),
        ensure_ascii=False,
    )


def keywords(record: Record) -> str:
    """What the keyword index holds: on one line each, the terms of the text, its context and its speaker."""
    parts = (record.text, record.context, speaker_name(record) or "")
    return "\n".join(f" {' '.join(terms(part))} " for part in parts)


def speaker_name(record: Record) -> str | None:
    return None if record.speaker in (record.sender, record.agent, record.role) else record.speaker
