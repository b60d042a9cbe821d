"""A company's stored facts as statements that a report can cite."""

from collections.abc import Iterable, Mapping

from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Statement
from twosource.agent.leads.records import GAP, Company, Fact
from twosource.integrations.pages import Page

Statements = dict[Fact, Statement]


def statements(companies: Iterable[Company], pages: Mapping[str, Page]) -> Statements:
    """Return the statement of each fact whose quote is on a page that this run holds."""
    return {
        fact: Statement(text=fact.text, quotes=quotes, context=company.identity.name)
        for company in companies
        for fact in company.facts
        if fact.url in pages and (quotes := _quotes(fact, pages[fact.url]))
    }


def _quotes(fact: Fact, page: Page) -> tuple[Quote, ...]:
    parts = [fact.quote] if fact.quote in page.text else fact.quote.split(GAP)
    starts = [page.text.find(part) for part in parts]
    if -1 in starts:
        return ()
    pairs = zip(starts, parts, strict=True)
    return tuple(Quote(page=page, start=start, end=start + len(part)) for start, part in pairs)
