"""How a watch's changes are shown: each with its quote before and after, and its standing."""

from collections.abc import Iterator, Sequence

from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Statement
from twosource.agent.report.answer import Cite, Layout
from twosource.agent.report.document import (
    Block,
    Line,
    Paragraph,
    Quotation,
    Span,
    joined,
    line,
    link,
    paragraph,
    shorten,
)
from twosource.agent.report.places import place_of
from twosource.agent.report.trust import SIGNS, STANDINGS
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Change, Sighting
from twosource.agent.watches.reporting import MOST_ITEMS, QUOTE_CHARS, Item


def heading(text: str) -> Layout:
    return Layout(lambda _: [paragraph(Span(text=text, bold=True))])


def remarks(texts: Sequence[str]) -> Layout:
    return Layout(lambda _: [Paragraph(spans=line(text), role="caveat") for text in texts])


def of_items(run: Run, items: Sequence[Item]) -> Layout:
    shown, more = items[:MOST_ITEMS], len(items) - MOST_ITEMS

    def blocks(cite: Cite) -> list[Block]:
        rest = [paragraph(run.phrase("watch_more_changes", count=more))] if more > 0 else []
        return [*(block for item in shown for block in _blocks(run, item, cite)), *rest]

    return Layout(blocks, tuple(item.statement for item in shown if item.statement.quotes))


def change(item: Item) -> Change:
    after = item.after and sighting(item.after)
    return Change(
        text=item.statement.text, before=item.before and item.before.sighting, after=after
    )


def sighting(quote: Quote) -> Sighting:
    return Sighting(quote=quote.text, url=quote.page.url, read_at=quote.page.read_at)


def _blocks(run: Run, item: Item, cite: Cite) -> Iterator[Block]:
    said, before, after = item.statement, item.before, item.after
    if item.is_worded:
        yield paragraph(said.text, " ", cite(Statement("", item.current)))
    elif after and after.heading and after.heading not in after.text:
        yield paragraph(Span(text=after.heading, italic=True))
    if after and after.table_header and after.table_header not in after.text:
        yield paragraph(Span(text=shorten(after.table_header, QUOTE_CHARS), italic=True))
    if before:
        label = run.phrase("watch_before" if after else "watch_gone", date=before.read_at.date())
        yield Quotation(spans=line(label, " ", _quoted(before.quote)))
    if after:
        label = run.phrase("watch_now" if before else "watch_new")
        yield Quotation(spans=line(label, " ", _on_its_site(after)))
    if item.is_worded:
        standing = run.phrase(STANDINGS[said.label])
        rivals = [line(run.phrase("other_page"), " ", _on_its_site(each)) for each in item.rivals]
        standing = (
            f"{item.value}: {standing}" if item.value else standing[:1].upper() + standing[1:]
        )
        opening = line(SIGNS[said.label], " ", standing)
        yield Paragraph(spans=joined([opening, *rivals], " "), role="trust")


def _quoted(text: str) -> str:
    return f"“{shorten(' '.join(text.split()), QUOTE_CHARS)}”"


def _on_its_site(quote: Quote) -> Line:
    return line(_quoted(quote.text), " ", link(site_of(quote.page.url), place_of(quote).url))
