"""Where updates arrive. Each is stored before the platform hears of it, and until it is handled."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from twosource.bots.channel import Channel, Incoming, Update
from twosource.bots.commands import intent
from twosource.bots.delivery.tasks import Tasks
from twosource.bots.inbound.dispatch import Dispatcher
from twosource.storage import Database, StorageError, inbox

log = logging.getLogger(__name__)

STOP_WAIT = 0.3  # for the question just before it to be stored
CLOSING_SECONDS = 0.5
POLL_SECONDS = 0.1
MOST_REPLAYS = 5

NOT_STORED = (
    "My storage is full or locked, so I cannot start on this yet. I will once that clears. "
    "If you hear nothing by then, send it again."
)
GIVEN_UP = "I went down each time that I read this message, so I have given it up."


class Inbox:
    """Stores one platform's updates, and hands each message to the dispatcher once."""

    def __init__(self, db: Database, channel: Channel, dispatcher: Dispatcher) -> None:
        self._db = db
        self._channel = channel
        self._dispatcher = dispatcher
        self._tasks = Tasks()
        self._stack = ExitStack()
        self._decode: Callable[[Update], None] = self._stack.enter_context(
            channel.decoder(self._receive)
        )
        self._writes: dict[str, asyncio.Task[None]] = {}  # under way, by update
        self._warned: set[str] = set()  # the messages whose senders know of this outage
        self._decoded: set[str] = set()  # updates that are stored and not yet handled
        self._replayed: set[str] = set()  # those of them that an earlier process stored
        self._latest: dict[str, asyncio.Future[None]] = {}  # by chat: ends with a message's turn
        self._handling: dict[str, asyncio.Task[None]] = {}  # by message

    async def resume(self) -> None:
        """Handle the updates that an earlier process stored and did not finish."""
        for key, payload in await inbox.waiting_updates(self._db, self._channel.name):
            self._replayed.add(key)
            self._take(Update(key, payload))

    async def store(self, updates: Sequence[Update]) -> bool:
        """Store updates and start to handle them. False, and the senders are told, in an outage.

        The write goes on waiting after that, so they are handled once the outage ends.
        """
        if new := [update for update in updates if update.key not in self._writes]:
            task = self._tasks.spawn(self._write(new))
            self._writes |= {update.key: task for update in new}
        writes = {self._writes[update.key] for update in updates}
        while not (all(write.done() for write in writes) or self._db.outage):
            await asyncio.wait(writes, timeout=POLL_SECONDS)
        if all(write.done() and not (write.cancelled() or write.exception()) for write in writes):
            return True
        for update in updates:
            if message := self._channel.decode([update]):
                await self._warn(message)
        return False

    async def close(self) -> None:
        """Stop handling. What is unfinished stays stored for the next start."""
        await self._tasks.close(CLOSING_SECONDS)
        self._stack.close()
        await self._tasks.close(0)

    async def _write(self, updates: list[Update]) -> None:
        try:
            waiting = await inbox.store_updates(self._db, self._channel.name, updates)
        finally:
            for update in updates:
                self._writes.pop(update.key, None)
        self._warned.clear()
        for update in updates:
            if update.key in waiting:
                self._take(update)

    def _take(self, update: Update) -> None:
        if update.key in self._decoded:
            return
        self._decoded.add(update.key)
        self._decode(update)

    def _receive(self, updates: Sequence[Update], message: Incoming | None) -> None:
        """Queue a message. A chat's take turns, but Stop waits only briefly."""
        keys = [update.key for update in updates]
        if message is None:
            self._tasks.spawn(self._finish(keys))
            return
        chat, is_stop = message.place.chat, intent.read(message).command == "stop"
        twin = self._handling.get(message.key)  # Slack sends a mention as two events
        before, patience = (
            twin or self._latest.get(chat),
            STOP_WAIT if is_stop and not twin else None,
        )
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        step_aside = partial(self._end_turn, chat, turn)
        task = self._tasks.spawn(self._handle(keys, message, before, patience, step_aside))
        self._handling[message.key] = task
        task.add_done_callback(lambda _: step_aside())
        task.add_done_callback(partial(self._forget, message.key))
        if not (is_stop or twin):
            self._latest[chat] = turn

    def _end_turn(self, chat: str, turn: asyncio.Future[None]) -> None:
        if not turn.done():
            turn.set_result(None)
        if self._latest.get(chat) is turn:
            del self._latest[chat]

    def _forget(self, key: str, task: asyncio.Task[None]) -> None:
        if self._handling.get(key) is task:
            del self._handling[key]

    async def _handle(
        self,
        keys: list[str],
        message: Incoming,
        before: asyncio.Future[None] | None,
        patience: float | None,
        step_aside: Callable[[], None],
    ) -> None:
        watcher = asyncio.create_task(self._warn_in_outage(message))
        try:
            if before:
                await asyncio.wait([before], timeout=patience)
            was_handled = await self._dispatch(keys[0], message, step_aside)
        except StorageError as error:  # it stays stored, for the next start
            log.error("%s", error)
            await self._warn(message)
            return
        finally:
            watcher.cancel()
        await self._finish(keys, message.key if was_handled else None)

    async def _dispatch(self, key: str, message: Incoming, step_aside: Callable[[], None]) -> bool:
        """Hand a message on, unless the process has died over it time after time."""
        if key in self._replayed and await inbox.count_replay(self._db, key) > MOST_REPLAYS:
            log.error("The update %s is given up after %d restarts", key, MOST_REPLAYS)
            await self._dispatcher.warn(message, GIVEN_UP)
            return True
        return await self._dispatcher.dispatch(message, step_aside)

    async def _finish(self, keys: list[str], handled: str | None = None) -> None:
        await inbox.finish_updates(self._db, [*keys, *filter(None, [handled])])
        self._decoded.difference_update(keys)
        self._replayed.difference_update(keys)

    async def _warn_in_outage(self, message: Incoming) -> None:
        while not self._db.outage:
            await asyncio.sleep(POLL_SECONDS)
        await self._warn(message)

    async def _warn(self, message: Incoming) -> None:
        if message.key not in self._warned:
            self._warned.add(message.key)
            await self._dispatcher.warn(message, NOT_STORED)
