"""The words behind a citation, from storage alone."""

from collections.abc import Iterator
from itertools import groupby

from twosource.agent.conversation import stored
from twosource.agent.errors import UsageError
from twosource.agent.evidence.quotes import Quote
from twosource.agent.report.document import (
    Block,
    Document,
    Quotation,
    Span,
    joined,
    line,
    link,
    paragraph,
    shorten,
)
from twosource.agent.report.places import place_of
from twosource.agent.text.languages import ENGLISH, phrase
from twosource.integrations.pages import Page
from twosource.storage import Database, runs, sources

MOST_QUOTES = 12


async def proof(db: Database, run_id: str, number: int | None, language: str = ENGLISH) -> Document:
    """Return the quotes of one source of a report or of those it follows, or of all its own."""
    found = await runs.findings(db, run_id)
    wanted = [
        (owner, row)
        for owner, row in found
        if (row.source == number if number else owner == run_id)
    ]
    own_sums = [] if number is not None else await _own_sums(db, run_id)
    if not (wanted or own_sums) or number == 0:
        known = ", ".join(map(str, sorted({row.source for _, row in found})))
        raise UsageError(
            phrase(language, "proof_no_such_source", number=number, known=known)
            if number is not None and known
            else phrase(language, "proof_no_sources")
        )
    blocks: list[Block] = []
    shown = sorted(wanted[:MOST_QUOTES], key=lambda pair: pair[1].source)
    for (owner, url), rows in groupby(shown, key=lambda pair: (pair[0], pair[1].url)):
        if kept := await sources.get(db, owner, url):
            page = stored.page_of(kept)
            blocks += [block for _, row in rows for block in _evidence(page, row, language)]
    blocks += own_sums
    if len(wanted) > MOST_QUOTES and number is None:
        blocks.append(paragraph(phrase(language, "proof_rest")))
    return Document.of(*blocks)


async def _own_sums(db: Database, run_id: str) -> list[Block]:
    """Return the sums that rest on the user's figures alone, and so cite no source."""
    row = await runs.get(db, run_id)
    claims = stored.report(db, row.report).claims if row and row.report else []
    return [paragraph(f"{c.text} ({c.formula})") for c in claims if c.formula and not c.evidence]


def _evidence(page: Page, row: runs.FindingRow, language: str) -> Iterator[Block]:
    quote = Quote(page=page, start=row.quote_start, end=row.quote_end)
    place, words = place_of(quote), " ".join(quote.text.split())
    yield paragraph(f"[{row.source}]", "" if row.claim == words else f" {row.claim}")
    passage = [
        line(_around(quote.before)),
        line(Span(text=words, bold=True)),
        line(_around(quote.after)),
    ]
    yield Quotation(spans=joined(passage, " "))
    read = phrase(language, "read_on", date=f"{page.read_at:%Y-%m-%d %H:%M} UTC")
    where = [line(link(shorten(page.title, 80), place.url)), line(place.label), line(read)]
    yield paragraph(joined(where, ", "))


def _around(text: str) -> str:
    return " ".join(" ".join(each.lstrip("#- ") for each in text.split("\n")).split())
