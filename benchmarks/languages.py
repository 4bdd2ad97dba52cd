"""Recall in English, in Indonesian and across the two, with the default and the multilingual embedder.

python -m benchmarks.languages [MODEL ...]
"""

import argparse
from collections.abc import Iterator

from benchmarks import made_up, running
from engram.settings import DEFAULT_EMBEDDER
from tests.support.driver import Driver

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOP = 3
_PAIRS = [
    ("english", "english"),
    ("indonesian", "indonesian"),
    ("indonesian", "english"),
    ("english", "indonesian"),
]


def _session(language: str) -> dict[str, str]:
    return {"id": language, "user": language}


def fill(service: Driver) -> None:
    for fact in made_up.facts():
        service.remember(fact.english, _session("english"))
        service.remember(fact.indonesian, _session("indonesian"))


def measure(service: Driver) -> Iterator[str]:
    for stored, asked in _PAIRS:
        hits = []
        for fact in made_up.facts():
            found = service.recall(getattr(fact, f"{asked}_question"), _session(stored), limit=TOP)
            hits.append(getattr(fact, stored) in [memory["text"] for memory in found])
        yield running.percent(hits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[DEFAULT_EMBEDDER, MULTILINGUAL])
    columns = {}
    for model in parser.parse_args().models:
        with running.service_in(None, embedding={"model": model}) as service:
            fill(service)
            running.finish_work(service)
            columns[model] = list(measure(service))
    print(f"The fact is among the top {TOP} of {len(made_up.facts())}, in %:\n")
    rows = [
        [stored.title(), asked.title(), *figures]
        for (stored, asked), *figures in zip(_PAIRS, *columns.values(), strict=True)
    ]
    running.print_table(["Facts", "Questions", *columns], rows)


if __name__ == "__main__":
    main()
