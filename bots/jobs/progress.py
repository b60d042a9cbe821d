"""The one message that shows how a run is going."""

import asyncio
import logging

from twosource.agent import Progress
from twosource.agent.report.layout import dollars
from twosource.agent.schema import Status
from twosource.bots.channel import Button, CannotPost, ChatError, Part
from twosource.bots.channel.text import literal
from twosource.bots.delivery.outbox import REROUTED, Letter, Outbox
from twosource.bots.jobs.job import Job

log = logging.getLogger(__name__)

SECONDS_BETWEEN_EDITS = 2
MOST_FOUND = 5  # early results shown

STARTING = "Researching…"
RESUMING = "Picking up where I was before a restart…"
WAITING = "Waiting for a free slot: number {place} in line."
PLANNED = "Planned. Nothing is researched until you press Start."
STOPPING = "Stopping…"
DETOUR = "I can't post here, so I'll answer in a direct message. Invite me to get answers here."
SHUT_OUT = "I can't post here or message you, so I did not start. Invite me here and ask again."
ENDINGS: dict[Status, str] = {
    "complete": "Done.",
    "partial": "Done, in part.",
    "nothing_found": "Nothing found.",
    "stopped": "Stopped.",
    "failed": "Failed.",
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


class ProgressMessage:
    """Shows the newest status only: those that came between two edits are skipped."""

    def __init__(self, outbox: Outbox, job: Job, status: str) -> None:
        self._outbox = outbox
        self._job = job
        self._status = status
        self._shown = ""
        self._changed = asyncio.Event()
        self._changed.set()
        self._stoppable = True
        self._finished = False

    async def post(self) -> None:
        """This proves, before any spending, that an answer can arrive. Raises ChatError if not."""
        details, outbox = self._job.details, self._outbox
        try:
            details.place, details.progress_id = await outbox.post(details.place, self._part)
            return
        except CannotPost:
            if details.private and not details.aside:
                raise
        try:
            direct = await outbox.channel.direct(self._job.row.sender)
            details.place, details.progress_id = await outbox.post(direct, self._part)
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
        """Ahead of everything else that waits for the chat."""
        self.show(STOPPING)
        self._stoppable = False
        place, message_id = self._job.details.place, self._job.details.progress_id

        async def change() -> None:
            if message_id and self._shown != self._words():
                await self._outbox.channel.edit(place, message_id, self._part(plain=False))

        try:
            await self._outbox.pacer.hurry(place, change)
        except ChatError as error:
            log.info("Stop in %s was not shown: %s", place.chat, error)

    def finish(self, status: str) -> None:
        self._status, self._stoppable, self._finished = status, False, True
        self._changed.set()

    async def follow(self) -> None:
        """Keep the posted message up to date, until it has shown the final status."""
        place, message_id = self._job.details.place, self._job.details.progress_id
        while message_id and not (self._finished and self._shown == self._words()):
            await self._changed.wait()
            self._changed.clear()
            if self._shown == self._words():
                continue
            try:
                await self._outbox.pacer.edit(place, message_id, self._part)
            except ChatError as error:
                log.info("Progress in %s was not shown: %s", place.chat, error)
            if not self._finished:
                await self._outbox.pacer.pause(SECONDS_BETWEEN_EDITS)

    def _words(self) -> str:
        question = self._outbox.redact(self._job.details.question)  # before it is cut short
        return f"{self._job.heading(question)}\n{self._status}"

    def _part(self, plain: bool) -> Part:
        self._shown = self._words()
        buttons = [Button("Stop", "stop", self._job.id)] if self._stoppable else []
        return self._outbox.parts(literal(self._shown), buttons, plain)[0]

    async def _tell(self, words: str) -> None:
        place = self._job.details.aside or self._job.details.place
        letter = Letter(place=place, parts=self._outbox.parts(literal(words)))
        await self._outbox.send(self._job.row.conversation, letter)
