"""The names of the hooks, each of which is a Prefect deployment."""

from typing import Literal, get_args

Hook = Literal[
    "session-start",
    "capture",
    "observe",
    "reflect",
    "summarize-session",
    "enrich",
    "learn-correction",
    "detect-conflicts",
    "hand-off",
    "merge-back",
    "remember-tool-error",
    "ingest-transcripts",
    "ingest-research",
    "ingest-bookmarks",
    "sync-workspace",
    "relearn",
    "maintain",
]
HOOKS: tuple[Hook, ...] = get_args(Hook)
