"""Checking a writer's lines: code first, then one batched verifier, then one repair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from pydantic import BaseModel

from twosource.agent.evidence import checks, sums
from twosource.agent.evidence.facts import Assessment
from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.labels import cited_values
from twosource.agent.evidence.pages import alike, mentions
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Supported
from twosource.agent.evidence.terms import Term, terms_of
from twosource.agent.research.draft import TOPIC, Line, Sentence, clean, cleaned, gap_lines
from twosource.agent.research.verify import verify
from twosource.agent.research.write import write
from twosource.agent.runtime.parallel import busy, spawn
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, excuse
from twosource.agent.text import addresses, words

SOURCES_A_VALUE = 3  # put before the verifier
MOST_ECHOES = 3  # for one statement
ECHO_OVERLAP = 0.25  # the share of a statement's words in a sentence that may bear it out
CLAUSE_CHARS = 45  # on either side of a value
CLAUSE_OVERLAP = 0.2


class Mended(BaseModel, frozen=True):
    n: int
    text: str
    cites: list[int] = []


class Repairs(BaseModel, frozen=True):
    lines: list[Mended]


REPAIRER = Role("repair", "strong", Repairs, max_output_tokens=400)


@dataclass
class Review:
    """A further judge's objections. It can only object."""

    faults: dict[Supported, str] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    conflicts: list[tuple[Finding, Finding]] = field(default_factory=list)


Reviewer = Callable[[Sequence[Supported]], Review]


@dataclass
class Checked:
    passed: dict[Line, Supported] = field(default_factory=dict)  # by the line as first written
    demanded: list[Line] = field(default_factory=list)  # the gaps that a reviewer added
    contradicting: set[Quote] = field(default_factory=set)
    conflicts: list[tuple[Finding, Finding]] = field(default_factory=list)
    closing: dict[Line, list[Supported]] = field(default_factory=dict)  # what gives a gap's thing

    def drop_closed_gaps(self) -> None:
        """Take out each gap whose thing is given by statements that have all passed."""
        standing = {(said.context, said.text) for said in self.passed.values() if said.quotes}
        for gap, giving in self.closing.items():
            if giving and all((said.context, said.text) in standing for said in giving):
                self.passed.pop(gap, None)
                self.demanded = [each for each in self.demanded if each != gap]


def check(
    run: Run,
    assessment: Assessment,
    lines: Sequence[Line],
    reviewer: Reviewer | None = None,
    may_repair: bool = True,
) -> Checked:
    """Return the lines that pass, at once or after repair, and any gap that a reviewer adds."""
    run.log.progress("checking")
    checked = Checked()
    order = list(dict.fromkeys(lines))
    faults, review = _examine(run, assessment, {line: line for line in order}, checked, reviewer)
    faults = {line: fault for line, fault in faults.items() if may_repair and line.context != TOPIC}
    checked.demanded = _new_gaps(review, order)
    again = _repaired(run, assessment, order, faults) | {gap: gap for gap in checked.demanded}
    if again or review.faults:
        order += again
        reviewer = reviewer if review.faults else None
        _, review = _examine(run, assessment, again, checked, reviewer, order)
        if late := _new_gaps(review, order):
            checked.demanded += late
            _examine(run, assessment, {gap: gap for gap in late}, checked, None, [*order, *late])
    checked.drop_closed_gaps()
    return checked


def source_text(run: Run, assessment: Assessment) -> str:
    """Return all that a writer may copy from."""
    return "\n".join([run.given, *(each.quote.text for each in assessment.findings.values())])


def _new_gaps(review: Review, known: Sequence[Line]) -> list[Line]:
    return [gap for gap in gap_lines(list(map(clean, review.gaps))) if gap not in known]


def prepare(run: Run, assessment: Assessment, line: Line) -> Supported | str:
    """Return a line with its sums done and all quotes that may bear it, or code's veto."""
    cited = tuple(_findings(assessment, line.cites))
    quotes = [finding.quote for finding in cited]
    for value in dict.fromkeys(assessment.value_of[finding] for finding in cited):
        own = (finding.quote for finding in (*cited, *value.findings) if finding in value.findings)
        quotes += assessment.independent(own)[:SOURCES_A_VALUE]
    quotes = list(dict.fromkeys(quotes))
    try:
        worked = sums.work_out(line.text, quotes, run.given)
    except ValueError as error:
        return f"its sum cannot be done: {error}"
    given = "\n".join([run.given, *_known_hosts(assessment, f"{line.context} {line.text}")])
    around = [finding.quote for finding in _findings(assessment, line.context_cites)]
    origins = quotes or ([] if line.context else around)  # a heading draws on its section
    if fault := checks.veto(worked.rest, origins, given) or checks.veto(
        line.context, around, given
    ):
        return fault
    said = Supported(worked.text, cited, tuple(quotes), worked.sums, line.context)
    return Supported(
        said.text, cited, (*quotes, *_echoes(run, assessment, said)), said.sums, said.context
    )


def _examine(
    run: Run,
    assessment: Assessment,
    lines: dict[Line, Line],
    checked: Checked,
    reviewer: Reviewer | None,
    order: Sequence[Line] = (),
) -> tuple[dict[Line, str], Review]:
    """Check each line in its latest wording. Returns the faults, and adds the rest to `checked`."""
    with busy:
        outcomes = {first: prepare(run, assessment, line) for first, line in lines.items()}
    faults = {line: fault for line, fault in outcomes.items() if isinstance(fault, str)}
    ready = {line: said for line, said in outcomes.items() if isinstance(said, Supported)}
    standing = checked.passed | ready
    whole = {line: standing[line] for line in order or lines if line in standing}
    reviewing = spawn(reviewer, list(whole.values())) if reviewer and whole else None
    is_lead = next(iter(whole), None) in ready and assessment.asked
    direct = [f.quote for f in assessment.evidence.findings if f.direct] if is_lead else []
    verified = verify(run, list(ready.values()), direct, answer=list(whole.values()))
    review = reviewing.result() if reviewing else Review()
    checked.contradicting |= verified.contradicting
    checked.conflicts += review.conflicts
    for line, said in whole.items():
        if fault := verified.faults.get(said) or review.faults.get(said):
            faults[line] = fault
            checked.passed.pop(line, None)
        elif said in verified.passed:
            checked.passed[line] = verified.passed[said]
            checked.closing[line] = verified.closing.get(said, [])
            run.log.accept()
    for line, fault in faults.items():
        run.log.reject(whole[line].text if line in whole else lines[line].text, fault)
    return faults, review


def _repaired(
    run: Run, assessment: Assessment, lines: list[Line], faults: dict[Line, str]
) -> dict[Line, Line]:
    if not faults:
        return {}
    repairer = REPAIRER.with_room(120 * len(faults))
    cited = [number for line in faults for number in line.cites]
    reply = write(run, repairer, assessment, cited, lines=lines, faults=faults)
    if isinstance(reply, Failure):
        excuse(run, reply)
        return {}
    numbered = {number: line for number, line in enumerate(lines, 1) if line in faults}
    mended = {}
    for each in cleaned(reply, source_text(run, assessment)).lines:
        new = Line.of(Sentence(text=each.text, cites=each.cites))
        if (old := numbered.get(each.n)) and new.text:
            mended[old] = old._replace(text=new.text, cites=new.cites)
    return {line: mended[line] for line in lines if line in mended}


def _known_hosts(assessment: Assessment, text: str) -> list[str]:
    """Return the bare hosts in a text that a page read has too: companies are named monday.com."""
    hosts = (
        address for address in addresses.find(text) if address.lower() == addresses.domain(address)
    )
    pages = {*assessment.evidence.pages, *(each.page for each in assessment.findings.values())}
    return [
        host
        for host in hosts
        if any(addresses.is_among(host, f"{p.url} {p.title} {p.text}") for p in pages)
    ]


def _findings(assessment: Assessment, numbers: Iterable[int]) -> list[Finding]:
    return [assessment.findings[number] for number in numbers if number in assessment.findings]


def _echoes(run: Run, assessment: Assessment, said: Supported) -> list[Quote]:
    """Look through the pages read for a second source of each value that has only one."""
    evidence, found = assessment.evidence, list(said.quotes)
    likely: list[Quote] | None = None
    for term in terms_of(said, cited_values(assessment, said), run.given):
        if len(sources := assessment.independent(term.vouchers(found))) != 1:
            continue
        if likely is None:
            wordings = [f"{said.context} {said.text}", *(each.claim for each in said.cited)]
            pages = [page for page in evidence.pages if page.url != sources[0].page.url]
            wanted = words.vocabulary(wordings[0])
            noted = (
                f.quote for f in assessment.findings.values() if words.vocabulary(f.claim) & wanted
            )
            likely = [*noted, *alike(wordings, pages, ECHO_OVERLAP)]
            likely = [q for q in likely if not any(map(q.overlaps, (*evidence.retracted, *found)))]
        candidates = chain(likely, _with_its_words(term, said, evidence, found))
        second = (
            q
            for q in candidates
            if term.vouchers([q]) and assessment.independent([*sources, q])[1:]
        )
        found += [quote for quote in [next(second, None)] if quote]
    return found[len(said.quotes) :][:MOST_ECHOES]


def _with_its_words(
    term: Term, said: Supported, evidence: Evidence, known: Sequence[Quote]
) -> Iterator[Quote]:
    """Yield sentences with a value's very words, and like the clause in which it stands.

    A long statement has too many other words for such a sentence to be like the whole of it.
    """
    start, end = term.place
    clause = f"{said.context} {said.text[max(start - CLAUSE_CHARS, 0) : end + CLAUSE_CHARS]}"
    text = term.text if term.operand is None else f"{term.operand:,f}"
    for quote in mentions(text, clause, evidence.pages, CLAUSE_OVERLAP):
        if not any(map(quote.overlaps, (*evidence.retracted, *known))):
            yield quote
