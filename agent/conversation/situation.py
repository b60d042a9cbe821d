"""A message in plain words, and what the conversation holds that may explain it."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, Self

from pydantic import BaseModel

from twosource.agent.conversation import stored
from twosource.agent.conversation.actions import LEAD_METHODS, Offer
from twosource.agent.report.document import Paragraph, lines_of, plain, shorten
from twosource.agent.text import ranking, words
from twosource.storage import Database, audience, leads, notes, offers, runs, watches

RECENT_TURNS, RELATED_TURNS, MOST_SEARCHED = 4, 6, 500
RECENT_NOTES = 5
ANSWER_CHARS = 900
OFFER_STANDS = timedelta(minutes=30)  # after which only its button takes it up

_QUOTED_LINE = re.compile(r"^>+(?: (.*))?$\n?", re.MULTILINE)


class Message(BaseModel, frozen=True):
    """What a front end knows about one message."""

    conversation: str
    sender: str = ""
    text: str  # the asker's own words
    context: str = ""  # quoted, forwarded or thread text: other people's words
    file_names: tuple[str, ...] = ()  # attached or kept
    is_addressed: bool = True  # false in the bot's own thread, with no mention of it
    follows: str | None = None  # the run that it replies to, or else the latest
    running: str = ""  # the question of the asker's run that is under way
    running_id: str | None = None
    is_group: bool = False
    has_plan: bool = False  # a plan of the asker's is waiting

    def with_quotes_apart(self) -> Self:
        """Return the message with its block quotes, the lines that open with "> ", as context."""
        if not (quotes := _QUOTED_LINE.findall(self.text)):
            return self
        context = "\n".join([self.context, *quotes]).strip()
        text = _QUOTED_LINE.sub("", self.text).strip()
        return self.model_copy(update={"text": text, "context": context})


class Turn(NamedTuple):
    run_id: str
    day: date
    question: str


class State(NamedTuple):
    turns: list[Turn]  # the latest, and the earlier ones most like the message; oldest first
    notes: list[notes.Note]
    has_audience: bool
    leads: int
    offer_id: int | None = None
    offer: Offer | None = None
    last_question: str = ""
    answer: str = ""
    has_facts: bool = False
    is_data: bool = False
    watches: int = 0


async def state_of(db: Database, message: Message) -> State:
    key = message.conversation
    state = State(
        turns=_chosen(await runs.answered(db, key, MOST_SEARCHED), message.text),
        notes=await notes.latest(db, key, RECENT_NOTES),
        has_audience=await audience.get(db, key) is not None,
        leads=max((row.number or 0 for row in await leads.companies(db, key)), default=0),
        watches=len(await watches.of(db, key)),
    )
    if offer := await offers.latest(db, key, message.sender, datetime.now(UTC) - OFFER_STANDS):
        state = state._replace(offer_id=offer[0], offer=Offer.model_validate_json(offer[1]))
    row = await runs.get(db, message.follows) if message.follows else None
    if not (row and row.report and row.conversation == key):
        return state
    report = stored.report(db, row.report)
    assessment = await stored.assessment(db, row, await stored.pages(db, row.id))
    return state._replace(
        last_question=row.resolved or row.question,
        answer=shorten(await answer_text(db, row.report), ANSWER_CHARS),
        has_facts=bool(assessment.facts) and report.method not in ("data", *LEAD_METHODS),
        is_data=report.method == "data",
    )


async def answer_text(db: Database, report_json: str) -> str:
    """Return an answer's own words, without citations, marks of trust, sources or bill."""
    document = await stored.document(db, stored.report(db, report_json))
    said: list[str] = []
    for block in document.blocks:
        if getattr(block, "role", "") == "sources":
            break
        if not isinstance(block, Paragraph) or block.role == "text":
            said += (plain(tuple(s for s in line if not s.source)) for line in lines_of(block))
    return " | ".join(filter(None, (" ".join(each.split()) for each in said)))


def _chosen(rows: list[tuple[str, str, str]], text: str) -> list[Turn]:
    turns = [Turn(run_id, date.fromisoformat(at[:10]), question) for run_id, at, question in rows]
    earlier = turns[RECENT_TURNS:]
    scores = ranking.bm25(set(words.terms(text)), [words.terms(t.question) for t in earlier])
    best = sorted(zip(scores, earlier, strict=True), reverse=True)[:RELATED_TURNS]
    kept = {*turns[:RECENT_TURNS], *(turn for score, turn in best if score)}
    return [turn for turn in reversed(turns) if turn in kept]
