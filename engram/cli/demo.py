"""`engram demo`: a short story, played through the real hooks in a temporary home."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from engram.base import clock
from engram.base.errors import EngramError
from engram.base.home import Home, ServiceDown
from engram.base.ids import random_id
from engram.base.launch import engram_command
from engram.cli.common import say
from engram.client import Client

commands = typer.Typer()

_STALL_SECONDS = 600


@commands.command()
def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Stay up for a look at the UIs.")] = False,
) -> None:
    """Play a short story and show what the next session is told. It uses a temporary home."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    say("Starting Engram and Prefect in a temporary home. No language model and no API key are used.")
    with _temporary_service() as (home, client):
        _Story(client).play()
        if keep:
            service = home.service()
            say(f"\nPrefect is at {service['prefect_url'].removesuffix('/api')}")
            say(f"Its password is {service['prefect_auth']}")
            say(f"For the memory page, run: ENGRAM_HOME={home.path} engram ui\nPress Ctrl-C to end the demo.")
            with suppress(KeyboardInterrupt):
                threading.Event().wait()


@contextmanager
def _temporary_service() -> Iterator[tuple[Home, Client]]:
    with tempfile.TemporaryDirectory(prefix="engram-demo-", ignore_cleanup_errors=True) as folder:
        home = Home(Path(folder))
        own = {name: value for name, value in os.environ.items() if not name.startswith("ENGRAM_")}
        command = engram_command("serve", "--port", "0")
        with subprocess.Popen(command, env=own | {"ENGRAM_HOME": folder}, stdout=subprocess.DEVNULL) as child:
            try:
                _wait(lambda: home.service_file.exists() or child.poll() is not None)
                if child.poll() is not None:
                    raise ServiceDown("The demo's service did not start. See its message above.")
                client = Client(home.service()["url"], home.service()["token"])
                _wait(lambda: client.status().ready)
                yield home, client
            finally:
                child.terminate()


def _wait(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _STALL_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise EngramError("The demo has waited ten minutes for its service. See the messages above.")
        time.sleep(0.2)


def _day_in(days: int) -> str:
    day = clock.now().astimezone() + timedelta(days)
    return f"{day:%B} {day.day}"


class _Story:
    def __init__(self, client: Client) -> None:
        self._client = client

    def play(self) -> None:
        monday, tuesday = {"id": "monday"}, {"id": "tuesday"}
        say("\n— A first meeting")
        self._turn(monday, "Hi, call me Sam. Keep your answers short.", "Will do, Sam.")
        self._turn(monday, "I live in Berlin. My sister Ines is allergic to walnuts.", "Noted.")
        self._turn(monday, "Our staging database is on port 5432.", "Got it.")
        self._turn(monday, f"I have a dentist appointment on {_day_in(2)} at 3pm.", "Noted.")
        self._end(monday)

        say(
            "\n— The next day: a correction, a conflict, a plan that moves, a failed command and a delegation"
        )
        self._turn(tuesday, "How do I reach staging?", "The staging database is on port 5432.")
        self._turn(tuesday, "No, it's on 6543.", "Sorry, I will use that.")
        self._turn(tuesday, "I live in Lisbon.", "Lovely.")
        self._turn(tuesday, f"Dentist appt moved to {_day_in(4)} at 10am.", "Okay.")
        self._tool(tuesday, "pip install psycopg2", "pg_config executable not found", ok=False)
        self._tool(tuesday, "pip install psycopg2-binary", "Successfully installed psycopg2-binary", ok=True)
        self._delegate(
            tuesday,
            "Find out why the nightly backup is slow.",
            "Let me check the logs. The nightly backup is slow because it compresses on a single core.",
        )
        self._end(tuesday)

        question = "What should I bake for Ines?"
        say(f'\n— A new session starts with "{question}", and is told:\n')
        told = self._client.context({"id": "wednesday"}, question)
        say("\n\n".join(filter(None, [told.stable, told.recalled])))
        for problem in self._client.status().problems:
            say(f"! {problem}")

    def _turn(self, session: dict[str, str], said: str, answer: str) -> None:
        say(f"  user: {said}\n  agent: {answer}")
        messages = [{"role": "user", "content": said}, {"role": "assistant", "content": answer}]
        self._send("turn", session, messages=messages)

    def _tool(self, session: dict[str, str], command: str, output: str, *, ok: bool) -> None:
        say(f"  $ {command}\n  {output}")
        self._send("tool_result", session, tool="exec", input={"command": command}, ok=ok, output=output)

    def _delegate(self, parent: dict[str, str], task: str, result: str) -> None:
        say(f"  agent to subagent: {task}\n  subagent: {result}")
        child = {"id": "subagent", "parent": parent["id"]}
        self._send("agent_spawn", child, task=task)
        self._send("agent_end", child, result=result, ok=True)

    def _end(self, session: dict[str, str]) -> None:
        self._send("session_end", session)
        _wait(lambda: not self._client.status().busy)

    def _send(self, kind: str, session: dict[str, str], **fields: object) -> None:
        self._client.send({"id": random_id(), "type": kind, "session": session, **fields})
