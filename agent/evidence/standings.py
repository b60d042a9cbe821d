"""How the value asked, and each disputed one, stands: its wording, its sources and its rivals."""

import textwrap
from collections.abc import Iterator

from twosource.agent.evidence import rivals
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.labels import RANGE_GAP, Labels, Use
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.rivals import Side
from twosource.agent.evidence.statements import CONFLICTS, Rival, Statement, Supported, Trust
from twosource.agent.evidence.terms import gist, is_amount
from twosource.agent.schema import Label
from twosource.agent.text import figures

QUOTE_CHARS = 220


def standings(labels: Labels) -> list[Trust]:
    """Return the standing of the value that was asked for, then of each that has a rival."""
    uses = sorted(labels.uses.values(), key=lambda use: not use.fact.asked)
    return [
        _trust(labels, use)
        for use in uses
        if use.fact.asked or any(side.relation in ("differs", "newer") for side in use.sides)
    ]


def _trust(labels: Labels, use: Use) -> Trust:
    statement = labels.statements[use.said]
    found = [_rival(labels, side, use) for side in use.sides]
    sources = {_finding_at(use, quote) for quote in statement.quotes} - {None}
    return Trust(
        statement=statement,
        value=_wording(labels, use) or _quoted(labels, use),
        label=use.label,
        topic=use.fact.topic,
        rivals=tuple(
            r
            for r in _fewest(labels, found, use.sides)
            if use.fact.asked or r.relation in CONFLICTS
        ),
        asked=use.fact.asked,
        first_hand=bool(sources) and sources <= labels.assessment.first_hand,
        is_withheld=use.is_withheld,
        quotes=_giving(labels, use),
        other_end=next(
            (r for r, s in zip(found, use.sides, strict=True) if use.other_end in s.findings),
            None,
        ),
    )


def _giving(labels: Labels, use: Use) -> tuple[Quote, ...]:
    shown, own = labels.statements[use.said].quotes, labels.of_value(use.said, use.value)
    return tuple(own[0].vouchers(shown) if own else (q for q in shown if _finding_at(use, q)))


def _fewest(labels: Labels, found: list[Rival], sides: list[Side]) -> Iterator[Rival]:
    """One older value shows that it changes, and one other scope that there are several."""
    shown = {rival.relation for rival in found if rival.is_told}
    for rival, side in zip(found, sides, strict=True):
        is_more = rival.relation in ("older", "scope") and rival.relation in shown
        if rival.is_told or not is_more or labels.contradicts(side):
            shown.add(rival.relation)
            yield rival


def _wording(labels: Labels, use: Use) -> str:
    """Return the value in words that its statement has, or nothing if they would mislead."""
    own, text = labels.of_value(use.said, use.value), gist(use.value.text)
    if not own:  # it is only an input of a sum, or a stance
        cited = next(each for each in use.value.findings if each in use.said.cited)
        return rivals.own_words(cited) if use.said.sums else ""
    if (
        len(text) <= rivals.LONGEST_VALUE
        and (start := use.said.text.lower().find(text.lower())) >= 0
    ):
        return use.said.text[start : start + len(text)] or own[0].text
    first, last = own[0], own[:2][-1]
    if first.figure is None:
        return first.text if len(first.text) * 2 >= len(text) else ""
    is_range = first.figure.opens_range and last.place.start - first.place.end <= RANGE_GAP
    whole = use.said.text[first.place.start : (last if is_range else first).place.end]
    return "" if first.figure.hedge else whole


def _quoted(labels: Labels, use: Use) -> str:
    """Return a stance in its page's words, to stand beside its rivals."""
    cited = [quote for quote in labels.statements[use.said].quotes if _finding_at(use, quote)]
    is_needed = cited and not use.fact.asked
    return f"“{textwrap.shorten(cited[0].text, QUOTE_CHARS, placeholder='…')}”" if is_needed else ""


def _finding_at(use: Use, quote: Quote) -> Finding | None:
    return next((each for each in use.value.findings if each.quote == quote), None)


def _tells(labels: Labels, said: Supported, side: Side, use: Use) -> bool:
    """Tell whether a statement gives a rival value. Citing its quote is not enough."""
    value = labels.assessment.value_of.get(side.findings[0])
    giving = (*side.findings, *(value.shared if value and value is not use.value else ()))
    shown = [f for f in giving if f in said.cited and f.quote in labels.statements[said].quotes]
    if shared := [finding for finding in shown if finding not in side.findings]:
        theirs, quotes = side.findings[0].value, [finding.quote for finding in shared]
        stated = [t for t in labels.terms[said] if t.is_part_of(theirs) and t.vouchers(quotes)]
        if stated and not figures.missing(theirs, said.text):
            return True
        shown = [finding for finding in shown if finding not in shared]
    ours = labels.of_value(said, use.value)
    others = [term for term in labels.terms[said] if term not in ours]
    if any(is_amount(finding.value) for finding in shown):
        others = [term for term in others if term.figure or term.operand is not None]
    is_stance = not any(figures.find(finding.value) for finding in shown)
    return any(term.is_part_of(finding.value) for term in others for finding in shown) or bool(
        shown and is_stance and said != use.said and not ours
    )


def _rival(labels: Labels, side: Side, use: Use) -> Rival:
    telling = [said for said in labels.statements if _tells(labels, said, side, use)]
    quotes = labels.assessment.independent(finding.quote for finding in side.findings)[:2]
    label: Label = "disputed" if side.relation in CONFLICTS else "unconfirmed"
    own = Statement(" ".join(quotes[0].text.split()), tuple(quotes), label)
    statement = next((labels.statements[said] for said in telling if said != use.said), own)
    value = next(
        filter(None, (rivals.own_words(f) for f in side.findings if f.quote == quotes[0])), ""
    )
    giving = tuple(q for q in statement.quotes if any(q == f.quote for f in side.findings))
    return Rival(side.relation, value, statement, is_told=bool(telling), quotes=giving)
