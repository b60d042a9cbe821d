"""The one message that shows how a run is going."""

import asyncio
import logging

from twosource.agent import Progress
from twosource.agent.schema import Status
from twosource.bots.channel import ChatError, Place
from twosource.bots.outbox import Outbox
from twosource.bots.text import Text, literal

log = logging.getLogger(__name__)

SECONDS_BETWEEN_EDITS = 2
QUESTION_CHARS = 200

STARTING = "Researching…"
WAITING = "Waiting for a free slot. I'll start as soon as another question is done."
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
    if event.cost_usd:
        facts.append(f"${event.cost_usd:.3f}")
    return f"{_STEPS[event.step]} {' · '.join(facts)}".strip()


class ProgressMessage:
    """Shows the newest status only: those that came between two edits are skipped."""

    def __init__(self, outbox: Outbox, question: str, note: str, status: str) -> None:
        self._outbox = outbox
        question = " ".join(outbox.redact(question).split())
        cut = "…" if len(question) > QUESTION_CHARS else ""
        self._heading = f"“{question[:QUESTION_CHARS]}{cut}”\n{note}".strip()
        self._status = self._shown = status
        self._changed = asyncio.Event()
        self._finished = False

    async def post(self, place: Place) -> str:
        return await self._outbox.send(place, self._text())

    def show(self, status: str) -> None:
        if not self._finished:
            self._status = status
            self._changed.set()

    def finish(self, status: str) -> None:
        self.show(status)
        self._finished = True

    async def follow(self, place: Place, message_id: str) -> None:
        """Keep the posted message up to date, until it has shown the final status."""
        while not (self._finished and self._shown == self._status):
            await self._changed.wait()
            self._changed.clear()
            if self._shown == self._status:
                continue
            try:
                await self._outbox.edit(place, message_id, self._text)
            except ChatError as error:
                log.info("Progress in %s was not shown: %s", place.chat, error)
            if not self._finished:
                await self._outbox.pause(SECONDS_BETWEEN_EDITS)

    def _text(self) -> Text:
        self._shown = self._status
        return literal(f"{self._heading}\n{self._status}")
