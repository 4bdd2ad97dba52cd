"""Starting and stopping, settings and versions."""

import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from engram import Client
from engram.base.home import Home
from engram.storage.lance.schema import MIGRATIONS
from engram.storage.lance.version import STORE_FORMAT
from tests.support.driver import wait_until
from tests.support.service import run_engram


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def family_of(home):
    process = psutil.Process(home.service()["pid"])
    return [process, *process.children(recursive=True)]


@pytest.mark.slow
def test_there_is_never_a_second_instance_and_no_child_is_left(tmp_path, service):
    home = Home(tmp_path)
    service.copy_prefect_database(home)
    try:
        with ThreadPoolExecutor(5) as pool:
            starts = list(pool.map(lambda _: run_engram(tmp_path, "start", "--port", "0"), range(5)))
        assert [start.returncode for start in starts] == [0] * 5, starts
        assert len({start.stdout.splitlines()[0].split()[4] for start in starts}) == 1
        first = family_of(home)
        assert len(first) == 2
        second = run_engram(tmp_path, "serve", "--port", "0")
        assert second.returncode == 1 and "already running" in second.stderr

        first[0].kill()
        wait_until(lambda: all(map(is_gone, first)))
        assert "engram start" in run_engram(tmp_path, "status").stderr
        assert run_engram(tmp_path, "start", "--port", "0").returncode == 0
        family = family_of(home)

        client = Client(home.service()["url"], home.service()["token"])
        family[1].kill()
        messages = [{"role": "user", "content": "I keep bees."}]
        client.send({"id": "e", "type": "turn", "session": {"id": "s"}, "messages": messages})
        wait_until(lambda: any("Prefect" in problem for problem in client.status().problems))
        wait_until(lambda: client.status().episodes == 1, 300)
        family = family_of(home)
    finally:
        stopped = run_engram(tmp_path, "stop")
    assert stopped.stdout == "Stopped.\n" and not home.service_file.exists()
    wait_until(lambda: all(map(is_gone, family)))


@pytest.mark.parametrize("part", ["versions", "ledger", "store"])
def test_a_home_from_a_newer_version_is_refused_untouched(world, tmp_path, part):
    world.engine.ledger.db.empty_wal()
    home = Home(shutil.copytree(world.home.path, tmp_path / "newer"))
    if part == "versions":
        (home.path / "versions.json").write_text(json.dumps({"analytics": 99}))
    elif part == "store":
        (home.store / "VERSION").write_text("99")
    else:
        with closing(sqlite3.connect(home.ledger)) as ledger:
            ledger.execute("PRAGMA user_version = 99")

    def snapshot():
        return {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}

    before = snapshot()
    refused = run_engram(home.path, "serve", "--port", "0")
    assert refused.returncode == 1 and "newer Engram" in refused.stderr
    assert snapshot() == before


def test_the_stores_format_is_the_number_of_its_migrations():
    assert len(MIGRATIONS) == STORE_FORMAT


def test_hooks_are_switched_in_the_settings_file(tmp_path):
    assert run_engram(tmp_path, "hooks", "disable", "reflect").returncode == 0
    listed = json.loads(run_engram(tmp_path, "hooks", "list", "--json").stdout)["results"]
    assert [hook["name"] for hook in listed if not hook["enabled"]] == ["reflect"]
    assert "Choose one of" in run_engram(tmp_path, "hooks", "enable", "reflex").stderr


def test_the_client_and_the_command_line_import_nothing_heavy():
    program = "import sys, engram.cli.app; from engram import Client; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"prefect", "lancedb", "litellm", "duckdb", "numpy", "fastapi"} & set(modules.split())
