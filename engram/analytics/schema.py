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
    """
]
