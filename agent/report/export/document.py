"""What a file shows: the report's blocks, with each citation tied to the quotes behind it."""

from collections.abc import Iterator
from dataclasses import dataclass

from twosource.agent.report.export import tree
from twosource.agent.report.export.tree import Node
from twosource.agent.schema import Claim, Evidence, Report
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
    claim: str  # empty when a mark fits no claim, and shows all that its source was quoted for
    quotes: list[Quote]


@dataclass(frozen=True)
class Document:
    title: str
    language: str
    run_id: str
    blocks: list[Node]
    proofs: list[Proof]


def build(report: Report) -> Document:
    blocks = tree.parse(report)
    language = languages.guess(" ".join([report.question, *(c.text for c in report.claims)]))
    prover = _Prover(report, language)
    for node in (node for block in blocks for node in block.walk()):
        if node.kind in ("p", "h2", "th", "td"):
            for words, marks in _cited(node):
                prover.tie(words, marks)
    title = " ".join(report.question.split())
    return Document(title, language, report.run_id, blocks, prover.proofs)


def _cited(block: Node) -> Iterator[tuple[str, list[Node]]]:
    """Each run of marks, with the words since the run before."""
    words = ""
    marks: list[Node] = []
    for node in block.walk():
        if node.kind == "cite":
            marks.append(node)
        elif marks and node.text.strip():
            yield words, marks
            words, marks = node.text, []
        else:
            words += node.text
    if marks:
        yield words, marks


class _Prover:
    def __init__(self, report: Report, language: str) -> None:
        self.proofs: list[Proof] = []
        self._claims = report.claims
        self._sources = {source.number: source for source in report.sources}
        self._language = language
        self._numbers: dict[int, int] = {}  # a claim's position, to its proof's number

    def tie(self, words: str, marks: list[Node]) -> None:
        cited = {mark.number for mark in marks}
        position = self._position(_bare(words), cited)
        if position is None:
            quoted = (e for claim in self._claims for e in claim.evidence if e.source in cited)
            number = self._add("", list(quoted), marks)
        elif not (number := self._numbers.get(position, 0)):
            claim = self._claims[position]
            number = self._numbers[position] = self._add(claim.text, claim.evidence, marks)
        for mark in marks:
            mark.proof = number

    def _position(self, words: str, cited: set[int]) -> int | None:
        """The claim that fits best. Equals, such as two cells that say "Yes", go in order."""
        fits = [
            (fit, position not in self._numbers, -position)
            for position, claim in enumerate(self._claims)
            if cited <= {evidence.source for evidence in claim.evidence}
            and (fit := _fit(words, claim))
        ]
        return -max(fits)[2] if fits else None

    def _add(self, claim: str, evidence: list[Evidence], marks: list[Node]) -> int:
        by_source = {mark.number: mark for mark in marks}
        quotes = []
        for each in dict.fromkeys(evidence):
            source = self._sources[each.source]
            mark = by_source.get(each.source) or Node("cite", f"[{each.source}]")
            read = languages.phrase(self._language, "read_on", date=source.read_at.date())
            url = mark.url or tree.web_url(source.url)
            quotes.append(Quote(each.quote, mark.text, source.title, url, read))
        self.proofs.append(Proof(claim, quotes))
        return len(self.proofs)


def _fit(words: str, claim: Claim) -> int:
    """A sentence ends with its claim, a fact-check shows the quote, and a cell may show a part."""
    shown = [claim.text, *(evidence.quote for evidence in claim.evidence if claim.verdict)]
    whole = [len(text) for text in map(_bare, shown) if text and words.endswith(text)]
    return max(whole) + 1 if whole else int(bool(words) and words in _bare(claim.text))


def _bare(text: str) -> str:
    return " ".join(text.split()).strip("“”. ")
