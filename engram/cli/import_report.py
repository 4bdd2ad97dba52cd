"""What `engram ingest` says about each file."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from engram.base.files import path_text
from engram.model.session import OWNER
from engram.sources.parts import Added
from engram.sources.survey import Entry

_PROBLEMS_SHOWN = 20


def summary(entry: Entry, added: Mapping[str, Added] | None) -> dict[str, object]:
    """`added` is None for a dry run."""
    return {
        "path": path_text(entry.path),
        "kind": entry.kind,
        "format": entry.format,
        "found": dict(entry.counts),
        "added": None if added is None else _added(entry, added),
        "records": entry.records,
        "problems": entry.problems,
        "error": entry.error,
    }


def describe(entry: Entry, added: Mapping[str, Added] | None) -> str:
    form = f" ({entry.format})" if entry.kind in ("bookmarks", "transcripts") else ""
    line = f"{path_text(entry.path)}: {entry.kind}{form}, {_counted(entry.counts)}."
    if added is None:
        return line
    new = {name: count for name, count in _added(entry, added).items() if count}
    record = f" Record: {next(iter(entry.records.values()))}" if new and len(entry.records) == 1 else ""
    return f"{line} Added {_counted(new) or 'nothing'}.{record}"


def warnings(entry: Entry, owner_ids: Collection[str]) -> Iterator[str]:
    lines = entry.problems[:_PROBLEMS_SHOWN]
    if more := len(entry.problems) - len(lines):
        lines.append(f"And {more:,} more, which --json lists.")
    if entry.error:
        lines.append(f"Skipped. {entry.error}" if entry.skipped else entry.error)
    if found := entry.found:
        private = {each.session.user for each in found.conversations if not each.session.group}
        if others := sorted(
            private - {OWNER, *owner_ids}, key=lambda user: (user not in found.host_owners, user)
        ):
            lines.append(
                f"Private chats of {', '.join(others[:5])} go to the memory of their sender, not the owner's."
                " If one of them is you, add that id to `owner.ids`, which moves them."
            )
    return (f"{path_text(entry.path)}: {line}" for line in lines)


def _added(entry: Entry, added: Mapping[str, Added]) -> dict[str, int]:
    total = Counter(facts=0, episodes=0)
    for record in added.keys() & entry.records.values():
        total.update(facts=added[record].facts, episodes=added[record].episodes)
    return dict(total)


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name[:-1] if count == 1 else name}" for name, count in counts.items())
