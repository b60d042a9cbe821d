"""What came in from chat: messages already handled, files that await a question, moved chats."""

import hashlib
import time

from twosource.storage import conversations
from twosource.storage.db import Database, Statement

SEEN_SECONDS = 3 * 24 * 3600  # Telegram holds an update for a day, Slack retries for minutes


def digest(key: str) -> str:
    """A message's key names its chat, and this must outlive the chat's erasure."""
    return hashlib.sha256(key.encode()).hexdigest()[:24]


def seeing(key: str) -> Statement:
    return "INSERT OR IGNORE INTO seen VALUES (?, ?)", (digest(key), time.time())


async def see(db: Database, key: str) -> None:
    await db.write(("DELETE FROM seen WHERE at < ?", (time.time() - SEEN_SECONDS,)), seeing(key))


async def was_seen(db: Database, key: str) -> bool:
    return bool(await db.read("SELECT 1 FROM seen WHERE digest = ?", digest(key)))


async def keep_file(db: Database, conversation: str, sender: str, path: str) -> None:
    insert = "INSERT OR IGNORE INTO kept_files VALUES (?, ?, ?)"
    await db.write(conversations.ensure(conversation), (insert, (conversation, sender, path)))


async def kept_files(db: Database, conversation: str, sender: str) -> list[str]:
    sql = "SELECT path FROM kept_files WHERE conversation = ? AND sender = ? ORDER BY rowid"
    return [row["path"] for row in await db.read(sql, conversation, sender)]


def releasing_files(conversation: str, sender: str) -> Statement:
    return "DELETE FROM kept_files WHERE conversation = ? AND sender = ?", (conversation, sender)


async def record_move(db: Database, platform: str, former: str, chat: str) -> None:
    insert = "INSERT OR IGNORE INTO moved_chats VALUES (?, ?, ?)"
    await db.write((insert, (platform, chat, former)))


async def former_chat(db: Database, platform: str, chat: str) -> str | None:
    sql = "SELECT former FROM moved_chats WHERE platform = ? AND chat = ?"
    return next((row["former"] for row in await db.read(sql, platform, chat)), None)
