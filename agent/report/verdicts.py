"""The layout of a fact-check: a tally, each claim over its quote, and the corrected text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.statements import Statement
from twosource.agent.report.answer import Cite
from twosource.agent.report.document import (
    Block,
    Heading,
    Quotation,
    Span,
    line,
    paragraph,
    shorten,
)
from twosource.agent.report.trust import Say

Kind = Literal["correct", "wrong", "outdated", "contested", "unverifiable"]
QUOTE_CHARS = 400


class Ruling(NamedTuple):
    kind: Kind
    statement: Statement


def blocks(rulings: Sequence[Ruling], corrected: str, say: Say, cite: Cite) -> list[Block]:
    found: list[Block] = []
    if rulings[1:]:
        counts = Counter(ruling.kind for ruling in rulings)
        tally = (f"{say(kind)}: {counts[kind]}" for kind in get_args(Kind) if counts[kind])
        found.append(paragraph(" · ".join(tally)))
    for number, ruling in enumerate(rulings, 1):
        found += _ruling(f"{number}. " if rulings[1:] else "", ruling, say, cite)
    if corrected:
        found.append(Heading(text=say("corrected_text")))
        found += (Quotation(spans=line(text)) for text in corrected.splitlines() if text.strip())
    return found


def _ruling(number: str, ruling: Ruling, say: Say, cite: Cite) -> Iterator[Block]:
    statement = ruling.statement
    label = Span(text=f"{number}{say(ruling.kind)}:", bold=True)
    if not statement.quotes:
        yield paragraph(label, f" {statement.text}")
        return
    deciding = statement.quotes[0]
    words = " ".join(deciding.text.split())
    is_lone = (
        len({quote.page.url for quote in statement.quotes}) < 2 or statement.label == "unconfirmed"
    )
    marks = line(" ", cite(statement), f" († {say('legend_unconfirmed')})" if is_lone else "")
    if statement.correction and statement.correction != words:
        yield paragraph(label, f" {statement.text}")
        yield paragraph(f"{say('instead')} {statement.correction}", marks)
    else:
        yield paragraph(label, f" {statement.text}", marks)
    source = ", ".join(filter(None, (site_of(deciding.page.url), str(deciding.page.dated or ""))))
    yield Quotation(
        spans=line(f"“{shorten(words, QUOTE_CHARS)}”", f" ({source})" if source else "")
    )
