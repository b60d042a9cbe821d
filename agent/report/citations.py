"""Numbering the cited pages."""

from collections.abc import Iterable, Mapping

from twosource.agent.evidence.findings import Dispute, Finding
from twosource.agent.schema import Claim, Conflict, Evidence, Source
from twosource.integrations.domains import host_of
from twosource.integrations.pages import Page
from twosource.storage.runs import FindingRow


class Citations:
    """Pages get their numbers in the order in which claims first cite them.

    A follow-up keeps the numbers that are `given` already.
    """

    def __init__(self, claims: Iterable[Finding], given: Mapping[str, int]) -> None:
        self._claims = list(claims)
        self._pages = {q.page.url: q.page for claim in self._claims for q in claim.quotes}
        self._numbers = dict(given)
        for url in self._pages:
            self._numbers.setdefault(url, max(self._numbers.values(), default=0) + 1)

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
            for page in sorted(self._pages.values(), key=self.number)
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
