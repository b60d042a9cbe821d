"""What `serve` does besides answering: the lock, the heartbeat and deleting old data."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta

from twosource.agent import Config, UsageError
from twosource.storage import Database, StorageError, lock, retention

log = logging.getLogger(__name__)

BEAT_SECONDS = 10
OUTAGE_POLL_SECONDS = 0.25
SWEEP_SECONDS = 6 * 3600

Problems = Callable[[], Iterable[str | None]]


@asynccontextmanager
async def maintaining(
    config: Config, db: Database, problems: Problems = tuple, tempo: float = 1
) -> AsyncIterator[None]:
    """Hold the data folder's lock and do the chores. `health` fails while there are `problems`.

    Raises UsageError if another process serves from this database.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.hold(db.path.parent))
            await lock.probe(db)
            lock.beat(db.path.parent)
        except (StorageError, OSError) as error:
            raise UsageError(str(error)) from None
        chores = [
            asyncio.create_task(_every(BEAT_SECONDS * tempo, lambda: _beat(db, problems))),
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
            log.exception("Maintenance failed, and will be tried again")
        await asyncio.sleep(seconds)


async def _beat(db: Database, problems: Problems) -> None:
    """Write the heartbeat after a write to the database, so that it stops if either hangs."""
    probe, logged = asyncio.ensure_future(lock.probe(db)), False
    try:
        while not (await asyncio.wait([probe], timeout=OUTAGE_POLL_SECONDS))[0]:
            if db.outage:
                problem = f"{db.path} cannot be written ({db.outage}): runs wait until it can."
                if not logged:
                    log.error("%s", problem)
                logged = True
                lock.beat(db.path.parent, problem)
        probe.result()
    except StorageError as error:
        lock.beat(db.path.parent, str(error))
        raise
    finally:
        probe.cancel()
    lock.beat(db.path.parent, " ".join(filter(None, problems())))


async def _sweep(config: Config, db: Database) -> None:
    if not config.retention_days:
        return
    before = datetime.now(UTC) - timedelta(days=config.retention_days)
    runs, files = await retention.sweep(db, before)
    if runs or files:
        log.info("Deleted %d runs and %d files from before %s", runs, files, before.date())
