"""Facts: findings grouped by what they are about, and by the value that they give."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.independence import are_independent
from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import languages, names, words

Standing = Literal["agreed", "changed", "scope", "disputed"]


@dataclass(frozen=True)
class Value:
    text: str  # a model's wording
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Fact:
    subject: str
    attribute: str
    values: tuple[Value, ...]  # the current or best supported one first
    standing: Standing = "agreed"
    asked: bool = False  # its value is what the question asks for

    @classmethod
    def of(cls, finding: Finding) -> "Fact":
        return cls("", "", (Value(finding.value, (finding,)),))

    @property
    def topic(self) -> str:
        return ", ".join(filter(None, (self.subject, self.attribute)))

    @property
    def findings(self) -> Iterator[Finding]:
        return (finding for value in self.values for finding in value.findings)


@dataclass(frozen=True)
class Missing:
    what: str
    query: str


@dataclass(frozen=True)
class Assessment:
    evidence: Evidence
    facts: Sequence[Fact] = ()
    missing: Sequence[Missing] = ()
    has_one_value: bool = False  # the question asks for one, whatever the assessor marked
    first_hand: frozenset[Finding] = frozenset()
    sellers: frozenset[Finding] = frozenset()
    origins: Mapping[Quote, Quote] = field(default_factory=dict)  # equal for repeats of one report

    @cached_property
    def findings(self) -> dict[int, Finding]:
        """Those that were kept, by the numbers under which writers cite them."""
        return dict(enumerate((each for fact in self.facts for each in fact.findings), 1))

    @cached_property
    def numbers(self) -> dict[Finding, int]:
        return {finding: number for number, finding in self.findings.items()}

    @cached_property
    def value_of(self) -> dict[Finding, Value]:
        return {each: v for fact in self.facts for v in fact.values for each in v.findings}

    @cached_property
    def fact_of(self) -> dict[Finding, Fact]:
        return {finding: fact for fact in self.facts for finding in fact.findings}

    @property
    def asked(self) -> Fact | None:
        return next((fact for fact in self.facts if fact.asked), None)

    def independent(self, quotes: Iterable[Quote]) -> list[Quote]:
        """Return the quotes that each add a source to those before them."""
        kept: list[Quote] = []
        for quote in sorted(quotes, key=lambda each: bool(each.page.scan)):
            if all(self._are_two_sources(quote, other) for other in kept):
                kept.append(quote)
        return kept

    def _are_two_sources(self, a: Quote, b: Quote) -> bool:
        has_one_origin = a in self.origins and self.origins[a] == self.origins.get(b)
        return not has_one_origin and not self._have_two_subjects(a, b) and are_independent(a, b)

    def _have_two_subjects(self, a: Quote, b: Quote) -> bool:
        """Tell whether each names a subject that the other's page lacks, one surely by a name."""
        ours, theirs = self._own_subject(a, b), self._own_subject(b, a)
        are_twins = words.WORD.findall(a.text)[1:] == words.WORD.findall(b.text)[1:]
        return ours is not None and theirs is not None and (ours or theirs or are_twins)

    def _own_subject(self, quote: Quote, other: Quote) -> bool | None:
        """Return None if the other page has this quote's subject, or else whether it is a name."""
        finding = next((each for each in self.evidence.findings if each.quote == quote), None)
        claim, speaker = (finding.claim, finding.speaker) if finding else (quote.text, "")
        ours, theirs = (f"{each.page.title}\n{each.page.text}" for each in (quote, other))
        opening = "".join(words.WORD.findall(claim)[:1])
        found = [name for name in names.find(claim, ours) if name[-1] not in speaker]
        # A capital at the start proves nothing, but that is where most claims have their subject.
        is_bare = (
            opening.istitle() and words.terms(opening) and not any(opening in n for n in found)
        )
        if is_bare and opening not in speaker and words.holds(ours, opening):
            if words.stem(opening) not in words.terms(theirs, languages.ENGLISH):
                subject = (
                    self.fact_of[finding].subject if finding and finding in self.fact_of else ""
                )
                return opening in words.WORD.findall(f"{subject} {quote.page.title}")
            return None
        name = next(iter(found), None)
        return True if name and names.is_in(name, ours) and not names.is_in(name, theirs) else None
