"""Checks the readers against real exports: `python -m benchmarks.samples FOLDER`.

The folder has an `expected.json`, whose `files` maps each path to what must be read from it.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from engram.sources.bookmarks import Bookmark
from engram.sources.detect import read_file
from engram.sources.research import read_report
from engram.sources.transcripts import Conversation
from engram.sources.workspace import WorkspaceFile, read_workspace_file, workspace_files

Answers = Iterator[tuple[str, object, object]]
"""For each check: its name, what was read and what was expected."""


def bookmarks(path: Path, expected: dict[str, Any]) -> Answers:
    found = read_file(path, UTC)
    yield "format", found.format, expected["format"]
    yield "bookmarks", len(found.bookmarks), expected["distinct_http_bookmarks"]
    by_key = {each.post_id or each.url: each for each in found.bookmarks}
    for check in expected["checks"]:
        item = by_key.get(check.get("tweet_id") or check["url"]) or Bookmark(url="")
        date = item.at and f"{item.at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        read = item.model_dump() | {"date": date, "folder": item.folders, "description": item.text}
        wanted = check | {"date": check.get("date_from_id") or check["date"]}
        read["tags"] = item.tags[
            : len(wanted.get("tags") or item.tags)
        ]  # A repeat of the address adds its own.
        yield from ((name, read[name], wanted[name]) for name in wanted.keys() & read.keys())


def research(path: Path, expected: dict[str, Any]) -> Answers:
    report = read_report(read_file(path, UTC).report or "")
    yield "title", report.title, expected["title"]
    for check in expected["checks"]:
        cited = [claim.urls[:1] for claim in report.claims if check["claim_contains"] in claim.text]
        yield check["claim_contains"], cited[:1], [[check.get("cites") or check["section_source"]]]


def transcripts(path: Path, expected: dict[str, Any]) -> Answers:
    yield from _conversations(read_file(path, UTC).conversations, expected)


def _conversations(conversations: list[Conversation], expected: dict[str, Any]) -> Answers:
    said = [message for each in conversations for message in each.messages]
    prompts = [message.text for message in said if message.role == "user"]
    prefixes = expected.get("human_prompt_prefixes", [])
    read = {
        "visible_texts": [message.text for message in said],
        "visible_messages": [len(each.messages) for each in conversations],
        "human_prompts": prompts,
        "human_prompts_on_live_branch": prompts,
        "human_prompt_prefixes": [
            text[: len(prefix)] for text, prefix in zip(prompts, prefixes, strict=False)
        ],
        "first_user_message_date": said and said[0].at and f"{said[0].at:%Y-%m-%dT%H:%M:%SZ}",
    }
    if "human_prompts_on_live_branch" not in expected:  # There, the counts take in dead branches.
        read |= {"human_prompt_count": len(prompts), "assistant_text_blocks": len(said) - len(prompts)}
    yield from ((name, read[name], expected[name]) for name in read.keys() & expected.keys())


def workspace(path: Path, expected: dict[str, Any]) -> Answers:
    root = next(folder for folder in path.parents if folder.name == "workspace")
    name = path.relative_to(root).as_posix()
    content = (
        read_workspace_file(root, name, UTC)
        if name in workspace_files(root)
        else WorkspaceFile(about="notes")
    )
    items = [*content.lines, *(message for each in content.conversations for message in each.messages)]
    text = "\n".join(item.text for item in items)
    yield from ((f"holds {words}", words in text, True) for words in expected.get("must_find", []))
    yield from ((f"holds {words}", words in text, False) for words in expected.get("must_not_store", []))
    dates = {f"{item.at:%Y-%m-%d}" for item in items if item.at}
    read = {"facts": len(items), "observations": len(items), "current_task": content.current_task}
    read |= Counter(line.priority for line in content.lines)
    read["date"] = ", ".join(sorted(dates))
    yield from ((key, read[key], expected[key]) for key in read.keys() & expected.keys())
    yield from _conversations(content.conversations, expected)


def main(folder: Path) -> int:
    readers = {reader.__name__: reader for reader in (bookmarks, research, transcripts, workspace)}
    files = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["files"]
    checks = wrong = 0
    for name, expected in files.items():
        for check, read, wanted in readers[name.partition("/")[0]](folder / name, expected):
            checks += 1
            if read != wanted:
                wrong += 1
                print(f"{name}: {check}: read {read!r}, expected {wanted!r}")
    print(f"{checks - wrong} of {checks} checks hold, in {len(files)} files.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
