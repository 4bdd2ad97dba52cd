"""The share of evidence turns among the top 10 episodes, beside the peers'.

python -m benchmarks.recall --locomo FILE --realtalk FILE ... --longmemeval FILE [--rerank MODEL]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks import running
from benchmarks.corpora import Corpus, add_data_options, data_sets
from benchmarks.peers import PEERS, run_peer
from tests.support.driver import Driver

TOP = 10


def engram_shares(service: Driver, corpus: Corpus) -> list[float]:
    session, shares = running.session_for(corpus), []
    for question in corpus.questions:
        found = service.recall(question.text, session, limit=TOP, kinds=["episode"])
        shares.append(question.share_in([memory["source"]["message"] for memory in found]))
    return shares


def peer_shares(python: str, peer: str, corpus: Corpus) -> list[float]:
    run = run_peer(python, peer, [turn.labelled for turn in corpus.turns], [q.text for q in corpus.questions])
    return [
        question.share_in([corpus.turns[position].id for position in ranking[:TOP]])
        for question, ranking in zip(corpus.questions, run.rankings, strict=True)
    ]


def rows_of(name: str, corpora: Sequence[Corpus], columns: Sequence[list[float]]) -> list[list[object]]:
    """The whole data set, and then each kind of question."""
    kinds = [question.kind for corpus in corpora for question in corpus.questions]
    rows: list[list[object]] = [[name, len(kinds), *map(running.percent, columns)]]
    for kind in sorted(set(kinds)):
        parts = (
            [share for share, its in zip(column, kinds, strict=True) if its == kind] for column in columns
        )
        rows.append([f"{name}, {kind}", kinds.count(kind), *map(running.percent, parts)])
    return rows


def measure(home: Path | None, data: dict[str, list[Corpus]], rerank: str | None) -> dict[str, list[float]]:
    with running.service_in(home, **({"recall": {"rerank": rerank}} if rerank else {})) as service:
        for corpora in data.values():
            for corpus in corpora:
                running.send(service, corpus)
        running.note("Waiting for Engram to store the conversations.")
        running.finish_work(service)
        return {
            name: [share for corpus in corpora for share in engram_shares(service, corpus)]
            for name, corpora in data.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    running.add_home_option(parser)
    running.add_peers_option(parser)
    parser.add_argument("--rerank", metavar="MODEL", help="a cross-encoder for `recall.rerank`")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    data = data_sets(parser, options)
    peers = [] if options.no_peers else running.peers_in(options.peers_python)
    ours, rows = measure(options.home, data, options.rerank), []
    for name, corpora in data.items():
        columns = [ours[name]]
        for peer in peers:
            running.note(f"Running {peer} on {name}.")
            columns.append([s for corpus in corpora for s in peer_shares(options.peers_python, peer, corpus)])
        rows += rows_of(name, corpora, columns)
    running.print_table(["Data", "Questions", "Engram", *(PEERS[peer] for peer in peers)], rows)


if __name__ == "__main__":
    main()
