"""Getting a table's files onto the disk. LanceDB leaves that to the system, which may take half a minute."""

import os
from contextlib import suppress

from engram.base.files import sync_to_drive


class FolderSync:
    """LanceDB never changes a data file once it is written, so only new names need syncing."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._synced: set[str] = set()

    def sync(self) -> None:
        present = set()
        for folder, subfolders, files in os.walk(self._folder, topdown=False):
            paths = {os.path.join(folder, name) for name in (*files, *subfolders)}
            new = paths - self._synced
            for path in [*new, folder] if new else ():
                with suppress(FileNotFoundError):
                    sync_to_drive(path)
            present |= paths
        self._synced = present
