"""The schema. Append only: never edit, rename or remove a migration that has been released."""

from typing import NamedTuple


class Migration(NamedTuple):
    name: str
    statements: tuple[str, ...]


RESEARCH = (
    """CREATE TABLE conversations (
        key TEXT PRIMARY KEY,
        created_at TEXT NOT NULL
    )""",
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        question TEXT NOT NULL,
        method TEXT NOT NULL,
        created_at TEXT NOT NULL,
        status TEXT,
        report TEXT
    )""",
    "CREATE INDEX runs_by_conversation ON runs (conversation, created_at)",
    """CREATE TABLE journal (
        id INTEGER PRIMARY KEY,
        run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        key TEXT NOT NULL,
        kind TEXT NOT NULL,
        label TEXT NOT NULL,
        result TEXT NOT NULL,
        failure TEXT,
        input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL,
        cost_usd REAL,
        started_at REAL NOT NULL,
        seconds REAL NOT NULL
    )""",
    "CREATE INDEX journal_by_run ON journal (run_id)",
    """CREATE TABLE texts (
        hash TEXT PRIMARY KEY,
        text TEXT NOT NULL
    )""",
    """CREATE TABLE pages (
        run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        url TEXT NOT NULL,
        details TEXT NOT NULL,
        text_hash TEXT NOT NULL REFERENCES texts,
        PRIMARY KEY (run_id, url)
    )""",
    "CREATE INDEX pages_by_text ON pages (text_hash)",
    """CREATE TABLE findings (
        run_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        claim TEXT NOT NULL,
        label TEXT NOT NULL,
        source INTEGER NOT NULL,
        url TEXT NOT NULL,
        quote_start INTEGER NOT NULL,
        quote_end INTEGER NOT NULL,
        FOREIGN KEY (run_id, url) REFERENCES pages ON DELETE CASCADE
    )""",
    "CREATE INDEX findings_by_page ON findings (run_id, url)",
)

NOTES = (
    """CREATE TABLE notes (
        id INTEGER PRIMARY KEY,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        number INTEGER NOT NULL,
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        created_at TEXT NOT NULL,
        UNIQUE (conversation, number)
    )""",
    """CREATE VIRTUAL TABLE notes_index
        USING fts5(text, content=notes, content_rowid=id, tokenize=trigram)""",
    """CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
        INSERT INTO notes_index (rowid, text) VALUES (new.id, new.text);
    END""",
    """CREATE TRIGGER note_removed AFTER DELETE ON notes BEGIN
        INSERT INTO notes_index (notes_index, rowid, text) VALUES ('delete', old.id, old.text);
    END""",
)

CACHE = (
    """CREATE TABLE cache (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        size INTEGER NOT NULL,
        stored_at REAL NOT NULL,
        keep_until REAL NOT NULL,
        value TEXT NOT NULL
    )""",
    "CREATE INDEX cache_by_expiry ON cache (keep_until, size)",
)

FOLLOW_UPS = (
    "ALTER TABLE runs ADD COLUMN frozen TEXT NOT NULL DEFAULT '{}'",
    "ALTER TABLE runs ADD COLUMN follows TEXT",
    "ALTER TABLE runs ADD COLUMN resolved TEXT",
    "ALTER TABLE conversations ADD COLUMN former TEXT",
)

CHAT = (
    """CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        platform TEXT NOT NULL,
        sender TEXT NOT NULL,
        thread TEXT,
        details TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'open',
        crashes INTEGER NOT NULL DEFAULT 0,
        stopped INTEGER NOT NULL DEFAULT 0,
        reported INTEGER NOT NULL DEFAULT 0,
        set_aside INTEGER NOT NULL DEFAULT 0,
        interrupted INTEGER NOT NULL DEFAULT 0,
        created_at TEXT NOT NULL
    )""",
    "CREATE INDEX jobs_by_thread ON jobs (conversation, thread)",
    """CREATE TABLE posts (
        job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        chat TEXT NOT NULL,
        message_id TEXT NOT NULL,
        PRIMARY KEY (job_id, chat, message_id)
    )""",
    """CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        conversation TEXT REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        platform TEXT NOT NULL,
        chat TEXT NOT NULL,
        letter TEXT NOT NULL,
        file BLOB
    )""",
    """CREATE TABLE kept_files (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        sender TEXT NOT NULL,
        path TEXT NOT NULL,
        PRIMARY KEY (conversation, sender, path)
    )""",
    "CREATE TABLE seen (digest TEXT PRIMARY KEY, at REAL NOT NULL)",
    "CREATE INDEX seen_by_age ON seen (at)",
    """CREATE TABLE moved_chats (
        platform TEXT NOT NULL,
        chat TEXT NOT NULL,
        former TEXT NOT NULL,
        PRIMARY KEY (platform, chat)
    )""",
    """CREATE TABLE spending (
        run_id TEXT PRIMARY KEY,
        day TEXT NOT NULL,
        person TEXT NOT NULL,
        held_usd REAL,
        cost_usd REAL
    )""",
    "CREATE INDEX spending_by_day ON spending (day, person)",
)

LEADS = (
    """CREATE TABLE audiences (
        conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        text TEXT NOT NULL
    )""",
    """CREATE TABLE lead_pools (
        conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        details TEXT NOT NULL
    )""",
    """CREATE TABLE companies (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        domain TEXT NOT NULL,
        state TEXT NOT NULL,
        details TEXT NOT NULL,
        number INTEGER,
        run_id TEXT NOT NULL,
        PRIMARY KEY (conversation, domain),
        UNIQUE (conversation, number)
    )""",
    """CREATE TABLE customers (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        key TEXT NOT NULL,
        PRIMARY KEY (conversation, key)
    )""",
)

FACTS = (
    "ALTER TABLE runs ADD COLUMN document TEXT",
    "ALTER TABLE runs ADD COLUMN facts TEXT",
)

PLANS = (
    """CREATE TABLE plans (
        run_id TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        details TEXT NOT NULL
    )""",
)

UPDATES = (
    """CREATE TABLE updates (
        id INTEGER PRIMARY KEY,
        platform TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        payload TEXT NOT NULL,
        replays INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE TABLE heartbeat (id INTEGER PRIMARY KEY, at REAL NOT NULL)",
)

CHAT_VERSIONS = (
    "ALTER TABLE jobs ADD COLUMN ending_shown INTEGER NOT NULL DEFAULT 1",
    """UPDATE jobs SET details = json_set(details, '$.version', 1, '$.ending',
        CASE json_extract(details, '$.ending')
            WHEN 'Done.' THEN 'complete'
            WHEN 'Done, in part.' THEN 'partial'
            WHEN 'Nothing found.' THEN 'nothing_found'
            WHEN 'Stopped.' THEN 'stopped'
            WHEN 'Failed.' THEN 'failed'
            WHEN 'Planned. Nothing is researched until you press Start.' THEN 'planned'
        END)""",
    "ALTER TABLE outbox RENAME COLUMN letter TO item",
    "ALTER TABLE outbox RENAME COLUMN chat TO lane",
    "UPDATE outbox SET item = json_set(item, '$.version', 1)",
    "UPDATE kept_files SET path = 'files/' || substr(sha256(conversation), 1, 16) || '/' || path",
)

TRANSCRIPTION = ("ALTER TABLE spending ADD COLUMN transcription_usd REAL NOT NULL DEFAULT 0",)

JOB_SPECS = (
    """UPDATE jobs SET details = json_set(
        json_remove(
            details, '$.question', '$.method', '$.follows', '$.files', '$.approved', '$.edits'
        ),
        '$.version', 2,
        '$.spec', json_object(
            'id', id,
            'question', json_extract(details, '$.question'),
            'method', json_extract(details, '$.method'),
            'conversation', conversation,
            'follows', json_extract(details, '$.follows'),
            'files', json(coalesce(json_extract(details, '$.files'), '[]')),
            'ask_first', json(iif(json_extract(details, '$.approved'), 'false', 'true')),
            'edits', json(coalesce(json_extract(details, '$.edits'), '[]'))
        ))""",
)

VERSIONS = (
    "UPDATE runs SET frozen = json_insert(frozen, '$.version', 1)",
    "UPDATE companies SET details = json_insert(details, '$.version', 1)",
    "UPDATE lead_pools SET details = json_insert(details, '$.version', 1)",
    # These rows hold the integrations' own types, so the version stands beside the JSON.
    "ALTER TABLE journal ADD COLUMN version INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE pages ADD COLUMN version INTEGER NOT NULL DEFAULT 1",
)

RELATIVE_PATHS = (
    """UPDATE runs SET report = json_set(report, '$.version', 2, '$.attachments', json((
        SELECT json_group_array(relative_path(value)) FROM json_each(report, '$.attachments')
    ))) WHERE report IS NOT NULL""",
    """UPDATE journal SET result = json_set(result, '$.charts', json((
        SELECT json_group_array(
            json_set(value, '$.path', relative_path(json_extract(value, '$.path')))
        ) FROM json_each(result, '$.charts')
    ))) WHERE kind = 'code' AND failure IS NULL""",
)

CHANGES = (
    """CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        sender TEXT NOT NULL,
        summary TEXT NOT NULL,
        details TEXT NOT NULL,
        created_at TEXT NOT NULL
    )""",
    "CREATE INDEX changes_by_conversation ON changes (conversation, sender)",
)

MESSAGES = (
    "ALTER TABLE spending ADD COLUMN is_message INTEGER NOT NULL DEFAULT 0",
    """CREATE TABLE offers (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        sender TEXT NOT NULL,
        details TEXT NOT NULL,
        is_latest INTEGER NOT NULL DEFAULT 1,
        created_at TEXT NOT NULL
    )""",
    "CREATE INDEX offers_by_conversation ON offers (conversation, sender)",
    """CREATE TABLE ratings (
        job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        sender TEXT NOT NULL,
        is_good INTEGER NOT NULL,
        PRIMARY KEY (job_id, sender)
    )""",
)

PROFILES = (
    "ALTER TABLE audiences ADD COLUMN details TEXT",
    """CREATE TABLE lead_marks (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        number INTEGER NOT NULL,
        mark TEXT NOT NULL,
        PRIMARY KEY (conversation, number)
    )""",
)

WATCHES = (
    """CREATE TABLE watches (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE ON UPDATE CASCADE,
        number INTEGER NOT NULL,
        platform TEXT NOT NULL,
        owner TEXT NOT NULL,
        destination TEXT NOT NULL,
        details TEXT NOT NULL,
        next_run TEXT NOT NULL,
        state TEXT NOT NULL,
        tally TEXT NOT NULL,
        baseline TEXT,
        PRIMARY KEY (conversation, number)
    )""",
    "CREATE INDEX watches_by_next_run ON watches (platform, state, next_run)",
)

MIGRATIONS = (
    Migration("research", RESEARCH),
    Migration("notes", NOTES),
    Migration("cache", CACHE),
    Migration("follow-ups", FOLLOW_UPS),
    Migration("chat", CHAT),
    Migration("leads", LEADS),
    Migration("facts", FACTS),
    Migration("plans", PLANS),
    Migration("updates", UPDATES),
    Migration("chat-versions", CHAT_VERSIONS),
    Migration("transcription", TRANSCRIPTION),
    Migration("job-specs", JOB_SPECS),
    Migration("versions", VERSIONS),
    Migration("relative-paths", RELATIVE_PATHS),
    Migration("changes", CHANGES),
    Migration("messages", MESSAGES),
    Migration("profiles", PROFILES),
    Migration("watches", WATCHES),
)
