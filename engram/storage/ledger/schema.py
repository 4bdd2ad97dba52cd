"""The ledger's numbered migrations. A released migration is never edited. Times are Unix seconds."""

MIGRATIONS = [
    """
    CREATE TABLE seen (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE marks (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;

    CREATE TABLE work (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        hook TEXT NOT NULL,
        scope TEXT,
        thread TEXT,
        stage INTEGER NOT NULL,
        rank INTEGER NOT NULL,
        key TEXT,
        bulk INTEGER NOT NULL,
        weight INTEGER NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting',
        attempts INTEGER NOT NULL DEFAULT 0,
        delays INTEGER NOT NULL DEFAULT 0,
        created_at REAL NOT NULL,
        due_at REAL NOT NULL,
        error_code TEXT,
        error TEXT,
        payload TEXT NOT NULL,
        result TEXT
    );
    CREATE INDEX work_by_hook ON work (hook, state, due_at);
    CREATE INDEX work_by_thread ON work (thread, stage, rank);
    CREATE INDEX work_by_key ON work (key) WHERE key IS NOT NULL;

    CREATE TABLE sessions (
        key TEXT PRIMARY KEY,
        id TEXT NOT NULL,
        agent TEXT NOT NULL,
        realm TEXT NOT NULL,
        user TEXT NOT NULL,
        project TEXT,
        is_child INTEGER NOT NULL,
        parent TEXT,
        handoff TEXT
    );
    CREATE INDEX sessions_by_id ON sessions (id);

    CREATE TABLE periods (
        id TEXT PRIMARY KEY,
        session TEXT NOT NULL,
        scope TEXT NOT NULL,
        agent TEXT NOT NULL,
        opened_at REAL NOT NULL,
        active_at REAL NOT NULL,
        closed_at REAL,
        turns INTEGER NOT NULL DEFAULT 0,
        last_seq INTEGER NOT NULL DEFAULT 0,
        observed_seq INTEGER NOT NULL DEFAULT 0,
        stable_seq INTEGER,
        awaits TEXT NOT NULL DEFAULT '[]'
    );
    CREATE INDEX periods_by_session ON periods (session, opened_at);
    CREATE INDEX periods_by_scope ON periods (scope, agent, active_at);
    CREATE INDEX periods_open ON periods (active_at) WHERE closed_at IS NULL;

    CREATE TABLE told (period TEXT NOT NULL, at REAL NOT NULL, block TEXT NOT NULL, ids TEXT NOT NULL);
    CREATE INDEX told_by_period ON told (period);

    CREATE TABLE conflicts (
        id TEXT PRIMARY KEY,
        scope TEXT NOT NULL,
        old TEXT NOT NULL,
        new TEXT NOT NULL,
        opened_at REAL NOT NULL,
        kept TEXT,
        asked INTEGER NOT NULL DEFAULT 0,
        asked_in TEXT
    );
    CREATE INDEX conflicts_open ON conflicts (scope) WHERE kept IS NULL;

    CREATE TABLE changes (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        op TEXT NOT NULL,
        id TEXT NOT NULL,
        tells TEXT,
        run TEXT
    );
    CREATE INDEX changes_that_tell ON changes (tells, seq) WHERE tells IS NOT NULL;

    CREATE TABLE tombstones (
        scope TEXT NOT NULL,
        kind TEXT NOT NULL,
        digest TEXT NOT NULL,
        sender TEXT NOT NULL,
        words INTEGER NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (scope, kind, digest, sender)
    ) WITHOUT ROWID;

    CREATE TABLE activity (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, row TEXT NOT NULL);
    """
]
