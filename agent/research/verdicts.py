"""Verdicts on the claims of a text: what the sources say instead, and the text corrected."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks, wording
from twosource.agent.evidence.facts import Assessment
from twosource.agent.evidence.findings import Evidence
from twosource.agent.evidence.independence import independent
from twosource.agent.evidence.pages import alike
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Statement, Supported
from twosource.agent.evidence.terms import names_in, terms_of
from twosource.agent.report.verdicts import Kind, Ruling
from twosource.agent.research.assess import ungrouped
from twosource.agent.research.draft import clean
from twosource.agent.research.verify import verify
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import figures, languages, names, spans, words
from twosource.agent.text.spans import Span

SHOWN = 2  # quotes on each side
RELATED = 0.4  # the share of a claim's words in a sentence that is about it
LONGEST_CORRECTED = 6000  # a longer text is not sent back
EDIT = "judge only the change from: {old}"


class ClaimVerdict(BaseModel, frozen=True):
    claim: int
    verdict: Literal["correct", "wrong", "outdated", "contested", "unverifiable"]
    supporting: list[int] = []
    against: list[int] = []
    correction: str = ""


class Edit(BaseModel, frozen=True):
    old: str
    new: str
    cites: list[int] = []


class Rulings(BaseModel, frozen=True):
    verdicts: list[ClaimVerdict]
    edits: list[Edit] = []


JUDGE = Role("judge", "strong", Rulings, max_output_tokens=1800)


class _Case(NamedTuple):
    """A verdict before the verifier has seen it."""

    claim: str
    kind: Kind
    support: Supported | None
    against: list[Quote]
    correction: Supported | None


def rule(run: Run, text: str, claims: dict[str, Evidence]) -> tuple[list[Ruling], str]:
    """Return a ruling on each claim, and the corrected text if there is one."""
    findings = list(dict.fromkeys(each for found in claims.values() for each in found.findings))
    assessment = ungrouped(Evidence(findings=findings))
    reply: Rulings | Failure | None = None
    if findings:
        reply = attempt(
            run,
            JUDGE.ask,
            run,
            text=text if len(text) <= LONGEST_CORRECTED else "",
            claims=[(claim, found.findings) for claim, found in claims.items()],
            numbers=assessment.numbers,
            language=languages.name(run.log.language),
        )
    if isinstance(reply, Failure):
        announce(run, reply)
    if not isinstance(reply, Rulings):
        has_no_judge = not run.config.has_model or run.log.status != "complete" or run.log.excuses
        return [
            _by_wording(claim, found if has_no_judge else Evidence())
            for claim, found in claims.items()
        ], ""
    said = {verdict.claim: verdict for verdict in reply.verdicts}
    cases = [_case(run, assessment, claim, said.get(n), text) for n, claim in enumerate(claims, 1)]
    edits = {
        edit.old: new
        for edit in reply.edits
        if edit.old
        and text.count(edit.old) == 1
        and (new := _vetted(run, edit.new, _quotes(assessment, edit.cites), edit.old))
    }
    edits = {old: replace(new, context=EDIT.format(old=old)) for old, new in edits.items()}
    lines = [each for case in cases for each in (case.support, case.correction) if each]
    verified = verify(run, [*lines, *edits.values()])
    for each, fault in verified.faults.items():
        run.log.reject(each.text, fault)
    rulings = [_ruling(case, verified.passed) for case in cases]
    is_whole = len(edits) == len(reply.edits) and all(
        new in verified.passed for new in edits.values()
    )
    wrong = [each for each in rulings if each.kind in ("wrong", "outdated")]
    changes = {old: new.text for old, new in edits.items()}
    if not (wrong and is_whole and all(_is_mended(each, text, changes) for each in wrong)):
        return rulings, ""
    return rulings, _edited(text, changes)


def _place(part: str, text: str) -> Span:
    return Span(start := text.index(part), start + len(part))


def _is_mended(ruling: Ruling, text: str, changes: dict[str, str]) -> bool:
    """Tell whether an edit changes the claim's sentence, and takes out a figure that is wrong."""
    claim, wanted = ruling.statement, words.vocabulary(ruling.statement.text)
    home = max(
        spans.sentences(text), key=lambda each: words.share(wanted, words.vocabulary(each.of(text)))
    )
    edits = [
        (old, new)
        for old, new in changes.items()
        if old != new and (place := _place(old, text)).start < home.end and home.start < place.end
    ]
    unquoted = checks.unquoted(claim.text, claim.quotes, "")
    if ruling.kind == "wrong" and unquoted and figures.missing(claim.correction or "", claim.text):
        return any(
            figure not in figures.missing(claim.text, old)
            and figure in figures.missing(claim.text, new)
            for figure in unquoted
            for old, new in edits
        )
    return bool(edits)


def _edited(text: str, changes: dict[str, str]) -> str:
    """Make each change at its place in the original. Returns nothing if two overlap.

    Only the paragraphs or messages that change come back.
    """
    places = sorted((_place(old, text), new) for old, new in changes.items())
    if any(a.end > b.start for (a, _), (b, _) in pairwise(places)):
        return ""
    mended = text
    for place, new in reversed(places):
        mended = mended[: place.start] + new + mended[place.end :]
    unchanged = set(text.splitlines())
    return "\n".join(each for each in mended.splitlines() if each not in unchanged)


def _case(
    run: Run, assessment: Assessment, claim: str, said: ClaimVerdict | None, text: str
) -> _Case:
    if said is None or said.verdict == "unverifiable":
        return _Case(claim, "unverifiable", None, [], None)
    supporting, against = (_quotes(assessment, side) for side in (said.supporting, said.against))
    # The claim's own figures prove nothing: each must stand in a quote.
    is_claimed = said.verdict in ("correct", "contested")
    support = _vetted(run, claim, supporting, str(run.today)) if is_claimed else None
    if said.verdict == "correct":
        return _Case(claim, "correct", support, [], None)
    correction = _vetted(run, said.correction, [*against, *supporting], f"{claim}\n{run.today}")
    if against and (correction is None or _only_repeats(correction, claim)):
        correction = Supported(" ".join(against[0].text.split()), quotes=tuple(against[:1]))
    return _Case(claim, said.verdict, support, against, correction)


def _only_repeats(correction: Supported, claim: str) -> bool:
    """Tell whether a correction has a figure of the user's, and none of the sources' beside it."""
    is_unquoted = checks.unquoted(correction.text, correction.quotes, "")
    return bool(is_unquoted) and not figures.missing(correction.text, claim)


def _vetted(run: Run, text: str, quotes: list[Quote], given: str) -> Supported | None:
    text = clean(text, "\n".join([run.given, given, *(quote.text for quote in quotes)]))
    if not text or not quotes:
        return None
    if fault := checks.veto(text, quotes, given):
        run.log.reject(text, fault)
        return None
    return Supported(text, quotes=tuple(dict.fromkeys(quotes)))


def _ruling(case: _Case, passed: dict[Supported, Supported]) -> Ruling:
    support, correction = (
        passed.get(each) if each else None for each in (case.support, case.correction)
    )
    fullest = sorted(
        support.quotes if support else (), key=lambda q: len(figures.missing(case.claim, q.framed))
    )
    supporting = independent(fullest)[:SHOWN]
    if case.kind == "correct" and support and supporting:
        return _verified(case.claim, supporting, _has_two_sources(support))
    if case.against and correction and correction.quotes:
        deciding = [quote for quote in case.against if quote in correction.quotes] or case.against
        quotes = (*independent(deciding)[:SHOWN], *correction.quotes[:1], *supporting[:1])
        return _disputed(case.claim, case.kind, list(dict.fromkeys(quotes)), correction.text)
    return Ruling("unverifiable", Statement(case.claim, verdict="unverifiable"))


def _has_two_sources(said: Supported) -> bool:
    """Tell whether two sources vouch for each figure, and for each name that any of them has."""
    vouchers = [term.vouchers(said.quotes) for term in terms_of(said, [], "") if term.figure]
    for term in names_in(said, ""):
        name = words.WORD.findall(term.text)
        if having := [quote for quote in said.quotes if names.is_in(name, quote.framed)]:
            vouchers.append(having)
    return all(independent(quotes)[1:] for quotes in vouchers)


def _by_wording(claim: str, evidence: Evidence) -> Ruling:
    """Without a model only plain agreement, and plainly another figure or a "not", count."""
    quotes = [
        quote
        for quote in alike([claim], evidence.pages, RELATED)
        if not quote.text.endswith("?")
        and not spans.is_heading(quote.page.text, Span(quote.start, quote.end))
    ]
    against = independent(q for q in quotes if wording.plainly_contradicts(q, claim))[:SHOWN]
    supporting = independent(q for q in quotes if wording.plainly_says(q, claim))[:SHOWN]
    if against:
        kind: Kind = "contested" if supporting else "wrong"
        return _disputed(claim, kind, [*against, *supporting], " ".join(against[0].text.split()))
    if supporting:
        return _verified(claim, supporting, True)
    return Ruling("unverifiable", Statement(claim, verdict="unverifiable"))


def _verified(claim: str, quotes: Sequence[Quote], is_sure: bool) -> Ruling:
    statement = Statement(claim, tuple(quotes), verdict="verified")
    return Ruling(
        "correct", statement.replace(label="confirmed") if is_sure and quotes[1:] else statement
    )


def _disputed(claim: str, kind: Kind, quotes: list[Quote], correction: str) -> Ruling:
    return Ruling(
        kind, Statement(claim, tuple(quotes), "disputed", verdict="disputed", correction=correction)
    )


def _quotes(assessment: Assessment, numbers: list[int]) -> list[Quote]:
    return [assessment.findings[n].quote for n in numbers if n in assessment.findings]
