"""LanceDB filters. Every value passes through `literal`, so stored text is never read as SQL."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NewType

from engram.domain.record import ENDING, SUMMARY, WITHDRAWN

Where = NewType("Where", str)
Value = str | bool | int | date | datetime


def literal(value: Value) -> str:
    if isinstance(value, datetime):
        return f"timestamp '{value.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}'"
    if isinstance(value, date):
        return f"date '{value.isoformat()}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return str(value).lower()


def equals(**values: Value | None) -> Where:
    return all_of(
        *(
            Where(f"`{column}` IS NULL" if value is None else f"`{column}` = {literal(value)}")
            for column, value in values.items()
        )
    )


def one_of(column: str, values: Iterable[Value]) -> Where:
    listed = ", ".join(map(literal, values))
    return Where(f"`{column}` IN ({listed})" if listed else "false")


def has_any(column: str, values: Iterable[str]) -> Where:
    listed = ", ".join(map(literal, values))
    return Where(f"array_has_any(`{column}`, [{listed}])" if listed else "false")


def starts_with(column: str, text: str) -> Where:
    return Where(f"starts_with(`{column}`, {literal(text)})")


def contains(column: str, text: str) -> Where:
    return Where(f"strpos(`{column}`, {literal(text)}) > 0")


def matches(column: str, pattern: str) -> Where:
    return Where(f"regexp_like(`{column}`, {literal(pattern)})")


def between(column: str, low: Value | None, high: Value | None) -> Where:
    """Both ends are included, and None leaves that end open."""
    ends = ((">=", low), ("<=", high))
    return all_of(*(Where(f"`{column}` {sign} {literal(end)}") for sign, end in ends if end is not None))


def all_of(*parts: Where | None) -> Where:
    return Where(" AND ".join(f"({part})" for part in parts if part) or "true")


def any_of(*parts: Where) -> Where:
    return Where(" OR ".join(f"({part})" for part in parts) or "false")


def negate(part: Where) -> Where:
    return Where(f"({part}) IS NOT TRUE")


FACTS = equals(kind="fact")
EPISODES = equals(kind="episode")
SUMMARIES = equals(type=SUMMARY)
CURRENT = Where("status NOT IN ('superseded', 'expired')")
NOT_SUPERSEDED = Where("status != 'superseded'")
_DATED = between("happened_on", date.min, None)
"""For `IS NOT NULL`, LanceDB would list every row that has no day."""
_PAST_PLANS = all_of(equals(status="expired"), any_of(_DATED, has_any("tags", [ENDING])))
FINDABLE = any_of(CURRENT, _PAST_PLANS)
"""A question about a plan still finds it, or that it was called off, once its day has passed.

Every column in it has an index. Without one, each search would scan all rows.
"""
NOT_WITHDRAWN = negate(has_any("tags", [WITHDRAWN]))
OWN_FACTS = all_of(FACTS, CURRENT, Where(f"origin != 'external' AND type != {literal(SUMMARY)}"))
"""Current statements of users and their agents."""
