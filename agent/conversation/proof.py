"""The words behind a citation, from storage alone."""

import json
from itertools import groupby

from twosource.agent.errors import UsageError
from twosource.agent.evidence.findings import Quote
from twosource.agent.report.markup import escape, link, shorten
from twosource.agent.report.places import place_of
from twosource.integrations.pages import Page
from twosource.storage import Database, runs, sources

MOST_QUOTES = 12


async def proof(db: Database, run_id: str, number: int | None) -> str:
    """Markdown for one source of a report or of those it follows; without a number, for all."""
    found = await runs.findings(db, run_id)
    wanted = [
        (owner, row)
        for owner, row in found
        if (row.source == number if number else owner == run_id)
    ]
    if not wanted or number == 0:
        known = ", ".join(map(str, sorted({row.source for _, row in found})))
        raise UsageError(
            f"There is no source {number}: choose from {known}."
            if number is not None and known
            else "That answer cites no source."
        )
    blocks = []
    shown = sorted(wanted[:MOST_QUOTES], key=lambda pair: pair[1].source)
    for (owner, url), rows in groupby(shown, key=lambda pair: (pair[0], pair[1].url)):
        if stored := await sources.get(db, owner, url):
            page = Page(**json.loads(stored.details), text=stored.text)
            blocks += [_evidence(page, row) for _, row in rows]
    if len(wanted) > MOST_QUOTES and number is None:
        blocks.append("For the rest, ask for the proof of one source by its number.")
    return "\n\n".join(blocks)


def _evidence(page: Page, row: runs.FindingRow) -> str:
    quote = Quote(page=page, start=row.quote_start, end=row.quote_end)
    place = place_of(quote)
    title = escape(shorten(page.title, 80))
    where = [link(title, place.url) if place.url else title, place.label]
    where.append(f"read {page.read_at:%Y-%m-%d %H:%M} UTC")
    passage = f"{_around(quote.before)} **{escape(quote.text)}** {_around(quote.after)}".strip()
    claim = "" if row.claim == quote.text else f" {escape(row.claim)}"
    return f"\\[{row.source}\\]{claim}\n\n> {passage}\n\n{', '.join(filter(None, where))}"


def _around(text: str) -> str:
    return escape(" ".join(line.lstrip("#- ") for line in text.split("\n")))
