"""The model-written data in benchmarks/data, and the bookmarks that are made up from it."""

import random
from pathlib import Path
from typing import NamedTuple

_DATA = Path(__file__).with_name("data")
_TITLES = [
    "A beginner's guide to {}",
    "What I wish I had known about {}",
    "{}, explained in ten minutes",
    "Why everyone is wrong about {}",
    "The complete history of {}",
    "7 common mistakes with {}",
    "How to get started with {}",
    "Is it time to rethink {}?",
    "Notes on {}",
    "Ask HN: good books on {}?",
    "A deep dive into {}",
    "{}: a cheat sheet",
    "Three years of {}: what worked",
    "The hidden cost of {}",
    "{} from first principles",
    "An interview about {}",
    "The best tools for {} this year",
    "Thanks for all the questions about {}",
    "What is new in {}",
    "{} by example",
]
_NOTES = (
    "",
    "",
    "Read this again before starting.",
    "Long, but the second half has good numbers on {}.",
    "A friend recommended it. Compares {} with the alternatives and lists the trade-offs.",
)


class Fact(NamedTuple):
    english: str
    english_question: str
    indonesian: str
    indonesian_question: str


def lines(name: str) -> list[str]:
    text = (_DATA / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def facts() -> list[Fact]:
    return [Fact(*line.split("|")) for line in lines("facts")]


def bookmarks(count: int) -> list[dict[str, str]]:
    """Every topic under one title after another: 4,000 different ones."""
    chance, topics = random.Random(1), lines("bookmark_topics")
    pairs = [(title, topic) for title in _TITLES for topic in topics][:count]
    return [
        {
            "url": f"https://example.org/{number}",
            "title": title.format(topic),
            "text": chance.choice(_NOTES).format(topic),
        }
        for number, (title, topic) in enumerate(pairs)
    ]
