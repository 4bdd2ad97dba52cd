"""Second copies of the few small files without which a table cannot be read.

Compaction leaves one manifest, and LanceDB has no way to open a table without it. Neither a manifest nor a
deletion file holds any text. The copies are not synced, since the originals are.
"""

import shutil
from contextlib import suppress
from pathlib import Path

_ENDINGS = {".manifest": b"LANC", ".lance": b"LANC", ".idx": b"LANC", ".arrow": b"ARROW1"}
_LAST_VERSION = 2**64 - 1


def manifests(table: Path) -> list[Path]:
    """The newest first."""
    return sorted(table.glob("_versions/[0-9]*.manifest"))


def version_of(manifest: Path) -> int:
    """Their names count down, so that a listing begins with the newest."""
    return _LAST_VERSION - int(manifest.stem)


def ends_properly(path: Path) -> bool:
    """False for a file that was emptied, cut short or wholly overwritten."""
    ending = _ENDINGS.get(path.suffix, b"")
    with suppress(FileNotFoundError), path.open("rb") as file:  # A clean-up may have just taken it.
        file.seek(max(file.seek(0, 2) - len(ending), 0))
        return file.read() == ending
    return True


class Spares:
    def __init__(self, table: Path) -> None:
        self._table = table
        self._folder = table.parent / "spare" / table.stem

    def update(self) -> None:
        """After a commit has reached the disk, which stands whether or not there is room for these."""
        with suppress(OSError):
            self._update()

    def _update(self) -> None:
        originals = [*self._table.glob("_deletions/*"), *manifests(self._table)[:1]]
        wanted = {self._folder / path.relative_to(self._table): path for path in originals}
        for spare, original in wanted.items():
            if not (spare.exists() and ends_properly(spare)) and ends_properly(original):
                spare.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(original, spare)
        for spare in set(self._folder.glob("*/*")) - wanted.keys():
            spare.unlink()

    def differences(self) -> dict[Path, Path]:
        """The table's files that are missing or not as they were written, each with its spare."""
        newest = [spare for spare in manifests(self._folder) if ends_properly(spare)][:1]
        present = manifests(self._table)
        if not newest or (present and version_of(newest[0]) < version_of(present[-1])):
            return {}  # They are of a version that has been cleaned away.
        spares = [*newest, *filter(ends_properly, self._folder.glob("_deletions/*"))]
        pairs = {self._table / spare.relative_to(self._folder): spare for spare in spares}
        return {
            original: spare
            for original, spare in pairs.items()
            if not original.exists() or original.read_bytes() != spare.read_bytes()
        }

    def is_ahead(self) -> bool:
        """Whether the newest manifest has gone, which LanceDB would not notice."""
        newest = manifests(self._folder)[:1]
        return bool(newest) and all(
            version_of(path) < version_of(newest[0]) for path in manifests(self._table)
        )

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
