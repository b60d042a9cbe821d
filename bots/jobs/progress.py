"""The one message that shows how a run is going."""

import asyncio
import logging

from twosource.agent import Progress
from twosource.agent.report.layout import dollars
from twosource.bots.channel import Button, CannotPost, ChatError, Part, Unreachable
from twosource.bots.channel.text import literal
from twosource.bots.delivery.outbox import REROUTED, Outbox, OutboxItem
from twosource.bots.delivery.pacing import BACKOFF
from twosource.bots.jobs.job import Ending, Job

log = logging.getLogger(__name__)

SECONDS_BETWEEN_EDITS = 2
MOST_FOUND = 5  # early results shown

STARTING = "Researching…"
RESUMING = "Picking up where I was before a restart…"
WAITING = "Waiting for a free slot: number {place} in line."
PAUSED = "Paused: my storage is full or locked. I will go on once that clears."
STOPPING = "Stopping…"
DETOUR = "I can't post here, so I'll answer in a direct message. Invite me to get answers here."
SHUT_OUT = "I can't post here or message you, so I did not start. Invite me here and ask again."
ENDINGS: dict[Ending, str] = {
    "complete": "Done.",
    "partial": "Done, in part.",
    "nothing_found": "Nothing found.",
    "stopped": "Stopped.",
    "failed": "Failed.",
    "planned": "Planned. Nothing is researched until you press Start.",
}
_STEPS = {
    "searching": "Searching…",
    "reading": "Reading…",
    "digging": "Digging deeper…",
    "analysing": "Running code on the data…",
    "checking": "Checking claims…",
    "writing": "Writing…",
}


def describe(event: Progress) -> str:
    """Word a progress event as a status line, with any early results below it."""
    counts = (
        (event.searches, "search", "searches"),
        (event.pages_read, "page read", "pages read"),
        (event.claims_checked, "claim checked", "claims checked"),
    )
    facts = [f"{count} {one if count == 1 else many}" for count, one, many in counts if count]
    if event.cost_usd and round(event.cost_usd, 4):
        facts.append(dollars(event.cost_usd))
    status = f"{_STEPS[event.step]} {' · '.join(facts)}".strip()
    return "\n".join([status, *event.found[:MOST_FOUND]])


def first_status(job: Job) -> str:
    return RESUMING if job.row.crashes else STARTING


class ProgressMessage:
    """A job's progress message. A status that came between two edits is skipped."""

    def __init__(self, outbox: Outbox, job: Job, status: str) -> None:
        self._outbox = outbox
        self._job = job
        self._status = status
        self._shown = ""  # what the platform last took
        self._rendered = ""  # what it was last given
        self._paused = False
        self._changed = asyncio.Event()
        self._changed.set()
        self._stoppable = True
        self._finished = False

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

    def show(self, status: str) -> None:
        if self._stoppable:
            self._status = status
            self._changed.set()

    def show_place(self, place: int) -> None:
        self.show(WAITING.format(place=place))

    async def show_stopping(self) -> None:
        """Show that the run is stopping, and take the Stop button away."""
        self.show(STOPPING)
        self._stoppable = False
        await self._edit_now()

    async def show_paused(self, paused: bool) -> None:
        """Show, or stop showing, that the job waits for the database. It needs no write."""
        if paused != self._paused and not self._finished:
            self._paused = paused
            self._changed.set()
            if paused:
                await self._edit_now()

    def finish(self, ending: Ending) -> None:
        """Set the last status."""
        self._status, self._finished = ENDINGS[ending], True
        self._stoppable = self._paused = False
        self._changed.set()

    async def follow(self) -> None:
        """Keep the posted message up to date, until it has shown the last status or never will."""
        pacer, details, pauses = self._outbox.pacer, self._job.details, iter(BACKOFF)
        place, message_id = details.place, details.progress_id
        while message_id and not (self._finished and self._shown == self._words()):
            await self._changed.wait()
            self._changed.clear()
            if self._shown == self._words():
                continue
            is_last = self._finished
            try:
                await pacer.edit(place, message_id, self._part)
                self._shown = self._rendered
            except ChatError as error:
                log.info("Progress in %s was not shown: %s", place.chat, error)
                if isinstance(error, Unreachable) and (seconds := next(pauses, None)):
                    self._changed.set()
                    await pacer.pause(seconds)
                elif is_last:
                    return
            if not self._finished:
                await pacer.pause(SECONDS_BETWEEN_EDITS)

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

    def _words(self) -> str:
        question = self._outbox.redact(self._job.spec.question)  # before it is cut short
        return f"{self._job.heading(question)}\n{PAUSED if self._paused else self._status}"

    def _part(self, plain: bool) -> Part:
        self._rendered = self._words()
        buttons = [Button("Stop", "stop", self._job.id)] if self._stoppable else []
        return self._outbox.parts(literal(self._rendered), buttons, plain)[0]

    async def _tell(self, words: str) -> None:
        place = self._job.details.aside or self._job.details.place
        item = OutboxItem(place=place, parts=self._outbox.parts(literal(words)))
        await self._outbox.send(self._job.row.conversation, item)
