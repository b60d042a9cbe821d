"""What `serve` does besides answering: it holds the database, shows life and clears out."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta

from twosource.agent import Config, UsageError
from twosource.storage import Database, StorageError, lock, retention

log = logging.getLogger(__name__)

BEAT_SECONDS = 10
SWEEP_SECONDS = 6 * 3600


@asynccontextmanager
async def upkeep(config: Config, db: Database) -> AsyncIterator[None]:
    """Raises UsageError if another process serves from this database."""
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.hold(db.path.parent))
            await _beat(db)
        except (StorageError, OSError) as error:
            raise UsageError(str(error)) from None
        chores = [
            asyncio.create_task(_every(BEAT_SECONDS, lambda: _beat(db))),
            asyncio.create_task(_every(SWEEP_SECONDS, lambda: _sweep(config, db))),
        ]
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.wait(chores)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except Exception:
            log.exception("Upkeep failed, and will be tried again")
        await asyncio.sleep(seconds)


async def _beat(db: Database) -> None:
    """It runs on the bots' loop and through the database, so it stops if either hangs."""
    await db.write()
    lock.beat(db.path.parent)


async def _sweep(config: Config, db: Database) -> None:
    if not config.retention_days:
        return
    before = datetime.now(UTC) - timedelta(days=config.retention_days)
    runs, files = await retention.sweep(db, before)
    if runs or files:
        log.info("Deleted %d runs and %d files from before %s", runs, files, before.date())
