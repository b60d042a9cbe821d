"""The quotes behind each citation mark of a document."""

from dataclasses import dataclass

from twosource.agent.report.document import Document, Span, lines_of, link
from twosource.agent.schema import Report
from twosource.agent.text import languages


@dataclass(frozen=True)
class Quote:
    text: str
    mark: str
    title: str
    url: str
    read: str


@dataclass(frozen=True)
class Proof:
    claim: str  # empty for a mark that has no claim, and shows all that its source was quoted for
    formula: str
    quotes: list[Quote]


def key(mark: Span) -> str:
    return f"source-{mark.source}" if mark.claim is None else f"claim-{mark.claim}"


def proofs(report: Report, document: Document) -> dict[str, Proof]:
    """Return a proof for the key of each mark, in reading order."""
    marks: dict[str, dict[int, Span]] = {}
    for span in (
        s for block in document.blocks for line in lines_of(block) for s in line if s.source
    ):
        marks.setdefault(key(span), {})[span.source] = span
    return {name: _proof(report, document.language, found) for name, found in marks.items()}


def _proof(report: Report, language: str, marks: dict[int, Span]) -> Proof:
    position = next(iter(marks.values())).claim
    claims = report.claims if position is None else [report.claims[position]]
    sources = {source.number: source for source in report.sources}
    quotes = []
    for each in dict.fromkeys(e for claim in claims for e in claim.evidence):
        if position is not None or each.source in marks:
            source = sources[each.source]
            mark = marks.get(each.source) or link(f"[{each.source}]", source.url)
            read = languages.phrase(language, "read_on", date=source.read_at.date())
            quotes.append(Quote(each.quote, mark.text, source.title, mark.url, read))
    if position is None:
        return Proof("", "", quotes)
    return Proof(claims[0].text, claims[0].formula or "", quotes)
