"""What is stored about a company and a search. It outlives the run and its pages."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from pydantic import BaseModel

from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.statements import Statement
from twosource.agent.leads.criteria import Criterion
from twosource.agent.leads.identity import Identity, key

Outcome = Literal["yes", "no", "unclear"]
WEIGHTS = {"must": 2, "nice": 1, "exclude": 0}
NO_EVIDENCE = "without evidence"


class Fact(BaseModel, frozen=True):
    text: str  # a checked claim, or a contact
    quote: str
    url: str
    day: date
    is_dated: bool  # by its page; otherwise `day` is when it was read

    @classmethod
    def of(cls, finding: Statement, text: str = "") -> "Fact":
        page = finding.quotes[0].page
        return cls(
            text=text or finding.text,
            quote=" … ".join(quote.text for quote in finding.quotes),
            url=page.url,
            day=page.dated or page.read_at.date(),
            is_dated=page.dated is not None,
        )

    @property
    def when(self) -> str:
        return f"{'as of' if self.is_dated else 'read'} {self.day}"


class Verdict(BaseModel, frozen=True):
    criterion: Criterion
    outcome: Outcome = "unclear"
    fact: Fact | None = None
    size: str = ""  # "too large" or "too small"

    @property
    def objection(self) -> str:
        """Why it rules the company out, if it does."""
        match self.criterion.kind, self.outcome:
            case "must", "no":
                return self.size or f"not “{self.criterion.text}”"
            case "exclude", "yes":
                return f"excluded as “{self.criterion.text}”"
        return ""


class Company(BaseModel, frozen=True):
    version: int = 1
    identity: Identity
    url: str
    checked: date
    verdicts: tuple[Verdict, ...]
    email: Fact | None = None
    phone: Fact | None = None
    reason: Fact | None = None  # to get in touch now

    @property
    def objection(self) -> str:
        found = next(filter(None, (verdict.objection for verdict in self.verdicts)), "")
        return found or ("" if "yes" in self._musts else NO_EVIDENCE)

    @property
    def is_match(self) -> bool:
        return not self.objection and self._musts == {"yes"}

    @property
    def fit(self) -> int:
        """The share of the criteria that are proven, in percent. A must-have counts twice."""
        weighed = [(WEIGHTS[each.criterion.kind], each.outcome == "yes") for each in self.verdicts]
        return round(100 * sum(w for w, is_met in weighed if is_met) / sum(w for w, _ in weighed))

    def still_fails(self, criteria: Sequence[Criterion]) -> bool:
        """A misfit gets another chance once what ruled it out is no longer asked."""
        if self.objection == NO_EVIDENCE:
            return set(criteria) >= {each.criterion for each in self.verdicts}
        return any(each.objection and each.criterion in criteria for each in self.verdicts)

    @property
    def _musts(self) -> set[Outcome]:
        return {each.outcome for each in self.verdicts if each.criterion.kind == "must"}


class Candidate(BaseModel, frozen=True):
    url: str = ""  # empty if a list gives only the name
    name: str = ""
    source: str = ""  # the list that it is on

    @property
    def key(self) -> str:
        return site_of(self.url) or key(self.name)


class Pool(BaseModel, frozen=True):
    """Where a search left off."""

    version: int = 1
    most: int
    condition: str = ""
    queries: tuple[str, ...] = ()
    waiting: tuple[Candidate, ...] = ()
    seen: tuple[str, ...] = ()  # candidates and lists that need no second look
