"""On macOS, only `F_FULLFSYNC` gets a file past the drive's cache. Elsewhere the call is imitated."""

import errno
import fcntl
import os
from contextlib import closing

import pytest

from engram.base.files import write_atomically
from engram.storage.lance.durable import FolderSync
from engram.storage.ledger.connection import Connection


@pytest.fixture
def flushed(monkeypatch):
    inodes = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, _: inodes.append(os.fstat(descriptor).st_ino))
    return inodes


def test_a_written_file_and_its_name_are_flushed_to_the_drive(tmp_path, flushed):
    write_atomically(tmp_path / "event", "text")
    assert flushed == [(tmp_path / "event").stat().st_ino, tmp_path.stat().st_ino]


def test_a_tables_new_files_are_flushed_to_the_drive(tmp_path, flushed):
    (tmp_path / "data").touch()
    FolderSync(str(tmp_path)).sync()
    assert flushed == [(tmp_path / "data").stat().st_ino, tmp_path.stat().st_ino]


def test_a_file_system_without_the_full_flush_gets_the_plain_one(tmp_path, flushed, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(fcntl, "fcntl", refuse)
    monkeypatch.setattr(os, "fsync", flushed.append)
    write_atomically(tmp_path / "event", "text")
    assert len(flushed) == 2


def test_the_ledger_asks_sqlite_for_the_full_flush(tmp_path):
    with closing(Connection(tmp_path / "ledger.sqlite")) as ledger:
        assert ledger.value("PRAGMA fullfsync") == 1
