"""The last days in figures, for the memory page."""

from datetime import date, timedelta
from typing import Any

import duckdb

from engram.storage.analytics.reading import Rows

_SINCE = '"at" >= $first::DATE::TIMESTAMPTZ'
_TOKENS = "sum(input_tokens + output_tokens)"
_QUERIES = {
    "days": f"""
        SELECT day, coalesce(COLUMNS(* EXCLUDE day), 0) FROM (
            SELECT unnest(generate_series($first::DATE, $last::DATE, INTERVAL 1 DAY))::DATE AS day
        ) LEFT JOIN (
            SELECT "at"::DATE AS day, sum(facts) AS learned,
                sum(facts) FILTER (type = 'correction' AND source = 'conversation') AS corrected
            FROM fact_changes WHERE op = 'added' AND {_SINCE} GROUP BY ALL
        ) USING (day) LEFT JOIN (
            SELECT "at"::DATE AS day, count(*) AS edited FROM edits WHERE {_SINCE} GROUP BY ALL
        ) USING (day) LEFT JOIN (
            SELECT "at"::DATE AS day, count(*) AS recalls FROM recalls
            WHERE route != 'stable' AND len(ids) > 0 AND {_SINCE} GROUP BY ALL
        ) USING (day) LEFT JOIN (
            SELECT "at"::DATE AS day, {_TOKENS} AS tokens FROM model_calls WHERE {_SINCE} GROUP BY ALL
        ) USING (day) LEFT JOIN (
            SELECT "at"::DATE AS day, count(*) FILTER (op LIKE 'kept%') AS settled
            FROM conflict_changes WHERE {_SINCE} GROUP BY ALL
        ) USING (day) ORDER BY day""",
    "models": f"""
        SELECT model, count(*) AS calls, count(error) AS failed, {_TOKENS} AS tokens, sum(cost) AS cost
        FROM model_calls WHERE {_SINCE} GROUP BY ALL ORDER BY tokens DESC, model""",
    "model_failures": f"""
        SELECT error, count(*) AS calls FROM model_calls WHERE error IS NOT NULL AND {_SINCE}
        GROUP BY ALL ORDER BY calls DESC, error""",
    "hooks": f"""
        SELECT hook, count(*) AS runs, count(error) AS failed, median(lag_seconds) AS lag
        FROM runs WHERE {_SINCE} GROUP BY ALL ORDER BY runs DESC, hook""",
    "skips": f"""
        SELECT reason, count(*) AS times FROM skips WHERE {_SINCE} GROUP BY ALL
        ORDER BY times DESC, reason""",
    "tools": f"""
        SELECT tool, count(*) AS times FROM tool_failures WHERE {_SINCE}
        GROUP BY ALL ORDER BY times DESC, tool LIMIT 8""",
    # The stable block is left out: its facts come at every start, whatever is asked.
    "recalled": f"""
        SELECT id, count(*) AS times
        FROM (SELECT unnest(ids) AS id FROM recalls WHERE route != 'stable' AND {_SINCE})
        GROUP BY ALL ORDER BY times DESC, id LIMIT 50""",
}


def read_recent(
    database: duckdb.DuckDBPyConnection, today: date, days: int
) -> dict[str, list[dict[str, Any]]]:
    """`days` has a row for each day, also for one on which nothing happened."""
    ends = {"first": today - timedelta(days - 1), "last": today}
    found = {}
    for name, sql in _QUERIES.items():
        result = database.execute(sql, {key: day for key, day in ends.items() if f"${key}" in sql})
        found[name] = Rows([column[0] for column in result.description], result.fetchall()).as_dicts()
    return found
