"""Numbering the cited pages."""

from collections.abc import Iterable

from twosource.agent.evidence.findings import Dispute, Finding
from twosource.agent.schema import Claim, Conflict, Evidence, Source
from twosource.integrations.domains import host_of
from twosource.integrations.pages import Page
from twosource.storage.runs import FindingRow


class Citations:
    """Pages get their numbers in the order in which claims first cite them."""

    def __init__(self, claims: Iterable[Finding]) -> None:
        self._claims = list(claims)
        self._pages = {q.page.url: q.page for claim in self._claims for q in claim.quotes}
        self._numbers = {url: number for number, url in enumerate(self._pages, 1)}

    def number(self, page: Page) -> int:
        return self._numbers[page.url]

    def sources(self) -> list[Source]:
        return [
            Source(
                number=self.number(page),
                url=page.url,
                title=page.title or host_of(page.url),
                published=page.published,
                read_at=page.read_at,
                snapshot=page.snapshot,
            )
            for page in self._pages.values()
        ]

    def claims(self) -> list[Claim]:
        return [
            Claim(
                text=claim.text,
                label=claim.label,
                verdict=claim.verdict,
                evidence=[Evidence(source=self.number(q.page), quote=q.text) for q in claim.quotes],
            )
            for claim in self._claims
        ]

    def conflict(self, dispute: Dispute) -> Conflict:
        return Conflict(topic=dispute.topic, claims=list(map(self._claims.index, dispute.sides)))

    def rows(self) -> list[FindingRow]:
        return [
            FindingRow(i, claim.text, claim.label, self.number(q.page), q.page.url, q.start, q.end)
            for i, claim in enumerate(self._claims)
            for q in claim.quotes
        ]
