"""The ledger's parts, on one connection so that one transaction can span them."""

from datetime import tzinfo
from pathlib import Path

from engram.ledger.activity import Activity, Spending
from engram.ledger.changes import ChangeFeed
from engram.ledger.conflicts import Conflicts
from engram.ledger.connection import Connection
from engram.ledger.marks import Marks
from engram.ledger.sessions import Sessions
from engram.ledger.work import WorkQueue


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

    def count_skip(self, hook: str, reason: str) -> None:
        with self.transaction():
            self.marks.add_to("skipped")
            self.activity.add("skips", hook=hook, reason=reason)
