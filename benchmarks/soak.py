"""A real service under lasting strain: many turns, very long messages, and a model that stays down.

python -m benchmarks.soak [turns] [long] [backlog] [--turns N] [--jobs N]
"""

import argparse
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import made_up
from benchmarks.running import finish_work, note, print_table, service_in, wait_for
from benchmarks.timing import timed
from engram.base import limits
from engram.domain.record import REFLECTION
from engram.storage.lance.database import open_store
from tests.support.faults import exported_lines, processes_of, vary_wording, wait_until_well
from tests.support.scripted_model import ScriptedModel, http_error
from tests.support.service import RunningService

Event = dict[str, Any]

_USERS, _SESSION_TURNS, _WAVE = 10, 30, 50
_FLAT, _STORE_RATIO, _LINEAR = 1.15, 2, 1.5
_WATCH_SECONDS = 120


def _sentences() -> Iterator[str]:
    chance = random.Random(1)
    facts, topics = made_up.facts(), made_up.lines("bookmark_topics")
    while True:
        fact, (one, other) = chance.choice(facts), chance.sample(topics, 2)
        yield chance.choice(
            [
                fact.english,
                fact.english_question,
                f"I spent {chance.randint(2, 90)} hours on {one} for the course on {other}.",
                f"What does {one} have to do with {other}?",
                f"Give me {chance.randint(2, 20)} ideas about {one}.",
            ]
        )


def _turn(number: int, session: dict[str, str], said: str) -> Event:
    messages = [{"role": "user", "content": said}, {"role": "assistant", "content": f"Noted, as {number}."}]
    return {"id": f"turn-{number}", "type": "turn", "session": session, "messages": messages}


def _converse(service: RunningService, turns: int) -> Iterator[list[float]]:
    """Yields the resident megabytes of the service and of Prefect after each wave of turns."""
    processes = processes_of(service)
    for number, said in zip(range(turns), _sentences(), strict=False):
        round_, user = divmod(number, _USERS)
        session = {"id": f"chat-{user}-{round_ // _SESSION_TURNS}", "user": f"user-{user}"}
        if round_ % _SESSION_TURNS % 5 == 0:
            service.context(session, said)
        service.post("/v1/events", _turn(number, session, said))
        if (round_ + 1) % _SESSION_TURNS == 0:
            service.end(session)
        if (number + 1) % _WAVE == 0:
            service.recall(said, session)
            wait_for(lambda: service.status()["work"]["waiting"] < _WAVE, 0.2)
            yield [process.memory_info().rss / 1e6 for process in processes]


def _maintain(service: RunningService) -> None:
    before = {run["id"] for run in service.runs("maintain")}
    service.ask_prefect(f"/deployments/{service.deployments()['maintain']['id']}/create_flow_run")
    wait_for(lambda: any(r["end_time"] and r["id"] not in before for r in service.runs("maintain")), 1)
    finish_work(service)


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _bulk_megabytes(store: Path) -> float:
    """Of a new store that is given the same rows in one write."""
    memories, notes = open_store(store)
    with tempfile.TemporaryDirectory() as folder:
        fresh_memories, fresh_notes = open_store(Path(folder))
        fresh_memories.put(memories.select(None), memories.vectors(memories.ids(None)))
        fresh_notes.put(notes.select(None))
        fresh_memories.compact()
        fresh_notes.compact()
        return _megabytes(Path(folder))


def many_turns(turns: int) -> bool:
    with service_in(None) as service:
        samples = []
        for sample in _converse(service, turns):
            samples.append(sample)
            note(f"{len(samples) * _WAVE} turns: {sample[0]:.0f} MB and {sample[1]:.0f} MB")
        finish_work(service)
        _maintain(service)
        status, runs = service.status(), service.ask_prefect("/flow_runs/count")
        service.stop()
        size, bulk = _megabytes(service.home.store), _bulk_megabytes(service.home.store)
    fifth = len(samples) // 5
    medians = [[median(s[which] for s in samples[n * fifth :][:fifth]) for n in range(5)] for which in (0, 1)]
    print_table(
        ["Median MB resident", *(f"to turn {n * fifth * _WAVE:,}" for n in range(1, 6))],
        [[name, *map(round, row)] for name, row in zip(("Service", "Prefect"), medians, strict=True)],
    )
    print(f"{status['episodes']:,} messages, {status['facts']:,} facts, {runs:,} runs.")
    print(f"The store is {size:.1f} MB, and a bulk load of its rows {bulk:.1f} MB.")
    is_flat = all(row[-1] <= _FLAT * row[1] for row in medians)
    return is_flat and size <= _STORE_RATIO * bulk and status["episodes"] == 2 * turns


def long_messages() -> bool:
    """Counts processor time, from the request until the session is summarised and all is embedded."""
    sizes = [limits.TEXT_CHARS // 16, limits.TEXT_CHARS // 4, limits.TEXT_CHARS]
    texts = {
        "Prose": " ".join(itertools.islice(_sentences(), limits.TEXT_CHARS // 20)),
        "One word": "ab" * (limits.TEXT_CHARS // 2),
    }
    with service_in(None) as service:
        process = processes_of(service)[0]

        def cost(name: str, size: int) -> float:
            session, before = {"id": "paste", "user": f"{name}-{size}"}, sum(process.cpu_times()[:2])
            service.context(session, texts[name][:size])
            service.turn(session, texts[name][:size])
            service.end(session)
            finish_work(service)
            return float(sum(process.cpu_times()[:2]) - before)

        cost("Prose", 10_000)  # Loads the models.
        costs = {name: [cost(name, size) for size in sizes] for name in texts}
    print_table(
        ["CPU seconds", *(f"{size:,} characters" for size in sizes)],
        [[name, *(f"{seconds:.1f}" for seconds in row)] for name, row in costs.items()],
    )
    return all(row[-1] / sizes[-1] <= _LINEAR * row[-2] / sizes[-2] for row in costs.values())


def _latencies(service: RunningService) -> list[str]:
    requests = [
        lambda: service.turn("timed", "What else is in there?", trigger="heartbeat"),
        lambda: service.context("timed", "Which crate is in locker k7x?"),
        lambda: service.recall("Which crate is in locker k7x?"),
        service.status,
    ]
    return [f"{1000 * median(timed(request) for _ in range(50)):.1f}" for request in requests]


def _observed_facts(service: RunningService) -> int:
    """Without the reflections that condense them."""
    lines = exported_lines(service)
    return sum(line["kind"] == "fact" and REFLECTION not in line["data"].get("tags", ()) for line in lines)


def backlog(jobs: int) -> bool:
    with ScriptedModel() as model:
        model.always(http_error(500), "observe")
        settings = {"llm": model.settings(daily_token_cap=10**9), "observer": {"every_n_turns": 1}}
        with service_in(None, **settings) as service:
            events = [
                _turn(n, {"id": f"chat-{n // 10}"}, f"Locker k{n}x holds crate c{n}x.") for n in range(jobs)
            ]
            for start in range(0, jobs, 500):
                service.post("/v1/events", events[start : start + 500])
            wait_for(lambda: not service.status()["busy"], 0.5)
            calls, runs = len(model.requests), len(service.runs("observe"))
            time.sleep(_WATCH_SECONDS)
            later_calls, later_runs = len(model.requests) - calls, len(service.runs("observe")) - runs
            waiting, during = service.status()["work"]["waiting"], _latencies(service)
            vary_wording(model)
            wait_until_well(service)
            learned, after = _observed_facts(service), _latencies(service)
    print_table(
        ["Median ms", "Event", "Context", "Recall", "Status"],
        [[f"{waiting:,} jobs waiting", *during], ["None waiting", *after]],
    )
    print(f"{calls} calls while the jobs arrived; {later_calls} calls and {later_runs} runs in the next")
    print(f"{_WATCH_SECONDS} s; {learned:,} facts once the model was back.")
    return learned == jobs and calls + later_calls < jobs / 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="turns, long or backlog; all if none is named")
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=1_000)
    asked = parser.parse_args()
    parts = {
        "turns": lambda: many_turns(asked.turns),
        "long": long_messages,
        "backlog": lambda: backlog(asked.jobs),
    }
    if set(asked.parts) - parts.keys() or asked.turns < 5 * _WAVE:
        parser.error(f"The parts are {', '.join(parts)}, and --turns is at least {5 * _WAVE}.")
    if missed := [name for name in asked.parts or parts if not parts[name]()]:
        raise SystemExit(f"Missed its bound: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
