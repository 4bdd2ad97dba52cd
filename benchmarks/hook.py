"""What a coding agent's prompt hook costs, whole process, beside `python -c pass`.

python -m benchmarks.hook
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.running import finish_work, service_in
from benchmarks.timing import timed
from engram.base.launch import engram_command
from engram.hosts.coding.agents import AGENTS
from engram.storage import spool
from tests.support.service import environment_for

_PARTS = ("parser", "scheduler", "exporter", "gateway", "billing job", "search index", "mailer", "importer")
_TOOLS = ("Postgres", "Redis", "Kafka", "SQLite", "gRPC")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=15, help="for each agent")
    prompts = parser.parse_args().prompts
    with service_in(None) as service:
        for number in range(40):
            service.remember(f"The {_PARTS[number % 8]} of service {number} uses {_TOOLS[number % 5]}.")
        environment = environment_for(service.home.path)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.

        def milliseconds(command: list[str], sent: str = "") -> float:
            options = {"env": environment, "input": sent, "text": True, "stdout": subprocess.DEVNULL}
            return 1_000 * timed(lambda: subprocess.run(command, check=True, **options))

        print("| Agent | `python -c pass`, ms | Hook, ms | More, ms |\n|---|---|---|---|")
        for name, agent in AGENTS.items():
            event = next(event for event, entry in agent.hooks.items() if entry.action == "prompt")
            bare, hooked = [], []
            for number in range(prompts):
                prompt = f"Why does the {_PARTS[number % 8]} of service {number} time out under {name}?"
                sent = {
                    "session_id": name,
                    "hook_event_name": event,
                    "cwd": str(Path.cwd()),
                    "prompt": prompt,
                }
                finish_work(service)
                bare.append(milliseconds([sys.executable, "-c", "pass"]))
                hooked.append(milliseconds(engram_command("hook", name), json.dumps(sent)))
            if spool.waiting(service.home):
                raise SystemExit("The service did not take an event, so the times would mean nothing.")
            base, whole = statistics.median(bare), statistics.median(hooked)
            print(f"| {agent.title} | {base:.0f} | {whole:.0f} | {whole - base:.0f} |", flush=True)
        print(f"Medians of {prompts}. Load average: {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
