"""A real `engram serve`, with its Prefect server."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
import tomlkit

from engram.base.home import Home
from tests.support.driver import Driver, wait_until


def environment_for(home_path):
    own = {name: value for name, value in os.environ.items() if not name.startswith(("ENGRAM_", "PREFECT_"))}
    return own | {"ENGRAM_HOME": str(home_path)}


def run_engram(home_path, *arguments, **options):
    command = [sys.executable, "-m", "engram", *map(str, arguments)]
    return subprocess.run(
        command, env=environment_for(home_path), capture_output=True, text=True, timeout=600, **options
    )


class RunningService(Driver):
    def __init__(self, path, *, port=0, **settings):
        self.port = port
        self.home = Home(path)
        self.home.create()
        self.settings = {"owner": {"timezone": "UTC"}, **settings}
        self.process = None

    def start(self, *, ready=True, **changed_sections):
        self.settings |= changed_sections
        self.home.config.write_text(tomlkit.dumps(self.settings))
        with self.home.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "engram", "serve", "--port", str(self.port)],
                env=environment_for(self.home.path),
                stdout=log,
                stderr=log,
            )
        self.details = details = wait_until(self._details, 300, self.home.log.read_text)
        self.http = httpx.Client(
            base_url=details["url"],
            headers={"Authorization": f"Bearer {details['token']}"},
            timeout=120,
            trust_env=False,
        )
        auth = tuple(details["prefect_auth"].split(":")) if details["prefect_auth"] else None
        self.prefect = httpx.Client(base_url=details["prefect_url"], auth=auth, timeout=120, trust_env=False)
        if ready:
            wait_until(lambda: self.status()["ready"], 400, self.status)
        return self

    def _details(self):
        assert self.process.poll() is None, self.home.log.read_text()
        details = json.loads(self.home.service_file.read_text()) if self.home.service_file.exists() else {}
        return details if details.get("pid") == self.process.pid else None

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)

    def settle(self):
        wait_until(lambda: not self.status()["busy"], 300, self.status)

    def cli(self, *arguments, **options):
        return run_engram(self.home.path, *arguments, **options)

    def copy_prefect_database(self, home):
        """Spares another embedded server its first start's migrations."""
        home.prefect.mkdir(parents=True, exist_ok=True)
        with (
            closing(sqlite3.connect(self.home.prefect / "prefect.db")) as ours,
            closing(sqlite3.connect(home.prefect / "prefect.db")) as theirs,
        ):
            ours.backup(theirs)
            theirs.executescript("PRAGMA foreign_keys = ON; DELETE FROM flow; DELETE FROM automation")

    def ask_prefect(self, path, body=None):
        response = self.prefect.post(path, json=body or {})
        assert response.is_success, response.text
        return response.json() if response.content else None

    @property
    def tag(self):
        return f"engram-{json.loads((self.home.path / 'keys.json').read_text())['instance']}"

    def deployments(self):
        found = self.ask_prefect("/deployments/filter", {"deployments": {"tags": {"all_": [self.tag]}}})
        return {deployment["name"]: deployment for deployment in found}

    def runs(self, hook):
        """Its runs that have started, newest first, as Prefect's API gives them."""
        wanted = {
            "deployment_id": {"any_": [self.deployments()[hook]["id"]]},
            "start_time": {"is_null_": False},
        }
        return self.ask_prefect("/flow_runs/filter", {"flow_runs": wanted, "sort": "START_TIME_DESC"})

    @contextmanager
    def paused(self, *hooks):
        ids = [deployment["id"] for name, deployment in self.deployments().items() if name in hooks]
        for key in ids:
            self.ask_prefect(f"/deployments/{key}/pause_deployment")
        try:
            yield
        finally:
            for key in ids:
                self.ask_prefect(f"/deployments/{key}/resume_deployment")
