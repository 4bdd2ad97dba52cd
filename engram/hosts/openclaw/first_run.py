"""What follows the plugin's installation: a running service, and the agents' past."""

import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from engram.base.errors import EngramError
from engram.base.home import Home
from engram.base.launch import engram_command
from engram.hosts import autostart, link
from engram.hosts.dialog import Dialog
from engram.hosts.openclaw.command import Agent
from engram.hosts.openclaw.install import Installed, install_record, note_install
from engram.operations import control

_SUPERVISOR_SECONDS = 60


def finish_install(home: Home, installed: Installed, dialog: Dialog) -> None:
    if _bring_up(home, installed, dialog):
        _offer_import(home, installed.agents, dialog)
    dialog.say("Now run `openclaw gateway restart`. After that, `engram doctor` checks the whole chain.")


def _bring_up(home: Home, installed: Installed, dialog: Dialog) -> bool:
    """Whether the service then runs with the new settings."""
    port = None
    if link.is_running(home) and installed.settings_changed:
        if not dialog.confirm("Restart Engram, so that the new settings apply?", default=True):
            dialog.say("They apply after `engram stop && engram start`.")
            return False
        port = urlsplit(home.service()["url"]).port
        control.stop(home)
    _start_at_login(home, installed, dialog)
    if link.is_running(home):
        return True
    if port is None and not dialog.confirm("Start Engram now?", default=True):
        dialog.say("Conversations wait on disk until you run `engram start`.")
        return False
    dialog.say("Starting Engram. Its first start downloads the embedding model.")
    for problem in control.start(home, port).problems:
        dialog.say(problem)
    return True


def _start_at_login(home: Home, installed: Installed, dialog: Dialog) -> None:
    was_set = autostart.is_installed(home)
    if not was_set and not (
        installed.is_first and dialog.confirm("Start Engram at every login?", default=True)
    ):
        return
    try:
        dialog.say(autostart.install(home))
    except EngramError as error:
        dialog.say(f"Engram will not come back after a reboot. {error}")
        return
    if not was_set:
        note_install(home, autostart=True)
    # A second service started meanwhile would take the lock from the supervised one.
    deadline = time.monotonic() + _SUPERVISOR_SECONDS
    while not link.is_running(home) and time.monotonic() < deadline:
        time.sleep(0.2)


def _offer_import(home: Home, agents: Sequence[Agent], dialog: Dialog) -> None:
    paths = [str(path) for agent in agents for path in _transcripts(agent)]
    if not paths or install_record(home).get("imported"):
        return
    if not dialog.confirm("Import the agents' past conversations? It spends no tokens.", default=False):
        dialog.say(f"To import them later: engram ingest {shlex.join(paths)}")
        return
    environment = os.environ | {"ENGRAM_HOME": str(home.path)}
    if subprocess.run(engram_command("ingest", *paths), env=environment).returncode:
        dialog.say(f"The import did not finish. To go on with it: engram ingest {shlex.join(paths)}")
    else:
        note_install(home, imported=True)


def _transcripts(agent: Agent) -> list[Path]:
    database, older = agent.folder / "openclaw-agent.sqlite", agent.folder.with_name("sessions")
    return [
        path
        for path, is_there in ((database, database.is_file()), (older, any(older.glob("*.jsonl"))))
        if is_there
    ]
