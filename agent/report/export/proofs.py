"""The quotes and sums behind each citation mark of a document."""

from dataclasses import dataclass

from twosource.agent.evidence.independence import site_of
from twosource.agent.report.document import Document, Span, lines_of, link, shorten
from twosource.agent.report.layout import LONGEST_TITLE
from twosource.agent.schema import Report, Source
from twosource.agent.text import languages


@dataclass(frozen=True)
class Quote:
    text: str
    mark: str
    title: str
    url: str
    details: str  # the site, and the page's date or else the day it was read


@dataclass(frozen=True)
class Proof:
    claim: str  # empty for a mark that has no claim, and shows all that its source was quoted for
    formula: str
    quotes: list[Quote]
    is_confirmed: bool = False


def key(mark: Span) -> str:
    return f"source-{mark.source}" if mark.claim is None else f"claim-{mark.claim}"


def proofs(report: Report, document: Document) -> dict[str, Proof]:
    """Return a proof for the key of each mark, in reading order, then the uncited sums."""
    marks: dict[str, dict[int, Span]] = {}
    for span in (
        s for block in document.blocks for line in lines_of(block) for s in line if s.source
    ):
        marks.setdefault(key(span), {})[span.source] = span
    cited = {name: _proof(report, document.language, found) for name, found in marks.items()}
    return cited | {
        f"claim-{position}": Proof(claim.text, claim.formula, [])
        for position, claim in enumerate(report.claims)
        if claim.formula and not claim.evidence
    }


def _proof(report: Report, language: str, marks: dict[int, Span]) -> Proof:
    position = next(iter(marks.values())).claim
    claims = report.claims if position is None else [report.claims[position]]
    sources = {source.number: source for source in report.sources}
    evidence = dict.fromkeys(each for claim in claims for each in claim.evidence)
    quotes = []
    for each in sorted(evidence, key=lambda each: each.source):
        if position is not None or each.source in marks:
            source = sources[each.source]
            mark = link(f"[{each.source}]", source.url)
            if position is not None:  # an old report's marks lead to different places on one page
                mark = marks.get(each.source, mark)
            title = shorten(source.title, LONGEST_TITLE)
            quotes.append(Quote(each.quote, mark.text, title, mark.url, _details(source, language)))
    if position is None:
        return Proof("", "", quotes)
    return Proof(claims[0].text, claims[0].formula or "", quotes, claims[0].label == "confirmed")


def _details(source: Source, language: str) -> str:
    site = site_of(source.url) if link("", source.url).url else ""
    when = source.updated or source.published
    read = languages.phrase(language, "read_on", date=source.read_at.date())
    day = f"Wayback Machine {source.snapshot}" if source.snapshot else str(when or read)
    return ", ".join(filter(None, [site if site != source.title else "", day]))
