"""What came in from chat: raw updates, handled messages, kept files and moved chats."""

import hashlib
import time
from collections.abc import Iterable

from twosource.storage import conversations
from twosource.storage.db import Database, Statement

SEEN_SECONDS = 3 * 24 * 3600  # Telegram holds an update for a day, Slack retries for minutes


def digest(key: str) -> str:
    """Hash a key, which names a chat, so that the hash may outlive the chat's erasure."""
    return hashlib.sha256(key.encode()).hexdigest()[:24]


def seen_statement(key: str) -> Statement:
    return "INSERT OR IGNORE INTO seen VALUES (?, ?)", (digest(key), time.time())


async def mark_seen(db: Database, key: str) -> None:
    await db.write(seen_statement(key))


async def was_seen(db: Database, key: str) -> bool:
    return bool(await db.read("SELECT 1 FROM seen WHERE digest = ?", digest(key)))


async def store_updates(
    db: Database, platform: str, updates: Iterable[tuple[str, str]]
) -> set[str]:
    """Store each (key, payload) that was never stored before. Return the keys that now wait."""
    insert = (
        "INSERT OR IGNORE INTO updates (platform, key, payload) SELECT ?, ?, ?"
        " WHERE NOT EXISTS (SELECT 1 FROM seen WHERE digest = ?)"
    )
    rows = await db.write(
        *((insert, (platform, key, payload, digest(key))) for key, payload in updates),
        ("SELECT key FROM updates WHERE platform = ?", (platform,)),
    )
    return {row["key"] for row in rows}


async def waiting_updates(db: Database, platform: str) -> list[tuple[str, str]]:
    """Return the key and payload of each update that is not handled yet, oldest first."""
    sql = "SELECT key, payload FROM updates WHERE platform = ? ORDER BY id"
    return [(row["key"], row["payload"]) for row in await db.read(sql, platform)]


async def count_replay(db: Database, key: str) -> int:
    """Count one more attempt to handle an update after a restart, and return the total."""
    sql = "UPDATE updates SET replays = replays + 1 WHERE key = ? RETURNING replays"
    return max((row["replays"] for row in await db.write((sql, (key,)))), default=0)


async def finish_updates(db: Database, keys: list[str]) -> None:
    """Delete handled updates, and remember their keys for as long as they may be redelivered."""
    await db.write(
        ("DELETE FROM seen WHERE at < ?", (time.time() - SEEN_SECONDS,)),
        *(("DELETE FROM updates WHERE key = ?", (key,)) for key in keys),
        *map(seen_statement, keys),
    )


async def keep_file(db: Database, conversation: str, sender: str, path: str) -> None:
    """Hold a file for its sender's next question. `path` is relative to the data folder."""
    insert = "INSERT OR IGNORE INTO kept_files VALUES (?, ?, ?)"
    await db.write(conversations.ensure(conversation), (insert, (conversation, sender, path)))


async def kept_files(db: Database, conversation: str, sender: str) -> list[str]:
    sql = "SELECT path FROM kept_files WHERE conversation = ? AND sender = ? ORDER BY rowid"
    return [row["path"] for row in await db.read(sql, conversation, sender)]


def release_files_statement(conversation: str, sender: str) -> Statement:
    return "DELETE FROM kept_files WHERE conversation = ? AND sender = ?", (conversation, sender)


async def record_move(db: Database, platform: str, former: str, chat: str) -> None:
    insert = "INSERT OR IGNORE INTO moved_chats VALUES (?, ?, ?)"
    await db.write((insert, (platform, chat, former)))


async def former_chat(db: Database, platform: str, chat: str) -> str | None:
    sql = "SELECT former FROM moved_chats WHERE platform = ? AND chat = ?"
    return next((row["former"] for row in await db.read(sql, platform, chat)), None)
