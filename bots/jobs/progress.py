"""The one message that shows how a run is going."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from twosource.agent import Progress
from twosource.agent.text import languages
from twosource.bots.channel import Button, CannotPost, ChatError, Checklist, Part, Step, Unreachable
from twosource.bots.channel.text import literal
from twosource.bots.delivery.outbox import REROUTED, Outbox, OutboxItem
from twosource.bots.delivery.pacing import BACKOFF
from twosource.bots.jobs.job import Ending, Job
from twosource.bots.jobs.status import Status

log = logging.getLogger(__name__)

SECONDS_BETWEEN_EDITS = 2
RESTS = 4  # into which that time is cut
SAID_BY_THE_ANSWER = ("complete", "partial", "nothing_found")  # the endings that need no status

DETOUR = "I can't post here, so I'll answer in a direct message. Invite me to get answers here."
SHUT_OUT = "I can't post here or message you, so I did not start. Invite me here and ask again."


def describe(event: Progress) -> Status:
    return Status(event.step, event)


def first_status(job: Job) -> Status:
    return Status("resuming" if job.row.crashes else "starting")


def waiting(place: int) -> Status:
    return Status("waiting", place=place)


class ProgressMessage:
    """A job's progress message. A status that came between two edits is skipped."""

    def __init__(self, outbox: Outbox, job: Job, status: Status) -> None:
        self._outbox = outbox
        self._job = job
        self._status: Status | None = status  # none once the heading alone is left
        self._steps: dict[str, Step] = {}  # those that have been listed, by id
        self._shown = ""  # what the platform last took
        self._rendered = ""  # what it was last given
        self._paused = False
        self._changed = asyncio.Event()
        self._changed.set()
        self._stoppable = True
        self._closed = False
        self._is_spent = False  # it has nothing left to say

    async def post(self) -> None:
        """Post the message, which shows before any spending that an answer can arrive.

        Where the bot may not post, it goes to the asker directly. Raises ChatError.
        """
        details, outbox = self._job.details, self._outbox
        try:
            details.place, details.progress_id = await outbox.post(details.place, self._part)
            self._shown = self._rendered
            return
        except CannotPost:
            if details.private and not details.aside:
                raise
        try:
            direct = await outbox.channel.direct(self._job.row.sender)
            details.place, details.progress_id = await outbox.post(direct, self._part)
            self._shown = self._rendered
        except ChatError:
            if details.aside:
                await self._tell(SHUT_OUT)
            raise
        await self._tell(DETOUR if details.aside else REROUTED)

    def show(self, status: Status) -> None:
        if self._stoppable:
            self._status = status
            self._changed.set()

    def show_place(self, place: int) -> None:
        self.show(waiting(place))

    async def show_stopping(self) -> None:
        """Show that the run is stopping, and take the Stop button away."""
        self.show(Status("stopping"))
        self._stoppable = False
        await self._edit_now()

    async def show_paused(self, paused: bool) -> None:
        """Show, or stop showing, that the job waits for the database. It needs no write."""
        if paused != self._paused and not self._closed:
            self._paused = paused
            self._changed.set()
            if paused:
                await self._edit_now()

    def finish(self, ending: Ending) -> None:
        """Note that only the delivery is left, so that the next edit takes the Stop button away."""
        self.show(Status("sending" if ending in SAID_BY_THE_ANSWER else ending))
        self._stoppable = False

    def close(self, ending: Ending, *, answered: bool) -> None:
        """Have the message deleted if its answer makes it needless, or else set its last status."""
        details = self._job.details
        if ending not in SAID_BY_THE_ANSWER:
            self._status = Status(ending)
        elif not answered:
            self._status = Status("undelivered")
        else:
            # With no question above it, it is what the answer stands under.
            stands_alone = not (details.place.thread or details.place.reply_to)
            self._is_spent = not (details.heard or details.note or stands_alone)
            self._status = Status(ending) if self._is_spent else None
        self._closed, self._stoppable, self._paused = True, False, False
        self._changed.set()

    async def follow(self) -> None:
        """Keep the posted message up to date, until it is closed and has had its last change."""
        pacer, details = self._outbox.pacer, self._job.details
        place, message_id = details.place, details.progress_id
        if not message_id:
            return
        edit, pauses = partial(pacer.edit, place, message_id, self._part), iter(BACKOFF)
        while not self._closed:
            await self._changed.wait()
            self._changed.clear()
            if self._closed or self._shown == self._words():
                continue
            try:
                await edit()
                self._shown = self._rendered
            except ChatError as error:
                log.info("Progress in %s was not shown: %s", place.chat, error)
                if isinstance(error, Unreachable) and (seconds := next(pauses, None)):
                    self._changed.set()
                    await pacer.pause(seconds)
            await self._rest()
        delete = partial(self._outbox.channel.delete, place, message_id)
        if self._is_spent and await self._insist(partial(pacer.change, place, delete)):
            return
        if self._shown != self._words() and not await self._insist(edit):
            await self._outbox.remove_buttons(place, message_id)

    async def _rest(self) -> None:
        """Leave time between two edits, unless the message is closed meanwhile."""
        for _ in range(RESTS):
            if not self._closed:
                await self._outbox.pacer.pause(SECONDS_BETWEEN_EDITS / RESTS)

    async def _insist(self, change: Callable[[], Awaitable[None]]) -> bool:
        """Make a last change, through outages. False if it is refused."""
        for seconds in BACKOFF:
            try:
                await change()
            except ChatError as error:
                log.info("Progress in %s was not closed: %s", self._job.details.place.chat, error)
                if not isinstance(error, Unreachable):
                    break
                await self._outbox.pacer.pause(seconds)
            else:
                return True
        return False

    async def _edit_now(self) -> None:
        """Edit ahead of everything else that waits for the chat. `follow` makes up for a miss."""
        place, message_id = self._job.details.place, self._job.details.progress_id

        async def change() -> None:
            if message_id and self._shown != self._words():
                await self._outbox.channel.edit(place, message_id, self._part(plain=False))
                self._shown = self._rendered

        try:
            await self._outbox.pacer.send_now(place, change)
        except ChatError as error:
            log.info("Progress in %s was not shown: %s", place.chat, error)

    @property
    def _language(self) -> str:
        return self._job.language

    @property
    def _current(self) -> Status | None:
        return Status("paused") if self._paused else self._status

    def _heading(self) -> str:
        question = self._outbox.redact(self._job.spec.question)  # before it is cut short
        return self._job.heading(question)

    def _words(self) -> str:
        status = self._current
        return f"{self._heading()}\n{status.words(self._language)}" if status else self._heading()

    def _part(self, plain: bool) -> Part:
        self._rendered, status = self._words(), self._current
        if not (self._stoppable and status):
            return self._outbox.parts(literal(self._rendered), (), plain)[0]
        stop = Button(languages.phrase(self._language, "progress_stop"), "stop", self._job.id)
        part = self._outbox.parts(literal(self._rendered), [stop], plain)[0]
        return replace(part, checklist=self._checklist(status))

    def _checklist(self, status: Status) -> Checklist:
        """List the steps shown so far as done, the present one as under way, and early results."""
        language, redact = self._language, self._outbox.redact
        steps = {key: replace(step, done=True) for key, step in self._steps.items()}
        steps[status.step] = Step(status.step, status.title(language), status.facts(language))
        for number, words in enumerate(status.found):
            steps[f"found {number}"] = Step(f"found {number}", redact(words), done=True)
        self._steps = steps
        return Checklist(redact(self._heading()), tuple(steps.values()))

    async def _tell(self, words: str) -> None:
        place = self._job.details.aside or self._job.details.place
        item = OutboxItem(place=place, parts=self._outbox.parts(literal(words)))
        await self._outbox.send(self._job.row.conversation, item)
