"""Conversations with questions, read from the files of LoCoMo, REALTALK and LongMemEval. None ships here."""

import argparse
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_REALTALK_KINDS = {1: "multi-hop", 2: "temporal", 3: "commonsense"}


@dataclass(frozen=True)
class Turn:
    id: str
    session: str
    at: datetime
    text: str
    speaker: str | None = None

    @property
    def labelled(self) -> str:
        """For the peers, which have no field for the speaker."""
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    """Ids of the turns that answer it."""
    kind: str = ""

    def share_in(self, ids: list[str]) -> float:
        return len(self.evidence.intersection(ids)) / len(self.evidence)


@dataclass(frozen=True)
class Corpus:
    """What one user's memory holds, and what it is asked."""

    name: str
    turns: list[Turn]
    questions: list[Question]


def locomo(path: Path) -> list[Corpus]:
    """One corpus a conversation. Adversarial questions have no evidence, and are left out."""
    return [_conversation(sample) for sample in json.loads(path.read_text(encoding="utf-8"))]


def _conversation(sample: dict[str, Any]) -> Corpus:
    turns = []
    for session, said in sample["conversation"].items():
        if isinstance(said, list):
            when = sample["conversation"][f"{session}_date_time"]
            at = datetime.strptime(when, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            turns += [_turn(turn, session, at, turn["text"]) for turn in said]
    return Corpus(sample["sample_id"], turns, _questions(sample["qa"], turns, _LOCOMO_KINDS))


def realtalk(paths: list[Path]) -> list[Corpus]:
    """One corpus a file."""
    return [_chat(path.stem, json.loads(path.read_text(encoding="utf-8"))) for path in paths]


def _chat(name: str, chat: dict[str, Any]) -> Corpus:
    turns = []
    for session in filter(re.compile(r"session_\d+").fullmatch, chat):
        for turn in chat[session]:
            at = datetime.strptime(turn["date_time"], "%d.%m.%Y, %H:%M:%S").replace(tzinfo=UTC)
            turns.append(_turn(turn, session, at, turn["clean_text"]))
    return Corpus(name, turns, _questions(chat["qa"], turns, _REALTALK_KINDS))


def _turn(turn: dict[str, Any], session: str, at: datetime, text: str) -> Turn:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return Turn(turn["dia_id"], session, at, text + photo, turn["speaker"])


def _questions(items: list[dict[str, Any]], turns: list[Turn], kinds: dict[int, str]) -> list[Question]:
    ids = frozenset(turn.id for turn in turns)
    return [
        Question(item["question"], evidence, kinds[item["category"]])
        for item in items
        if item["category"] in kinds
        and (evidence := ids.intersection(re.findall(r"D\d+:\d+", " ".join(item["evidence"]))))
    ]


def longmemeval(path: Path) -> list[Corpus]:
    """The user's turns of every item in one corpus, so that each item is noise for the others."""
    turns: dict[str, Turn] = {}
    questions = []
    for item in json.loads(path.read_text(encoding="utf-8")):
        evidence = set()
        sessions = zip(
            item["haystack_session_ids"], item["haystack_dates"], item["haystack_sessions"], strict=True
        )
        for session, when, said in sessions:
            at = datetime.strptime(when, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
            for number, turn in enumerate(said):
                if turn["role"] == "user":
                    key = f"{session}:{number}"
                    turns[key] = Turn(key, session, at, turn["content"])
                    evidence |= {key} if turn.get("has_answer") else set()
        if evidence and not item["question_id"].endswith("_abs"):  # Those have no answer.
            questions.append(Question(item["question"], frozenset(evidence), item["question_type"]))
    return [Corpus("pooled", list(turns.values()), questions)]


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--locomo", type=Path, metavar="FILE")
    parser.add_argument("--realtalk", type=Path, metavar="FILE", nargs="+")
    parser.add_argument("--longmemeval", type=Path, metavar="FILE")


def data_sets(parser: argparse.ArgumentParser, options: argparse.Namespace) -> dict[str, list[Corpus]]:
    readers = (
        ("LoCoMo", locomo, options.locomo),
        ("REALTALK", realtalk, options.realtalk),
        ("LongMemEval", longmemeval, options.longmemeval),
    )
    try:
        found = {name: read(path) for name, read, path in readers if path}
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"a data file cannot be read ({error!r}). Give it as its authors publish it.")
    return found or parser.error("give at least one of --locomo, --realtalk and --longmemeval.")
