"""The whole product in the test's own process, with the flows' stages called without Prefect."""

from unittest.mock import patch

from fastapi.testclient import TestClient
from prefect import Task

from engram.base.home import Home
from engram.deployments.catalogue import CATALOGUE
from engram.pipeline.batch import Run
from engram.runtime.engine import Engine
from engram.service.app import create_app
from engram.service.chores import recover
from engram.service.status import Service
from engram.settings import Settings
from tests.support.driver import Driver


class World(Driver):
    """Nothing runs until `settle` or `run`. Settings are given by section: `llm={"model": ...}`."""

    def __init__(self, path, **settings):
        self.home = Home(path)
        self._open(settings)

    def _open(self, settings):
        self.settings = {"owner": {"timezone": "UTC"}, **settings}
        self.engine = Engine(self.home, Settings.model_validate(self.settings))
        self.engine.url = "http://127.0.0.1"
        self.engine.models.embedder.english()
        recover(self.engine)
        self.app = create_app(Service(self.engine, "http://127.0.0.1:1/api"), "token")
        self.http = TestClient(self.app, base_url=self.engine.url, headers={"Authorization": "Bearer token"})
        self.http.__enter__()

    def restart(self, **changed_sections):
        self.close()
        self._open({**self.settings, **changed_sections})

    def close(self):
        self.http.__exit__(None, None, None)
        self.engine.close()

    def run(self, hook, *, triggered=True):
        """One run. `triggered=False` is a scheduled one."""
        run = Run(self.engine, hook, triggered=triggered)
        with patch.object(Task, "__call__", lambda task, *args, **kwargs: task.fn(*args, **kwargs)):
            CATALOGUE[hook].perform(run)
        run.finish()
        return run

    def settle(self, held=()):
        """Do all due work, bar that of the `held` hooks. A fault of our own fails the test."""
        for _ in range(1_000):
            due = [
                hook for hook in self.engine.ledger.work.due_hooks() if hook in CATALOGUE and hook not in held
            ]
            if not due:
                return
            for hook in due:
                errors = self.run(hook).errors
                assert "internal" not in [error.code for error in errors], f"{hook}: {errors}"
        raise AssertionError("the work never ends")

    def skip_delays(self):
        """Make work that waits out a back-off due now."""
        self.engine.ledger.db.run("UPDATE work SET due_at = 0")
