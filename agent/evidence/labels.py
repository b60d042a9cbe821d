"""Labels. They belong to values, and a statement takes the weakest label among its own."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from twosource.agent.evidence import rivals
from twosource.agent.evidence.facts import Assessment, Fact, Value
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.rivals import Side
from twosource.agent.evidence.statements import Mark, Statement, Supported
from twosource.agent.evidence.terms import Term, gist, is_amount, names_in, terms_of
from twosource.agent.schema import Label
from twosource.agent.text import figures, names, words
from twosource.agent.text.figures.comparison import relation
from twosource.agent.text.spans import Span

WEAKEST_FIRST: tuple[Label, ...] = ("disputed", "unconfirmed", "confirmed")
RANGE_GAP = 8  # characters between the two ends of one value
REST_OF_WORD = re.compile(rf"['’]s|(?:-[^\W\d{words.UNSPACED}]+)+")


class Use(NamedTuple):
    """Where the answer first gives a fact's value, or else draws on it, and how that stands."""

    fact: Fact
    value: Value
    said: Supported
    sides: list[Side]
    label: Label
    other_end: Finding | None  # of the range that two sources confirm
    is_withheld: bool


class Labels:
    """`supported` are all the answer's statements, in reading order."""

    def __init__(
        self,
        assessment: Assessment,
        supported: Sequence[Supported],
        contradicting: Collection[Finding],
        given: str,
    ) -> None:
        self.assessment = assessment
        self._supported = supported
        self.terms = {
            said: terms_of(said, cited_values(assessment, said), given) for said in supported
        }
        self._given = given
        self._contradicting = contradicting
        cited = (assessment.fact_of[finding] for said in supported for finding in said.cited)
        self.uses = {fact: self._use(fact) for fact in dict.fromkeys(cited)}
        self.statements = {said: self._statement(said) for said in supported}

    def _use(self, fact: Fact) -> Use:
        cited = [
            (said, value)
            for said in self._supported
            for value in fact.values
            if set(value.findings) & set(said.cited)
        ]
        # An amount that the answer does not give is in no dispute, though its quote is cited.
        shown = [
            (said, value)
            for said, value in cited
            if fact.asked or not is_amount(value.text) or self._may_give(said, value)
        ]
        said, value = (shown or cited)[0]
        citing = (each for each, its in cited if its is value)
        said = next((each for each in citing if self.of_value(each, value)), said)
        own = self.of_value(said, value)
        sides = self._sides(fact, value, is_stance=not own) if shown else []
        quotes = self._stating_all(said, value, own)
        label = weakest(map(self._count, [term.vouchers(quotes) for term in own]))
        label = label or self._count(
            [] if self._only_repeats_the_user(said) else _stating(said, value)
        )
        near = (each for side in sides if side.relation == "near" for each in side.findings)
        other_end = None
        if label == "unconfirmed" and fact.asked and len(own) == 1:
            other_end = next((each for each in near if self._confirms(each, own[0], said)), None)
            label = "confirmed" if other_end else label
        against = [f.quote for side in sides if side.relation == "differs" for f in side.findings]
        is_stray = label == "confirmed" and len(self.assessment.independent(against)) == 1
        if (against and not is_stray) or any(side.relation == "newer" for side in sides):
            label = "disputed"
        is_withheld = label == "confirmed" and (
            any(side.relation == "doubt" and self.contradicts(side) for side in sides)
            or (fact.asked and rivals.has_vetoed_rival(self.assessment, value))
        )
        label = "unconfirmed" if is_withheld else label
        return Use(fact, value, said, sides, label, other_end, is_withheld)

    def contradicts(self, side: Side) -> bool:
        return any(finding in self._contradicting for finding in side.findings)

    def _may_give(self, said: Supported, value: Value) -> bool:
        """Tell whether it has the value as a model worded it, or some figure from its quotes."""
        quotes = [finding.quote for finding in value.findings]
        return any(
            _gives(value, term) or (term.figure and term.vouchers(quotes))
            for term in self.terms[said]
        )

    def _sides(self, fact: Fact, value: Value, is_stance: bool) -> list[Side]:
        found = rivals.sides(self.assessment, fact, value, fact.asked, self._contradicting)
        found = [side for side in found if rivals.is_worth_a_line(side, self._contradicting)]
        return rivals.as_one_stance(found) if is_stance else found

    def _stating_all(self, said: Supported, value: Value, own: list[Term]) -> Sequence[Quote]:
        """Return the quotes that may vouch for a phrase with names in it, by all its words.

        "Sunday, November 3" has the names of "the first Sunday of November", but not the value.
        """
        if not own or own[0].figure:
            return said.quotes
        text, grouped = gist(value.text), _grouped(said, value)
        rest = words.vocabulary(text) - words.vocabulary(
            " ".join([self._given, *(term.text for term in own)])
        )
        is_copied = any(words.holds(quote.text, text) for quote in grouped)
        return [
            quote
            for quote in said.quotes
            if rest <= words.vocabulary(quote.in_place) or (quote in grouped and not is_copied)
        ]

    def _only_repeats_the_user(self, said: Supported) -> bool:
        """Tell whether its only figures are given ones, which prove nothing about the world."""
        absent = figures.missing(said.text, "\n".join(quote.framed for quote in said.quotes))
        return not self.terms[said] and any(f.unit or f.noun or f.days for f in absent)

    def _confirms(self, finding: Finding, term: Term, said: Supported) -> bool:
        """Tell whether an independent amount lies so near that both ends can be shown as one."""
        is_near = relation(term.text, rivals.own_words(finding)) == "close"
        return is_near and self._count([*term.vouchers(said.quotes), finding.quote]) == "confirmed"

    def of_value(self, said: Supported, value: Value) -> list[Term]:
        """Return the terms that give the value itself, and not a figure that goes with it."""
        wordings = [
            gist(each.value)
            for each in value.findings
            if each in said.cited
            and (each.direct or is_amount(value.text) or not (value.text and is_amount(each.value)))
        ]
        terms = [term for term in self.terms[said] if term.operand is None]
        own = [term for term in terms if term.is_part_of(gist(value.text))]
        own = own or [term for term in terms if any(map(term.is_part_of, wordings))]
        return [term for term in own if term.figure] or own

    def _count(self, quotes: Iterable[Quote]) -> Label:
        return "confirmed" if len(self.assessment.independent(quotes)) > 1 else "unconfirmed"

    def _use_of(self, value: Value) -> Use:
        return self.uses[self.assessment.fact_of[value.findings[0]]]

    def _limit(self, value: Value) -> Label:
        """The best label that a value can have, given what other pages say."""
        use = self._use_of(value)
        if value is use.value:
            return use.label if use.is_withheld or use.label == "disputed" else "confirmed"
        is_rival = any(
            s.relation == "differs" and value.findings[0] in s.findings for s in use.sides
        )
        return "disputed" if is_rival else "confirmed"

    def _is_contested(self, term: Term, value: Value) -> bool:
        """Tell whether a rival has something else in this term's place."""
        use = self._use_of(value)
        opposed = (f for s in use.sides if s.relation in ("differs", "newer") for f in s.findings)
        for finding in opposed if value is use.value else use.value.findings:
            theirs = finding.value or finding.quote.text
            if term.figure:
                is_other = relation(term.text, theirs) != "unrelated"
            else:
                is_other = is_amount(theirs) if term.operand else bool(rivals.own_words(finding))
            if is_other and not term.is_part_of(theirs):
                return True
        return False

    def _is_limited(self, said: Supported, term: Term, value: Value) -> bool:
        """Tell whether a doubt about a value falls on this term, or on another in its quote."""
        if not _gives(value, term):
            return False
        if self._limit(value) == "disputed":
            return self._is_contested(term, value)
        use = self._use_of(value)
        return any(term.is_part_of(own.text) for own in self.of_value(use.said, value))

    def _of_term(self, said: Supported, term: Term, values: list[Value]) -> Label:
        vouchers = term.vouchers(said.quotes)
        for value in values:
            if term in (own := self.of_value(said, value)) and value.text:
                stating = self._stating_all(said, value, own)
                vouchers = [quote for quote in vouchers if quote in stating]
        for other in self.terms[said]:  # both ends of a narrow range are shown
            if term.figure and other.figure and relation(term.text, other.text) == "close":
                theirs = other.vouchers(said.quotes)
                facts = [
                    {self._fact_at(said, quote) for quote in side} for side in (vouchers, theirs)
                ]
                if any(f and f.standing in ("agreed", "disputed") for f in facts[0] & facts[1]):
                    vouchers += theirs
        for use in self.uses.values():
            if use.other_end and use.value in values and term.is_part_of(use.value.text):
                vouchers.append(use.other_end.quote)
        limits = [self._limit(value) for value in values if self._is_limited(said, term, value)]
        return weakest([self._count(vouchers), *limits]) or "unconfirmed"

    def _fact_at(self, said: Supported, quote: Quote) -> Fact | None:
        return next((self.assessment.fact_of[f] for f in said.cited if f.quote == quote), None)

    def _statement(self, said: Supported) -> Statement:
        values = list(dict.fromkeys(self.assessment.value_of[each] for each in said.cited))
        terms = self.terms[said]
        labels = {term: self._of_term(said, term, values) for term in terms}
        # A value with no term of its own, such as a stance, stands on the quotes grouped under it.
        stances = [value for value in values if not any(_gives(value, term) for term in terms)]
        # Another value of a fact that it does state is a rival, and no support.
        stated = {self.assessment.fact_of[v.findings[0]] for v in values if v not in stances}
        stances = [
            value
            for value in stances
            if self.assessment.fact_of[value.findings[0]] not in stated
            or not figures.find(value.text)
        ]
        sources = [term.vouchers(said.quotes) for term in terms]
        shown = self._to_cite(sources, [_grouped(said, value) for value in stances], said)
        stances = [value for value in stances if _grouped(said, value)[:1] != []]
        sure = [
            weakest([self._count(_grouped(said, value)), self._limit(value)]) or "unconfirmed"
            for value in stances
            if not terms
            or self._limit(value) != "confirmed"
            or not _is_covered(said, value, sources)
        ]
        sure += ["unconfirmed"] if self._only_repeats_the_user(said) else []
        limits = (self._limit(v) for v in values if any(_gives(v, term) for term in terms))
        label = weakest([*labels.values(), *sure, *limits]) or "unconfirmed"
        return Statement(
            text=said.text,
            quotes=shown,
            label="calculated" if said.sums else "inferred" if said.is_conclusion else label,
            marks=self._marks(said, labels),
            context=said.context,
            formula="; ".join(dict.fromkeys(each.formula for each in said.sums)),
        )

    def _to_cite(
        self, of_terms: list[list[Quote]], of_stances: list[list[Quote]], said: Supported
    ) -> tuple[Quote, ...]:
        """Two sources for each value at most, and as few pages in all as that takes."""
        chosen: list[Quote] = []
        for quotes in (*of_terms, *of_stances):
            pages = {quote.page.url for quote in chosen}
            ordered = sorted(quotes, key=lambda q: (q not in chosen, q.page.url not in pages))
            best = self.assessment.independent(ordered)
            chosen += max(best, self.assessment.independent(quotes), key=len)[:2]
        return tuple(dict.fromkeys(chosen or said.quotes[:1]))

    def _marks(self, said: Supported, labels: dict[Term, Label]) -> tuple[Mark, ...]:
        """The value that was asked for has a line of its own, and a range has one mark."""
        asked = next((u for u in self.uses.values() if u.fact.asked and u.said == said), None)
        in_line = self.of_value(said, asked.value) if asked else []
        values = cited_values(self.assessment, said)
        marks: list[Mark] = []
        before: Term | None = None
        for term in (term for term in labels if term not in in_line):
            label = labels[term]
            if before and _are_one_value(before, term, said.text[marks[-1].end : term.place.start]):
                label = weakest([label, marks.pop().label]) or label
            marks.append(Mark(_end(term, values), label))
            before = term
        if not asked and all(mark.label == "confirmed" for mark in marks):
            marks += self._lone_name(said, labels)
        return tuple(sorted(marks))

    def _lone_name(self, said: Supported, labels: dict[Term, Label]) -> list[Mark]:
        """Return one mark for the other names, if only one of the sites read has them."""
        for term in reversed(names_in(said, self._given)):
            name = words.WORD.findall(term.text)
            is_plain_word = term.place.start == 0 and not name[1:]  # its capital proves little
            if term in labels or is_plain_word or len(term.text) < 2 or not said.quotes:
                continue
            pages = {*self.assessment.evidence.pages, *(quote.page for quote in said.quotes)}
            having = {site_of(p.url) for p in pages if _has_name(f"{p.title} {p.text}", name)}
            if len(having) == 1:
                return [Mark(_end(term, cited_values(self.assessment, said)), "unconfirmed")]
        return []


def cited_values(assessment: Assessment, said: Supported) -> list[str]:
    """Return the wordings of the values that a statement cites."""
    return [text for each in said.cited for text in (each.value, assessment.value_of[each].text)]


def weakest(labels: Iterable[Label]) -> Label | None:
    return min(labels, key=WEAKEST_FIRST.index, default=None)


def _gives(value: Value, term: Term) -> bool:
    return any(map(term.is_part_of, [value.text, *(each.value for each in value.findings)]))


def _has_name(text: str, name: list[str]) -> bool:
    """Tell by its last word, or in its other form: "US" and "United States" are one name."""
    is_short_form = not name[1:] and name[0].isupper()
    initials = "".join(word[0] for word in name)
    return (
        words.holds(text, name[-1])
        or (is_short_form and names.is_in(name, text))
        or (len(name) > 1 and initials in text.replace(".", "").split())
    )


def _grouped(said: Supported, value: Value) -> list[Quote]:
    return [quote for quote in said.quotes if any(quote == each.quote for each in value.findings)]


def _stating(said: Supported, value: Value) -> list[Quote]:
    """Return the quotes grouped under a value whose own words have all its figures."""
    quotes = _grouped(said, value)
    for figure in figures.find(value.text):
        quotes = Term(value.text, Span(figure.start, figure.end), figure).vouchers(quotes)
    return quotes


def _is_covered(said: Supported, value: Value, sources: list[list[Quote]]) -> bool:
    """Tell whether a value's quotes are cited for a term, and so add no point of their own."""
    return any(quote in quotes for quote in _grouped(said, value) for quotes in sources)


def _are_one_value(a: Term, b: Term, gap: str) -> bool:
    """Tell whether two terms are inputs of one sum, ends of one range or parts of one name."""
    if a.figure or b.figure or a.operand or b.operand:
        around = (f for f in figures.find(a.statement) if f.start < a.place.end <= f.end)
        return a.place == b.place or (len(gap) <= RANGE_GAP and any(f.opens_range for f in around))
    return len(gap) <= len(" of ") and "," not in gap


def _end(term: Term, values: Iterable[str]) -> int:
    """Return where a term's mark goes: after a sum's unit, "Ada's", "14-day" or "Canada geese"."""
    text, end = term.statement, term.place.end
    if term.operand is not None:
        end = next((f.end for f in figures.find(text) if f.start < end <= f.end), end)
    elif term.figure is None:
        rests = (re.split("[,;(]", value.partition(term.text)[2])[0].rstrip() for value in values)
        plain = (r for r in rests if r.islower() and not figures.find(r))
        end += len(next((r for r in plain if re.match(rf"{re.escape(r)}\b", text[end:])), ""))
    tail = REST_OF_WORD.match(text, end)
    return tail.end() if tail else end
