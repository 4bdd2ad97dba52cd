"""The fault harness: clients that keep sending while things go wrong, and an audit of what was stored."""

import itertools
import json
import random
import re
import resource
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil

from tests.support.driver import wait_until
from tests.support.scripted_model import fact

CLIENTS = 8
PATIENCE = 900
"""Seconds. Only a failure waits this long."""
_REPEATS = 0.2
_STATEMENT = re.compile(r"Locker (k\d+x) holds crate c\d+x")
_UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}


def vary_wording(model):
    """Has the model report every statement in other words each time, so that a second extraction shows."""
    wordings = itertools.cycle(["{}", "{} now", "{} at present"])

    def report(request):
        said, wording = request.section("new") or request.section("conversation"), next(wordings)
        return {"facts": [fact(found[0], wording.format(found[0])) for found in _STATEMENT.finditer(said)]}

    for prompt in ("observe", "findings"):
        model.always(report, prompt)


def script(count, seed):
    """Each client's events, in order: sessions of turns, with failing tools and subagents among them."""
    chance, numbers = random.Random(seed), itertools.count(1)

    def statement():
        number = f"{seed}{next(numbers):05}"
        return f"Locker k{number}x holds crate c{number}x."

    def session_events(session, room):
        for place in range(min(room, chance.randint(4, 20)) - 1):
            if chance.random() < 0.15:
                failure = {"tool": "shell", "input": "make deploy", "output": "error: no such target"}
                yield {"type": "tool_result", "session": session, "ok": False, **failure}
            elif place and chance.random() < 0.05:  # An unknown parent would inherit nothing.
                child = {**session, "id": f"child-{seed}-{next(numbers)}", "parent": session["id"]}
                yield {"type": "agent_end", "session": child, "result": statement()}
            else:
                said = [{"role": "user", "content": statement()}]
                said.append({"role": "assistant", "content": f"Noted as entry {seed}-{next(numbers)}."})
                yield {"type": "turn", "session": session, "messages": said}
        yield {"type": "session_end", "session": session}

    scripts = [[] for _ in range(CLIENTS)]
    for client, events in enumerate(scripts):
        while room := count // CLIENTS - len(events):
            session = {"id": f"session-{seed}-{next(numbers)}", "user": f"user-{seed}-{client}"}
            events += [{"id": f"event-{seed}-{next(numbers)}", **e} for e in session_events(session, room)]
    return scripts


class Clients:
    """They send only as many events as `allow` has let them, and each until it is acknowledged."""

    def __init__(self, service, scripts, seed):
        self.acknowledged = []
        self.repeats = self.refusals = 0
        self.service_is_up = threading.Event()
        self.service_is_up.set()
        self._service = service
        self._allowed = threading.Semaphore(0)
        self._total = sum(map(len, scripts))
        self._leaving = False
        self._pool = ThreadPoolExecutor(len(scripts))
        self._clients = [
            self._pool.submit(self._play, events, random.Random(f"{seed}/{number}"))
            for number, events in enumerate(scripts)
        ]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self._leaving = failure is not None
        self.service_is_up.set()
        self.allow(1)
        self._pool.shutdown()
        for client in self._clients:
            client.result()

    def allow(self, share):
        self._allowed.release(max(1, round(share * self._total)))

    def _play(self, events, chance):
        for event in events:
            self._allowed.acquire()
            time.sleep(chance.uniform(0, 0.5))
            self._send(event)
            self.acknowledged.append(event)
            if chance.random() < _REPEATS:
                # A repeat that was taken for new would hide the loss of the first.
                assert self._send(chance.choice(self.acknowledged))["accepted"] == 0
                self.repeats += 1

    def _send(self, event):
        deadline = time.monotonic() + PATIENCE
        while not self._leaving and self.service_is_up.wait(PATIENCE) and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = self._service.http.post("/v1/events", json=event)
                if response.status_code != 507:
                    assert response.status_code == 202, response.text
                    return response.json()
                self.refusals += 1
            time.sleep(0.5)
        assert self._leaving, f"{event['id']} was never acknowledged"
        return {"accepted": 0}


def processes_of(service):
    """The service, and then its Prefect server."""
    own = psutil.Process(service.process.pid)
    return [own, *wait_until(own.children, PATIENCE)]


def wait_until_ready(service):
    wait_until(lambda: service.status()["ready"], PATIENCE, service.status)


def unfinished_runs(service, kind):
    return service.ask_prefect(f"/{kind}/count", {kind: _UNFINISHED})


def crashed_runs(service):
    return service.ask_prefect("/flow_runs/count", {"flow_runs": {"state": {"type": {"any_": ["CRASHED"]}}}})


def kill_repeatedly(service, clients, kills, seed):
    """Returns how often each victim was killed. Every fifth kill comes while the last is being got over."""
    chance = random.Random(seed)
    victims = list(itertools.islice(itertools.cycle(["service", "Prefect", "both"]), kills))
    chance.shuffle(victims)
    for number, victim in enumerate(victims, 1):
        if number % 5:
            wait_until_ready(service)
        clients.allow(1 / kills)
        time.sleep(chance.uniform(0, 5))
        if number % 5 and number % 2:
            _wait_for_a_run(service)
        own, *server = processes_of(service)
        if victim != "Prefect":
            clients.service_is_up.clear()
        for process in {"service": [own], "Prefect": server, "both": [*server, own]}[victim]:
            process.kill()
        if victim == "Prefect":
            wait_until(lambda: not service.status()["ready"], PATIENCE)
        else:
            service.process.wait()
            service.start(ready=False)
            clients.service_is_up.set()
    return Counter(victims)


def _wait_for_a_run(service):
    wait_until(lambda: unfinished_runs(service, "flow_runs") or not service.status()["busy"], PATIENCE)


@contextmanager
def file_size_limit(service):
    """Neither process can write a byte to any file. Linux only."""
    processes = processes_of(service)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        for process in processes_of(service):
            process.rlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def analytics_held_open(service):
    program = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", program, str(service.home.analytics)]
    for _ in range(20):  # The service may be appending at this moment.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            if holder.stdout.readline():
                yield
                return
    raise AssertionError("analytics.duckdb could not be opened")


def wait_for_problem(service, words):
    def shown():
        return any(words in problem for problem in service.status()["problems"])

    wait_until(shown, PATIENCE, service.status)


def wait_until_well(service):
    """All work is done, status names no problem, and Prefect shows nothing as running."""

    def is_well():
        status = service.status()
        assert not status["work"]["failed"], status
        return status["ready"] and not (status["busy"] or status["problems"] or status["work"]["waiting"])

    def nothing_runs():
        return not any(unfinished_runs(service, kind) for kind in ("flow_runs", "task_runs"))

    wait_until(is_well, PATIENCE, service.status)
    wait_until(nothing_runs, 180, lambda: "the end of every flow run and task run")


def exported_lines(service):
    exported = service.cli("export")
    assert exported.returncode == 0, exported.stderr
    return map(json.loads, exported.stdout.splitlines())


def audit(service, events):
    """What the events should have left, and what an export shows of their users: two equal counters."""
    users = {f"user:{event['session']['user']}" for event in events}
    children = {f"task:{event['session']['id']}" for event in events if event["type"] == "agent_end"}
    stored = Counter()
    for line in exported_lines(service):
        record = line["data"]
        if line["kind"] == "episode" and record["scope"] in users | children:
            stored["message", record["text"]] += 1
        elif line["kind"] == "fact" and record["scope"] in users:
            stored[_subject(record)] += record.get("count", 1)
    return _expected(events), stored


def _subject(record):
    if record["type"] == "error":
        return "tool failure", record["scope"]
    if record["type"] == "session_summary":
        return "summary", record["session"]
    found = _STATEMENT.search(record["text"])
    return "fact", found[1] if found else record["text"]


def _expected(events):
    expected = Counter()
    for event in events:
        session = event["session"]
        if event["type"] == "tool_result":
            expected["tool failure", f"user:{session['user']}"] += 1
        elif event["type"] == "turn":
            expected["summary", session["id"]] = 1
        texts = [message["content"] for message in event.get("messages", ())]
        for text in filter(None, [*texts, event.get("result")]):
            expected["message", text] += 1
            expected.update(("fact", locker) for locker in _STATEMENT.findall(text))
    return expected


def assert_stored_once(service, events):
    """Returns how much of each kind there is."""
    expected, stored = audit(service, events)
    assert stored == expected, f"lost: {dict(expected - stored)}; surplus: {dict(stored - expected)}"
    return Counter(kind for kind, _ in stored.elements())


def survive_kills(service, events, kills, seed):
    with Clients(service, script(events, seed), seed) as clients:
        victims = kill_repeatedly(service, clients, kills, seed)
    wait_until_well(service)
    stored = assert_stored_once(service, clients.acknowledged)
    return {
        "events": len(clients.acknowledged),
        "repeats": clients.repeats,
        "kills": dict(victims),
        "runs cut short": crashed_runs(service),
        "stored once": dict(stored),
    }


def survive_full_disk(service, events, seed, full_disk=file_size_limit):
    """The disk fills while work is under way, and later has room again. The service is not restarted."""
    service.remember("I keep bees on the roof.")
    with Clients(service, script(events, seed), seed) as clients:
        clients.allow(0.5)
        wait_until(lambda: len(clients.acknowledged) >= events // 2, PATIENCE)
        with full_disk(service):
            clients.allow(0.5)
            wait_until(lambda: clients.refusals, PATIENCE)
            wait_for_problem(service, "disk is full")
            wait_until(lambda: _prefect_cannot_write(service), PATIENCE)
            assert "bees" in service.recall("bees", f"new-{seed}")[0]["text"]
            assert "bees" in service.told(f"newer-{seed}", "Where do I keep my bees?")
            wait_until(lambda: clients.refusals >= 20 * CLIENTS, PATIENCE)  # About ten seconds.
            assert len(clients.acknowledged) < events
    wait_until_well(service)
    stored = assert_stored_once(service, clients.acknowledged)
    return {"events": len(clients.acknowledged), "refusals": clients.refusals, "stored once": dict(stored)}


def _prefect_cannot_write(service):
    try:
        return service.prefect.post("/flows/", json={"name": f"probe-{time.time_ns()}"}).is_server_error
    except httpx.TransportError:
        return True


def survive_held_analytics(service, events, seed):
    def messages_counted():
        answer = service.cli("sql", "SELECT coalesce(sum(episodes), 0) AS messages FROM runs", "--json")
        assert answer.returncode == 0, answer.stderr
        return int(re.search(r"\d+", answer.stdout)[0])

    before = messages_counted()
    with analytics_held_open(service):
        with Clients(service, script(events, seed), seed) as clients:
            clients.allow(1)
        wait_for_problem(service, "analytics.duckdb open")
        wait_until(lambda: not service.status()["work"]["waiting"], PATIENCE, service.status)
        stored = assert_stored_once(service, clients.acknowledged)
    wait_until_well(service)
    assert messages_counted() - before == stored["message"]
    return {"events": len(clients.acknowledged), "stored once": dict(stored)}
