"""The values in a statement, and the quotes whose own words vouch for each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Supported
from twosource.agent.text import figures, names, words
from twosource.agent.text.figures import Figure
from twosource.agent.text.figures.calculation import CONSTANTS
from twosource.agent.text.figures.headers import framed
from twosource.agent.text.spans import Span

BOUNDS = ("over", "under")
ASIDE = re.compile(r"\([^()]*\)")


@dataclass(frozen=True)
class Term:
    """A figure, date or name in a statement, or one quoted input of a sum in it."""

    statement: str
    place: Span
    figure: Figure | None = None
    operand: Decimal | None = None
    is_bound: bool = False  # every cited value has it as a limit: "up to 5.5", for "can reach 5.5"

    @property
    def text(self) -> str:
        return self.place.of(self.statement)

    def vouchers(self, quotes: Iterable[Quote]) -> list[Quote]:
        """Return the quotes that state it: "2017" is not "30 May 2017", nor "over 60" "60"."""
        if self.operand is not None:
            return [q for q in quotes if any(self.operand in f.values for f in framed(q.in_place))]
        if self.figure is None:
            return [q for q in quotes if names.is_in(words.WORD.findall(self.text), q.in_place)]
        stating = [quote for quote in quotes if self._is_in(_own_words(quote, self.figure))]
        stating = [quote for quote in stating if not _has_other_period(quote, self.figure)]
        exact = [quote for quote in stating if not _only_bounds(quote, self.figure)]
        is_bound = self.is_bound or self.figure in _bounds(self.statement)
        return stating if is_bound or not exact else exact

    def is_part_of(self, value: str) -> bool:
        """Tell whether a value, as a reader or the assessor put it, holds this term."""
        found = figures.find(value)
        if self.operand is not None:
            return any(self.operand in figure.values for figure in found)
        if self.figure is None:
            capitalised = (word for word in words.WORD.findall(value) if not word.islower())
            return bool(set(map(names.whole, capitalised)) & _words(self.text))
        is_fuller_date = any(f.days and not figures.missing(f.text, self.text) for f in found)
        return self._is_in(value) or is_fuller_date

    def _is_in(self, evidence: str) -> bool:
        return not (self.figure and figures.lacks(evidence, self.figure, self.statement))


def terms_of(said: Supported, values: Sequence[str], given: str) -> list[Term]:
    """Return what a statement asserts: its figures, its sums' inputs and the names in `values`.

    A figure that only repeats the user, names the subject or dates a page asserts nothing.
    """
    text = said.text
    found = [Term(text, each.place, operand=value) for each in said.sums for value in each.inputs]
    found = [t for t in found if any(map(t.is_part_of, values)) or not _is_factor(t, said, given)]
    not_given = figures.missing(text, given)
    for figure in figures.find(text):
        term = Term(text, Span(figure.start, figure.end), figure)
        if any(figure.start < s.place.end and s.place.start < figure.end for s in said.sums):
            continue
        is_word = figure.kind == "ordinal" and text.startswith("-", figure.end)  # third-party
        is_name = figure.kind == "name" or (figure.label and not figure.unit) or is_word
        is_stated = any(
            term._is_in(quote.in_place if figure.days else quote.framed) for quote in said.quotes
        )
        holding = list(filter(term.is_part_of, values))
        if holding or (is_stated and figure in not_given and not is_name):
            is_bound = bool(holding) and all(_is_limit(figure, value) for value in holding)
            found.append(replace(term, is_bound=is_bound))
    worded = [gist(value) for value in values if not is_amount(value)]
    named = (term for term in names_in(said, given, worded) if any(map(term.is_part_of, worded)))
    found += (term for term in named if term.vouchers(said.quotes))
    return sorted(found, key=lambda term: term.place)


def gist(value: str) -> str:
    """Return a value without its asides: "Ada Roux" for "Ada Roux (since 2019)" or "…, 52"."""
    bare = " ".join(ASIDE.sub(" ", value).split()) or value
    opening = bare.partition(", ")[0]
    is_name = all(word[0].isupper() for word in opening.split())
    first = next(iter(figures.find(bare)), None)
    if not (is_name and first and first.start > len(opening)):
        return bare
    is_moment = first.kind == "time" or any(day.day for day in first.days)  # "Thursday, 5 May"
    return bare if is_moment and first.start == len(f"{opening}, ") else opening


def is_amount(value: str) -> bool:
    """Tell whether a value is a figure or date, and not a name or a stance."""
    return bool(figures.find(gist(value)))


def names_in(said: Supported, given: str, values: Sequence[str] = ()) -> list[Term]:
    """Return a statement's names, apart from those of the question, the speakers and the sites."""
    around = "\n".join(quote.page.text for quote in said.quotes)
    known = _words(" ".join([given, said.context, *(each.speaker for each in said.cited)]))
    sites = " ".join(
        quote.page.url.split("/")[2] for quote in said.quotes if quote.page.is_linkable
    )
    return [
        Term(said.text, place)
        for place in names.locate(said.text, around, " ".join(values))
        if len(name := place.of(said.text)) > 1
        and not _words(name) <= known
        and re.sub(r"\W", "", words.fold(name)) not in sites.replace("-", "")
    ]


def _is_factor(term: Term, said: Supported, given: str) -> bool:
    """Tell whether a sum's input is the user's or the calendar's, and on a page only by chance."""
    quoted = (figure for quote in said.quotes for figure in framed(quote.framed))
    is_measure = any(f.kind in ("money", "percent") and term.operand in f.values for f in quoted)
    return not is_measure and (term.operand in CONSTANTS or term.is_part_of(given))


def _is_limit(figure: Figure, value: str) -> bool:
    equal = [each for each in figures.find(value) if each.values == figure.values]
    return bool(equal) and all(each.hedge in BOUNDS for each in equal)


def _words(text: str) -> set[str]:
    return set(map(names.whole, words.WORD.findall(text)))


def _own_words(quote: Quote, figure: Figure) -> str:
    """A day and month may take their year from the page's title or date. A bare year may not."""
    if not any(day.month for day in figure.days):
        return quote.in_place
    years = re.findall(r"\b(?:19|20)\d\d\b", f"{quote.page.title} {quote.page.dated}")
    return "\n".join([*years, quote.in_place])


def _equal(quote: Quote, figure: Figure) -> list[Figure]:
    return [f for f in figures.find(quote.in_place) if f.values and f.values == figure.values]


def _has_other_period(quote: Quote, figure: Figure) -> bool:
    periods = {other.period for other in _equal(quote, figure)}
    return bool(figure.period and periods) and not periods & {"", figure.period}


def _only_bounds(quote: Quote, figure: Figure) -> bool:
    equal = _equal(quote, figure)
    return bool(equal) and set(equal) <= _bounds(quote.in_place)


def _bounds(text: str) -> set[Figure]:
    """Return the figures that only limit a value: "over 60", and both ends of "60 to 90"."""
    found = figures.find(text)
    ends = {end for pair in pairwise(found) if pair[0].opens_range for end in pair}
    return ends | {figure for figure in found if figure.hedge in BOUNDS}
