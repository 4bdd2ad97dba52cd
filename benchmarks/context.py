"""What the agent is told unasked: how often it holds the evidence, and how often it is rightly empty.

python -m benchmarks.context --locomo FILE --realtalk FILE ... --longmemeval FILE [--real FOLDER]
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

from benchmarks import made_up, running
from benchmarks.corpora import Corpus, add_data_options, data_sets
from engram.context.render import words_of
from tests.support.driver import Driver
from training.real_messages import conversations

BOOKMARKS = 4_000
_READER = {"id": "reader/questions", "user": "reader"}
_START_CHARS = 200
Row = tuple[str, int, str]


def fill(service: Driver, corpora: list[Corpus]) -> None:
    for corpus in corpora:
        running.send(service, corpus)
    items = made_up.bookmarks(BOOKMARKS)
    service.post("/v1/events", {"id": "bookmarks", "type": "bookmarks", "session": _READER, "items": items})
    for fact in made_up.facts()[1::2]:
        service.remember(fact.english, _READER, type="observation")


def recalled(service: Driver, session: dict[str, str], message: str) -> str:
    return str(service.context(session, message)["recalled"])


def evidence_shares(service: Driver, corpus: Corpus) -> Iterator[float]:
    session = running.session_for(corpus)
    starts = {turn.id: words_of(turn.text)[:_START_CHARS] for turn in corpus.turns}
    service.context(session)  # The stable block is built now, and so not around the first question.
    for question in corpus.questions:
        told = service.told(session, question.text)  # What is in `stable` is not repeated in `recalled`.
        yield question.share_in([key for key in question.evidence if starts[key] in told])


def real_questions(folder: Path) -> list[str]:
    """The first question of each real conversation with an assistant or a coding agent."""
    chats = (each for each in conversations(folder) if each.kind != "friends" and each.part == "fitted")
    asked = (
        [m["content"] for m in chat.messages if m["role"] == "user" and "?" in m["content"]] for chat in chats
    )
    return [questions[0] for questions in asked if questions]


def about_strangers(corpora: Sequence[Corpus]) -> Iterator[tuple[Corpus, str]]:
    """Each corpus's questions, put to the memories that have none of its speakers in turn."""
    speakers = {corpus.name: {turn.speaker for turn in corpus.turns} for corpus in corpora}
    for corpus in corpora:
        others = [other for other in corpora if speakers[corpus.name].isdisjoint(speakers[other.name])]
        yield from zip(cycle(others), (question.text for question in corpus.questions))


def measure(service: Driver, data: dict[str, list[Corpus]], real: Sequence[str]) -> Iterator[Row]:
    def row(what: str, values: list[float]) -> Row:
        return what, len(values), running.percent(values)

    unrelated = made_up.lines("unrelated_held_out")
    for name, corpora in data.items():
        shares = [share for corpus in corpora for share in evidence_shares(service, corpus)]
        yield row(f"{name}: evidence turns in the context", shares)
        session = running.session_for(corpora[0])
        empty = [not recalled(service, session, message) for message in unrelated]
        yield row(f"{name}: unrelated message, `recalled` is empty", empty)
        for what, asked in (
            ("real question to an assistant", zip(cycle(corpora), real)),
            ("question about other people", about_strangers(corpora)),
        ):
            if empty := [not recalled(service, running.session_for(whose), text) for whose, text in asked]:
                yield row(f"{name}: {what}, `recalled` is empty", empty)
    service.context(_READER)
    empty = [not recalled(service, _READER, message) for message in unrelated]
    yield row(f"{BOOKMARKS:,} bookmarks: unrelated message, `recalled` is empty", empty)
    topics = made_up.lines("bookmark_topics")[1::2]
    found = [f" {t}" in recalled(service, _READER, f"Where do I begin with {t}?") for t in topics]
    yield row(f"{BOOKMARKS:,} bookmarks: question on a saved topic, a bookmark on it is in `recalled`", found)
    stable = service.context(_READER)["stable"]
    unseen = [fact for fact in made_up.facts()[1::2] if fact.english not in stable]
    found = [fact.english in recalled(service, _READER, fact.english_question) for fact in unseen]
    yield row(f"{BOOKMARKS:,} bookmarks: indirect question, its fact is in `recalled`", found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    running.add_home_option(parser)
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="real chats, as in docs/extraction.md")
    options = parser.parse_args()
    real = real_questions(options.real) if options.real else []
    data = data_sets(parser, options)
    with running.service_in(options.home) as service:
        service.context(_READER)  # Before there are facts, so that they must come by `recalled`.
        fill(service, [corpus for corpora in data.values() for corpus in corpora])
        running.note("Waiting for Engram to store the conversations and bookmarks.")
        running.finish_work(service)
        running.print_table(["What", "Messages", "%"], measure(service, data, real))


if __name__ == "__main__":
    main()
