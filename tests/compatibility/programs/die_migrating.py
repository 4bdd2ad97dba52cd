"""Opens a home's store, and is killed just before or just after the migration's commit."""

import os
import signal
import sys
from pathlib import Path

from lancedb.table import LanceTable

from engram.base.home import Home
from engram.storage.lance.database import open_store
from engram.storage.versions import claim_current

home, moment = Home(Path(sys.argv[1])), sys.argv[2]
add_columns = LanceTable.add_columns


def die(table, columns):
    if moment == "after":
        add_columns(table, columns)
    os.kill(os.getpid(), signal.SIGKILL)


LanceTable.add_columns = die
claim_current(home)
open_store(home.store)
