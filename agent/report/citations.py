"""Numbering the cited pages."""

from collections.abc import Iterable, Mapping

from twosource.agent.evidence.statements import CONFLICTS, Statement, Trust
from twosource.agent.report.document import Line, Span, link
from twosource.agent.report.places import place_of
from twosource.agent.schema import Claim, Conflict, Evidence, Source
from twosource.integrations.domains import host_of
from twosource.integrations.pages import Page
from twosource.storage.runs import FindingRow


class Citations:
    """Pages get their numbers in the order in which claims first cite them.

    A follow-up keeps the numbers that are `given` already.
    """

    def __init__(self, claims: Iterable[Statement], given: Mapping[str, int]) -> None:
        self._claims = list(claims)
        self._pages = {q.page.url: q.page for claim in self._claims for q in claim.quotes}
        self._numbers = dict(given)
        for url in self._pages:
            self._numbers.setdefault(url, max(self._numbers.values(), default=0) + 1)

    def number(self, page: Page) -> int:
        return self._numbers[page.url]

    def marks(self, statement: Statement) -> Line:
        """Return a mark for each page that a statement cites, linked to the quote's place."""
        first = {self.number(quote.page): quote for quote in reversed(statement.quotes)}
        return tuple(
            Span(
                text=f"[{number}, {place.label}]" if place.label else f"[{number}]",
                url=link("", place.url).url,
                source=number,
                claim=self._claims.index(statement) if statement in self._claims else None,
            )
            for number, place in sorted((n, place_of(quote)) for n, quote in first.items())
        )

    def sources(self) -> list[Source]:
        return [
            Source(
                number=self.number(page),
                url=page.url,
                title=page.title or host_of(page.url),
                published=page.published,
                updated=page.updated,
                read_at=page.read_at,
                snapshot=page.snapshot,
            )
            for page in sorted(self._pages.values(), key=self.number)
        ]

    def claims(self) -> list[Claim]:
        return [
            Claim(
                text=_whole(claim),
                label=claim.label,
                evidence=[Evidence(source=self.number(q.page), quote=q.text) for q in claim.quotes],
                verdict=claim.verdict,
                correction=claim.correction,
                formula=claim.formula or None,
            )
            for claim in self._claims
        ]

    def conflicts(self, trust: Iterable[Trust], question: str) -> list[Conflict]:
        found = []
        for each in trust:
            if rivals := [rival.statement for rival in each.rivals if rival.relation in CONFLICTS]:
                sides = map(self._claims.index, dict.fromkeys([each.statement, *rivals]))
                found.append(Conflict(topic=each.topic or question, claims=list(sides)))
        return found

    def rows(self) -> list[FindingRow]:
        return [
            FindingRow(
                position,
                f"{_whole(claim)} ({claim.formula})" if claim.formula else _whole(claim),
                claim.label,
                self.number(quote.page),
                quote.page.url,
                quote.start,
                quote.end,
            )
            for position, claim in enumerate(self._claims)
            for quote in claim.quotes
        ]


def _whole(claim: Statement) -> str:
    return f"{claim.context}: {claim.text}" if claim.context else claim.text
