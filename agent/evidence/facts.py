"""Facts: findings grouped by what they are about, and by the value that they give."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

from cachetools import cached

from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.independence import are_independent, independent, is_own_page
from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import languages, names, words
from twosource.integrations.pages import Page

Standing = Literal["agreed", "changed", "scope", "disputed"]


@dataclass(frozen=True)
class Value:
    text: str  # a model's wording
    findings: tuple[Finding, ...]
    shared: tuple[Finding, ...] = ()  # they give it too, but stand under another value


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
    is_whole: bool = False  # one call saw all findings, so `missing` is all that is missing
    has_one_value: bool = False  # the question asks for one, whatever the assessor marked
    first_hand: frozenset[Finding] = frozenset()
    sellers: frozenset[Finding] = frozenset()
    origins: Mapping[Quote, Quote] = field(default_factory=dict)  # equal for repeats of one report
    # The sentences next to a finding. A writer may cite them, though no reader noted them.
    beside: Mapping[Finding, tuple[Finding, ...]] = field(default_factory=dict)

    @cached_property
    def _citable(self) -> list[Fact]:
        return [*self.facts, *(Fact.of(each) for near in self.beside.values() for each in near)]

    @cached_property
    def findings(self) -> dict[int, Finding]:
        """Those that were kept, by the numbers under which writers cite them."""
        return dict(enumerate((each for fact in self._citable for each in fact.findings), 1))

    @cached_property
    def numbers(self) -> dict[Finding, int]:
        return {finding: number for number, finding in self.findings.items()}

    @cached_property
    def value_of(self) -> dict[Finding, Value]:
        return {each: v for fact in self._citable for v in fact.values for each in v.findings}

    @cached_property
    def fact_of(self) -> dict[Finding, Fact]:
        return {finding: fact for fact in self._citable for finding in fact.findings}

    @cached_property
    def _reports(self) -> set[tuple[str, Quote]]:
        """Each page with a report that it passes on. Any of its sentences may come from that."""
        return {(quote.page.url, origin) for quote, origin in self.origins.items()}

    @cached_property
    def _finding_of(self) -> dict[Quote, Finding]:
        return {each.quote: each for each in reversed(self.evidence.findings)}

    @cached_property
    def _pairs(self) -> dict[frozenset[Quote], bool]:
        """Whether two quotes are two sources, for the pairs compared so far."""
        return {}

    @property
    def asked(self) -> Fact | None:
        return next((fact for fact in self.facts if fact.asked), None)

    def keeping(self, cited: Collection[Finding]) -> "Assessment":
        """Return it with the cited neighbours as facts, and without the others."""
        if not self.beside:
            return self
        kept = [each for near in self.beside.values() for each in near if each in cited]
        evidence = self.evidence.plus(Evidence(findings=kept))
        return replace(self, evidence=evidence, facts=[*self.facts, *map(Fact.of, kept)], beside={})

    def independent(self, quotes: Iterable[Quote]) -> list[Quote]:
        """Return the quotes that each add a source to those before them."""
        return independent(quotes, self._are_two_sources)

    def _are_two_sources(self, a: Quote, b: Quote) -> bool:
        if (pair := frozenset((a, b))) not in self._pairs:
            ours = (origin for url, origin in self._reports if url == a.page.url)
            self._pairs[pair] = (
                not any((b.page.url, origin) in self._reports for origin in ours)
                and are_independent(a, b)
                and not (self._credits(a, b) or self._credits(b, a))
                and not self._have_two_subjects(a, b)
            )
        return self._pairs[pair]

    def _credits(self, quote: Quote, other: Quote) -> bool:
        """Tell whether a page has its word from the owner of the other's site."""
        finding = self._finding_of.get(quote)
        return finding is not None and is_own_page(finding.speaker, other.page.url)

    def _have_two_subjects(self, a: Quote, b: Quote) -> bool:
        """Tell whether each names a subject that the other's page lacks, one surely by a name."""
        ours, theirs = self._own_subject(a, b), self._own_subject(b, a)
        are_twins = words.WORD.findall(a.text)[1:] == words.WORD.findall(b.text)[1:]
        return ours is not None and theirs is not None and (ours or theirs or are_twins)

    def _own_subject(self, quote: Quote, other: Quote) -> bool | None:
        """Return None if the other page has this quote's subject, or else whether it is a name."""
        finding = self._finding_of.get(quote)
        claim, speaker = (finding.claim, finding.speaker) if finding else (quote.text, "")
        ours, theirs = (f"{each.page.title}\n{each.page.text}" for each in (quote, other))
        opening = "".join(words.WORD.findall(claim)[:1])
        found = [name for name in names.find(claim, ours) if name[-1] not in speaker]
        # A capital at the start proves nothing, but that is where most claims have their subject.
        is_bare = (
            opening.istitle() and words.terms(opening) and not any(opening in n for n in found)
        )
        if is_bare and opening not in speaker and words.holds(ours, opening):
            if words.stem(opening) not in _terms(other.page):
                subject = (
                    self.fact_of[finding].subject if finding and finding in self.fact_of else ""
                )
                return opening in words.WORD.findall(f"{subject} {quote.page.title}")
            return None
        name = next(iter(found), None)
        return True if name and names.is_in(name, ours) and not names.is_in(name, theirs) else None


@cached(WeakKeyDictionary(), key=lambda page: page, condition=threading.Condition())
def _terms(page: Page) -> frozenset[str]:
    return frozenset(words.terms(f"{page.title}\n{page.text}", languages.ENGLISH))
