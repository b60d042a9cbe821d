"""The pages that runs have read. A text is stored once, however many runs read it."""

import hashlib
from typing import NamedTuple

from twosource.storage.db import Database

SELECT = "SELECT url, details, text FROM pages JOIN texts ON hash = text_hash"
INSERT = "INSERT OR IGNORE INTO pages (run_id, url, details, text_hash) VALUES (?, ?, ?, ?)"


class PageRow(NamedTuple):
    url: str
    details: str  # JSON: everything about the page but its text
    text: str


async def save(db: Database, run_id: str, page: PageRow) -> None:
    """Store a page. A run keeps its first reading of a URL, since its quotes are spans of that."""
    digest = hashlib.sha256(page.text.encode()).hexdigest()
    await db.write(
        ("INSERT OR IGNORE INTO texts VALUES (?, ?)", (digest, page.text)),
        (INSERT, (run_id, page.url, page.details, digest)),
    )


async def get(db: Database, run_id: str, url: str) -> PageRow | None:
    rows = await db.read(f"{SELECT} WHERE run_id = ? AND url = ?", run_id, url)
    return PageRow(*rows[0]) if rows else None


async def of_run(db: Database, run_id: str) -> list[PageRow]:
    rows = await db.read(f"{SELECT} WHERE run_id = ? ORDER BY pages.rowid", run_id)
    return [PageRow(*row) for row in rows]
