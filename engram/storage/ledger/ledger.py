"""The ledger's parts, on one connection so that one transaction can span them."""

from datetime import tzinfo
from pathlib import Path

from engram.storage.ledger.activity import Activity, Spending
from engram.storage.ledger.changes import ChangeFeed
from engram.storage.ledger.conflicts import Conflicts
from engram.storage.ledger.connection import Connection
from engram.storage.ledger.marks import Marks
from engram.storage.ledger.sessions import Sessions
from engram.storage.ledger.work import WorkQueue


class Ledger:
    def __init__(self, path: Path, zone: tzinfo) -> None:
        self.db = Connection(path)
        self.transaction = self.db.transaction
        self.work = WorkQueue(self.db)
        self.sessions = Sessions(self.db)
        self.conflicts = Conflicts(self.db)
        self.changes = ChangeFeed(self.db)
        self.marks = Marks(self.db)
        self.activity = Activity(self.db)
        self.spending = Spending(self.db, self.activity, self.work, zone)

    def move_user(self, user: str, scope: str, new_user: str, new_scope: str) -> None:
        with self.transaction():
            self.db.run("UPDATE sessions SET user = ? WHERE user = ?", new_user, user)
            self.db.run("UPDATE sessions SET realm = ? WHERE realm = ?", new_scope, scope)
            self.db.run("UPDATE periods SET scope = ?, stable_seq = NULL WHERE scope = ?", new_scope, scope)
            for table in ("conflicts", "work"):
                self.db.run(f"UPDATE {table} SET scope = ? WHERE scope = ?", new_scope, scope)

    def close_conflict(self, key: str, kept: str) -> None:
        if self.conflicts.close(key, kept):
            self.activity.add("conflict_changes", conflict=key, op=kept if kept == "moot" else f"kept_{kept}")

    def count_skip(self, hook: str, reason: str) -> None:
        with self.transaction():
            self.marks.add_to("skipped")
            self.activity.add("skips", hook=hook, reason=reason)
