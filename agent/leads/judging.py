"""A verdict on each criterion. A model proposes; code and the verifier decide what stands."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from itertools import chain
from typing import Literal, NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.quotes import Quote, like_claim, locate
from twosource.agent.evidence.statements import Statement
from twosource.agent.leads import contacts, discovery, headcount, identity, sites
from twosource.agent.leads.contacts import Contact
from twosource.agent.leads.criteria import Criterion
from twosource.agent.leads.discovery import PageKind
from twosource.agent.leads.records import Company, Fact, Outcome, Verdict
from twosource.agent.leads.sites import Excerpt, Site
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.text import figures

RECENT = timedelta(days=365)
CONTACTS_TRIED = 2
_VOUCHES_FOR_ITSELF = re.compile(
    r"(?i)\b(?:all|every|each|any|your|alle|jedes)\b.{0,30}\b(?:criteri(?:a|on)|kriteri(?:en|um))\b"
)


class News(BaseModel, frozen=True):
    quote: str
    claim: str


class Proposal(BaseModel, frozen=True):
    number: int
    quote: str
    claim: str
    verdict: Literal["yes", "no", "unclear"]


class Assessment(BaseModel, frozen=True):
    kind: PageKind
    answers: list[Proposal]
    news: list[News]


class Judgement(BaseModel, frozen=True):
    reason: str
    verdict: Literal["supported", "contradicted", "unsupported"]


VERIFIER = Role("lead_verifier", "strong", Judgement, max_output_tokens=120)
READER = Role("lead_reader", "fast", Assessment, max_output_tokens=1200)


class Checked(NamedTuple):
    company: Company
    findings: dict[Fact, Statement]  # the spans behind its facts


class Examination:
    """One company's check. A failed call raises, since half a check could miss an exclusion."""

    def __init__(self, run: Run, site: Site, criteria: Sequence[Criterion]) -> None:
        self._run = run
        self._site = site
        self._name = site.identity.name
        self._verdicts = {criterion: Verdict(criterion=criterion) for criterion in criteria}
        self._findings: dict[Fact, Statement] = {}

    def result(self, source: str) -> Checked | PageKind:
        """The company, or what else the site is. `source` is the list that named it."""
        if discovery.is_list(self._site.pages[0]):
            return "list"
        criteria = list(self._verdicts)
        assessment, excerpts = shrink_until_fits(
            self._run, lambda room: self._read_own(criteria, room)
        )
        if assessment.kind != "company":
            return assessment.kind
        self._settle(criteria, assessment, excerpts)
        if not self._company().objection:
            self._ask_elsewhere(source)
        if self._company().objection:
            return Checked(self._company(), {})
        jobs: list[Callable[[], Fact | None]] = [
            lambda: self._contact("email address", self._emails()),
            lambda: self._contact("phone number", self._phones()),
            lambda: self._reason(assessment.news, excerpts),
        ]
        return Checked(self._company(*parallel_map(lambda job: job(), jobs)), self._findings)

    def _company(
        self, email: Fact | None = None, phone: Fact | None = None, reason: Fact | None = None
    ) -> Company:
        return Company(
            identity=self._site.identity,
            url=self._site.pages[0].url,
            checked=self._run.today,
            verdicts=tuple(self._verdicts.values()),
            email=email,
            phone=phone,
            reason=reason,
        )

    def _read_own(self, asked: list[Criterion], room: float) -> tuple[Assessment, list[Excerpt]]:
        chars = int(self._run.config.passage_chars * room)
        excerpts = sites.excerpts(self._site, [criterion.text for criterion in asked], chars)
        return self._read(asked, excerpts), excerpts

    def _read(self, asked: list[Criterion], excerpts: list[Excerpt]) -> Assessment:
        return READER.ask(self._run, company=self._site.identity, criteria=asked, excerpts=excerpts)

    def _ask_elsewhere(self, source: str) -> None:
        unclear = [c for c, verdict in self._verdicts.items() if verdict.outcome == "unclear"]
        if texts := [criterion.text for criterion in unclear if criterion.kind == "must"]:
            excerpts = sites.elsewhere(self._run, self._site.identity, texts, source)
            if excerpts:
                self._settle(unclear, self._read(unclear, excerpts), excerpts)

    def _settle(self, asked: list[Criterion], said: Assessment, excerpts: list[Excerpt]) -> None:
        """Objections are verified first: if one stands, the rest need not be paid for."""
        proposals = {each.number: each for each in reversed(said.answers)}
        proposed = [
            pair
            for number, criterion in enumerate(asked, 1)
            if number in proposals
            and (pair := self._proposed(criterion, proposals[number], excerpts))
        ]
        for objects in (True, False):
            turn = [pair for pair in proposed if bool(pair[0].objection) == objects]
            for verdict in filter(None, parallel_map(lambda pair: self._verified(*pair), turn)):
                self._verdicts[verdict.criterion] = verdict
            if any(verdict.objection for verdict in self._verdicts.values()):
                return

    def _proposed(
        self, criterion: Criterion, proposal: Proposal, excerpts: list[Excerpt]
    ) -> tuple[Verdict, Statement] | None:
        if proposal.verdict == "unclear" or not (finding := self._located(proposal, excerpts)):
            return None
        outcome: Outcome = proposal.verdict
        size = None
        if allowed := headcount.asked(criterion.text):
            size = headcount.compare(allowed, Fact.of(finding).quote)
            if size is None and (outcome == "yes" or headcount.is_all_of(criterion.text)):
                self._run.log.reject(finding.text, "the quote's headcount does not settle it")
                return None
            if size and (size != "fits" or headcount.is_all_of(criterion.text)):
                outcome = "yes" if size == "fits" else "no"
        misfit = size if size and size != "fits" else ""
        return Verdict(criterion=criterion, outcome=outcome, size=misfit), finding

    def _verified(self, verdict: Verdict, finding: Statement) -> Verdict | None:
        """The verifier judges the verdict too, or any true sentence could carry a yes."""
        fits = "fits" if verdict.outcome == "yes" else "does not fit"
        text = f"{finding.text} So the description “{verdict.criterion.text}” {fits} {self._name}."
        fact = self._kept(finding.replace(text=text, label="inferred"), finding.text)
        return verdict.model_copy(update={"fact": fact}) if fact else None

    def _located(self, said: Proposal | News, excerpts: list[Excerpt]) -> Statement | None:
        claim = checks.tidy(said.claim)
        places: Iterable[tuple[Quote, ...]] = chain(
            (tuple(locate(page, said.quote, parts)) for page, parts in excerpts),
            ((quote,) for page, parts in excerpts for quote in like_claim(page, claim, parts)),
        )
        faults = []
        for quotes in filter(None, places):
            if any(_VOUCHES_FOR_ITSELF.search(quote.text) for quote in quotes):
                faults.append("the page only says that it meets the criteria")
            elif fault := checks.veto(claim, quotes, self._name) or next(
                checks.doubts(claim, quotes, self._name), None
            ):
                faults.append(fault)
            else:
                return Statement(text=claim, quotes=quotes)
        self._run.log.reject(claim, faults[0] if faults else "the quote is not on the page")
        return None

    def _kept(self, finding: Statement, text: str) -> Fact | None:
        judged = VERIFIER.ask(self._run, claim=finding)
        if judged.verdict != "supported":
            self._run.log.reject(
                finding.text, f"{judged.verdict}: {checks.tidy(judged.reason)[:200]}"
            )
            return None
        fact = Fact.of(finding, text)
        self._findings.setdefault(fact, finding)
        self._run.log.accept()
        return fact

    def _reason(self, news: list[News], excerpts: list[Excerpt]) -> Fact | None:
        if not (news and (finding := self._located(news[0], excerpts))):
            return None
        if not any(word in finding.text.casefold() for word in self._name.casefold().split()):
            self._run.log.reject(finding.text, "it does not say what the company did")
            return None
        since = self._run.today - RECENT
        years = [d.year for f in figures.find(Fact.of(finding).quote) for d in f.days if d.year]
        if (finding.published or since) < since or max(years, default=since.year) < since.year:
            return None
        return self._kept(finding, finding.text)

    def _emails(self) -> list[Contact]:
        company = self._site.identity
        found = (contact for page in self._site.pages[::-1] for contact in contacts.emails(page))
        return [
            contact
            for contact in found
            if (domain := contact.value.partition("@")[2]) in company.domains
            or identity.label(domain) in (identity.label(company.domain), identity.key(self._name))
        ]

    def _phones(self) -> list[Contact]:
        return [contact for page in self._site.pages[::-1] for contact in contacts.phones(page)]

    def _contact(self, kind: str, found: list[Contact]) -> Fact | None:
        """The verifier tells the company's own from its web designer's or its regulator's."""
        first = {contact.value: contact for contact in reversed(found)}
        for value in list(dict.fromkeys(contact.value for contact in found))[:CONTACTS_TRIED]:
            contact = first[value]
            claim = f"{self._name} gives {contact.written} as its {kind}."
            if fault := checks.veto(claim, [contact.quote], self._name):
                self._run.log.reject(claim, fault)
            elif fact := self._kept(Statement(text=claim, quotes=(contact.quote,)), value):
                return fact
        return None
