"""DuckDB's numbered migrations. A released migration is never edited."""

MIGRATIONS = [
    """
    CREATE TABLE progress (version INTEGER, appended_through BIGINT);
    INSERT INTO progress VALUES (0, 0);
    CREATE TABLE runs (
        "at" TIMESTAMPTZ, hook VARCHAR, run VARCHAR, done INTEGER, skipped INTEGER, failed INTEGER,
        facts INTEGER, episodes INTEGER, lag_seconds DOUBLE, seconds DOUBLE, error VARCHAR
    );
    CREATE TABLE model_calls (
        "at" TIMESTAMPTZ, hook VARCHAR, model VARCHAR, bulk BOOLEAN, input_tokens INTEGER,
        output_tokens INTEGER, cost DOUBLE, seconds DOUBLE, error VARCHAR
    );
    CREATE TABLE recalls ("at" TIMESTAMPTZ, route VARCHAR, seconds DOUBLE, ids VARCHAR[]);
    CREATE TABLE skips ("at" TIMESTAMPTZ, hook VARCHAR, reason VARCHAR);
    CREATE TABLE fact_changes ("at" TIMESTAMPTZ, op VARCHAR, type VARCHAR, source VARCHAR, facts INTEGER);
    CREATE TABLE conflict_changes ("at" TIMESTAMPTZ, conflict VARCHAR, op VARCHAR);
    CREATE TABLE tool_failures ("at" TIMESTAMPTZ, tool VARCHAR);

    CREATE VIEW hook_runs AS SELECT
        hook, count(*) AS runs, count(error) AS failed_runs, sum(done)::BIGINT AS done,
        sum(skipped)::BIGINT AS skipped, sum(failed)::BIGINT AS failed,
        round(median(lag_seconds), 2) AS median_lag_seconds, round(max(lag_seconds), 2) AS max_lag_seconds,
        round(median(seconds), 2) AS median_seconds
    FROM runs GROUP BY ALL ORDER BY runs DESC, hook;
    CREATE VIEW model_usage AS SELECT
        "at"::DATE AS day, model, hook, count(*) AS calls, count(error) AS failed,
        sum(input_tokens)::BIGINT AS input_tokens, sum(output_tokens)::BIGINT AS output_tokens,
        round(sum(cost), 6) AS cost
    FROM model_calls GROUP BY ALL ORDER BY day DESC, model, hook;
    CREATE VIEW fact_counts AS SELECT
        type, source,
        sum(CASE op WHEN 'added' THEN facts WHEN 'superseded' THEN 0 ELSE -facts END)::BIGINT AS stored,
        sum(CASE op WHEN 'superseded' THEN facts ELSE 0 END)::BIGINT AS superseded,
        sum(CASE op WHEN 'forgotten' THEN facts ELSE 0 END)::BIGINT AS forgotten
    FROM fact_changes GROUP BY ALL ORDER BY stored DESC, type, source;
    CREATE VIEW skip_reasons AS SELECT hook, reason, count(*) AS skips
    FROM skips GROUP BY ALL ORDER BY skips DESC, hook, reason;
    CREATE VIEW recalled_memories AS SELECT
        id, count(*) AS times, count(*) FILTER (route != 'recall') AS injected, max("at")::DATE AS last_day
    FROM (SELECT "at", route, unnest(ids) AS id FROM recalls) GROUP BY ALL ORDER BY times DESC, id;
    CREATE VIEW learning AS SELECT
        "at"::DATE AS day, sum(corrections)::BIGINT AS corrections,
        count(*) FILTER (op = 'opened') AS conflicts_opened,
        count(*) FILTER (op != 'opened') AS conflicts_ended
    FROM (
        SELECT "at", facts AS corrections, NULL AS op FROM fact_changes
        WHERE op = 'added' AND type = 'correction'
        UNION ALL SELECT "at", 0, op FROM conflict_changes
    ) GROUP BY ALL ORDER BY day DESC;
    CREATE VIEW failing_tools AS SELECT tool, count(*) AS failures, max("at")::DATE AS last_day
    FROM tool_failures GROUP BY ALL ORDER BY failures DESC, tool;
    """,
    """
    CREATE TABLE edits ("at" TIMESTAMPTZ, type VARCHAR);
    CREATE OR REPLACE VIEW learning AS SELECT
        "at"::DATE AS day, coalesce(sum(corrections), 0)::BIGINT AS corrections,
        count(*) FILTER (op = 'opened') AS conflicts_opened,
        count(*) FILTER (op != 'opened') AS conflicts_ended, count(edit) AS edits
    FROM (
        SELECT "at", facts AS corrections FROM fact_changes WHERE op = 'added' AND type = 'correction'
        UNION ALL BY NAME SELECT "at", op FROM conflict_changes
        UNION ALL BY NAME SELECT "at", true AS edit FROM edits
    ) GROUP BY ALL ORDER BY day DESC;
    """,
]
