"""The folder that holds all state. This module imports nothing heavy, because hooks use it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engram.base.errors import BadInput, EngramError
from engram.base.processes import is_running


class ServiceDown(EngramError):
    """The service does not answer."""


class Home(NamedTuple):
    path: Path

    @classmethod
    def find(cls) -> "Home":
        if not (chosen := os.environ.get("ENGRAM_HOME")):
            return cls.default()
        with suppress(RuntimeError):  # The ~ of a user who does not exist.
            path = Path(chosen).expanduser().absolute()
            if path.is_dir() or not path.exists():
                return cls(path)
        raise BadInput(f"ENGRAM_HOME is {chosen}, which cannot be a folder. Set it to a folder's path.")

    @classmethod
    def default(cls) -> "Home":
        from platformdirs import user_data_path

        return cls(user_data_path("engram-flows", appauthor=False))

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        for kind in ("research", "bookmarks"):
            (self.drop / kind).mkdir(parents=True, exist_ok=True)

    def service(self) -> dict[str, str]:
        """The content of `service.json`, only while that process runs: its port may be reused later."""
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            service = dict(json.loads(self.service_file.read_text()))
            if service["url"] and service["token"] and is_running(int(service["pid"])):
                return service
        raise ServiceDown(f"Engram is not running in {self.path}. Run `engram start`.")

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def service_file(self) -> Path:
        return self.path / "service.json"

    @property
    def lock(self) -> Path:
        return self.path / "service.lock"

    @property
    def log(self) -> Path:
        return self.path / "service.log"

    @property
    def ledger(self) -> Path:
        return self.path / "ledger.sqlite"

    @property
    def store(self) -> Path:
        return self.path / "lancedb"

    @property
    def analytics(self) -> Path:
        return self.path / "analytics.duckdb"

    @property
    def prefect(self) -> Path:
        return self.path / "prefect"

    @property
    def prefect_database(self) -> Path:
        return self.prefect / "prefect.db"

    @property
    def spare_tombstones(self) -> Path:
        return self.path / "tombstones.json"

    @property
    def damaged(self) -> Path:
        return self.path / "damaged"

    @property
    def drop(self) -> Path:
        return self.path / "drop"

    @property
    def host_models(self) -> Path:
        return self.path / "openclaw" / "loan.json"

    @property
    def agent_models(self) -> Path:
        return self.path / "borrowed"

    @property
    def spool(self) -> Path:
        return self.path / "spool"


def state_folder(home: Home) -> Path:
    """Of every coding agent's sessions. It keeps the name that it was released with."""
    return home.path / "claude-code"
