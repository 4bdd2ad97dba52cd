"""The analytics as bar charts."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from engram.runtime.engine import Engine
from engram.storage.analytics.reading import VIEWS, Rows, read_views, use_zone
from engram.text.chunks import clip

_BARS = 16
_Row = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    bars: list[tuple[str, int]]
    rows: Rows


_BARS_OF: dict[str, tuple[str, Callable[[_Row], Iterable[tuple[str, int]]]]] = {
    "hook_runs": ("runs", lambda row: [(row["hook"], row["runs"])]),
    "model_usage": ("tokens", lambda row: [(str(row["day"]), row["input_tokens"] + row["output_tokens"])]),
    "fact_counts": ("stored", lambda row: [(f"{row['type']} from {row['source']}", row["stored"])]),
    "skip_reasons": ("skips", lambda row: [(row["reason"], row["skips"])]),
    "recalled_memories": ("times", lambda row: [(row["id"], row["times"])]),
    "learning": (
        "a day",
        lambda row: [
            (f"{row['day']} corrections", row["corrections"]),
            (f"{row['day']} conflicts", row["conflicts_opened"]),
        ],
    ),
    "failing_tools": ("failures", lambda row: [(row["tool"], row["failures"])]),
}


def charts(engine: Engine) -> list[Chart]:
    with engine.analytics.opened() as database:
        use_zone(database, engine.zone.key)
        views = read_views(database, 200)
    found = []
    for view, rows in views.items():
        unit, bars_of = _BARS_OF[view]
        totals: Counter[str] = Counter()
        for label, value in (bar for row in rows.as_dicts() for bar in bars_of(row)):
            totals[label] += value
        bars = [(label, value) for label, value in totals.items() if value > 0]
        if view == "recalled_memories":
            texts = engine.memories.get(totals)
            bars = [(clip(texts[key].text, 80), times) for key, times in bars if key in texts]
        found.append(Chart(VIEWS[view], unit, bars[:_BARS], rows))
    return found
