"""What is stored about a company and a search. It outlives the run and its pages."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Literal
from urllib.parse import urljoin

from pydantic import BaseModel

from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.quotes import Quote
from twosource.agent.leads.criteria import Criterion
from twosource.agent.leads.identity import Identity, key
from twosource.integrations.pages import Page

Outcome = Literal["yes", "no", "unclear", "suspected", "not checked"]
Status = Literal["match", "unclear", "possibly excluded", "no fit", "kept"]
GAP = " … "  # between a fact's quotes
WEIGHTS = {"must": 2, "nice": 1, "exclude": 0}
NO_EVIDENCE = "without evidence"
_LINE_MARK = re.compile(r"(?m)^(?:#+|-) ")


class Fact(BaseModel, frozen=True):
    text: str  # a checked claim, or a contact
    quote: str
    url: str
    day: date
    is_dated: bool  # by its page; otherwise `day` is when it was read

    @classmethod
    def of(cls, text: str, *quotes: Quote) -> "Fact":
        return cls.on(quotes[0].page, text, GAP.join(quote.text for quote in quotes))

    @classmethod
    def on(cls, page: Page, text: str, quote: str) -> "Fact":
        """Return a fact from any part of a page, such as a link."""
        day = page.dated or page.read_at.date()
        return cls(text=text, quote=quote, url=page.url, day=day, is_dated=page.dated is not None)

    @property
    def wording(self) -> str:
        """The quote as a person saw it, without our marks for headings and list items."""
        return _LINE_MARK.sub("", self.quote)

    @property
    def when(self) -> str:
        return f"{'as of' if self.is_dated else 'read'} {self.day}"


class Verdict(BaseModel, frozen=True):
    criterion: Criterion
    outcome: Outcome = "unclear"
    fact: Fact | None = None
    size: str = ""  # "too large" or "too small"
    doubt: str = ""  # why a model suspects that an exclusion applies

    @property
    def objection(self) -> str:
        """Why it rules the company out, if it does."""
        match self.criterion.kind, self.outcome:
            case "must", "no":
                return self.size or f"not “{self.criterion.text}”"
            case "exclude", "yes":
                return f"excluded as “{self.criterion.text}”"
        return ""


class Address(BaseModel, frozen=True):
    street: str = ""
    city: str = ""
    state: str = ""
    postal_code: str = ""


class Cell(BaseModel, frozen=True):
    """A company's answer in a column that the user has added."""

    question: str
    fact: Fact | None = None


class Company(BaseModel, frozen=True):
    version: int = 2
    identity: Identity
    url: str
    checked: date
    verdicts: tuple[Verdict, ...]
    pages: tuple[str, ...] = ()  # its own that were read
    is_given: bool = False  # from the user's own list, so it is shown even if it does not fit
    does: Fact | None = None
    address: Fact | None = None
    address_parts: Address = Address()
    size: Fact | None = None
    email: Fact | None = None
    phone: Fact | None = None
    contact_page: str = ""
    linkedin: Fact | None = None
    person: Fact | None = None
    reason: Fact | None = None  # to get in touch now
    cells: tuple[Cell, ...] = ()

    def replace(self, **changes: object) -> "Company":
        return self.model_copy(update=changes)

    def under(self, criteria: Sequence[Criterion]) -> "Company":
        """Return the company with one verdict for each of these criteria, and no others."""
        known = {each.criterion.key: each for each in self.verdicts}
        return self.replace(
            verdicts=tuple(
                known[criterion.key].model_copy(update={"criterion": criterion})
                if criterion.key in known
                else Verdict(criterion=criterion, outcome="not checked")
                for criterion in criteria
            )
        )

    @property
    def questions(self) -> list[str]:
        """The added columns that have been looked up for it, with or without an answer."""
        return [cell.question for cell in self.cells]

    @property
    def unchecked(self) -> list[Criterion]:
        return [each.criterion for each in self.verdicts if each.outcome == "not checked"]

    @property
    def suspicions(self) -> list[Verdict]:
        excluding = (each for each in self.verdicts if each.criterion.kind == "exclude")
        return [each for each in excluding if each.outcome == "suspected"]

    @property
    def status(self) -> Status:
        if self.objection:
            return "no fit"
        if self.suspicions:
            return "possibly excluded"
        is_open = any(each.kind == "exclude" for each in self.unchecked)
        return "match" if self._musts == {"yes"} and not is_open else "unclear"

    @property
    def facts(self) -> list[Fact]:
        profile = (self.does, self.address, self.size, self.person, self.email, self.phone)
        verdicts, cells = (v.fact for v in self.verdicts), (cell.fact for cell in self.cells)
        return [fact for fact in (*verdicts, self.reason, *profile, *cells) if fact]

    @property
    def objection(self) -> str:
        found = next(filter(None, (verdict.objection for verdict in self.verdicts)), "")
        return found or ("" if self._musts & {"yes", "not checked"} else NO_EVIDENCE)

    @property
    def is_match(self) -> bool:
        return self.status == "match"

    @property
    def fit(self) -> int:
        """The share of the criteria that are proven, in percent. A must-have counts twice."""
        weighed = [(WEIGHTS[each.criterion.kind], each.outcome == "yes") for each in self.verdicts]
        return round(100 * sum(w for w, is_met in weighed if is_met) / sum(w for w, _ in weighed))

    @property
    def _musts(self) -> set[Outcome]:
        return {each.outcome for each in self.verdicts if each.criterion.kind == "must"}


class Candidate(BaseModel, frozen=True):
    url: str = ""  # with no scheme if a list gives only the domain, and empty if only the name
    name: str = ""
    source: str = ""  # the list that it is on
    is_list: bool = False  # by its title and snippet
    is_private: bool = False  # from the user's file, so that nothing about it may be searched

    @property
    def key(self) -> str:
        return site_of(urljoin("https:", self.url)) if self.url else key(self.name)


class Pool(BaseModel, frozen=True):
    """Where a search left off."""

    version: int = 1
    most: int
    condition: str = ""
    criteria: tuple[Criterion, ...] = ()  # those that the condition adds
    queries: tuple[str, ...] = ()
    waiting: tuple[Candidate, ...] = ()
    seen: tuple[str, ...] = ()  # candidates and lists that need no second look
    sorted_by: tuple[str, ...] = ()  # the demands by which hits were passed over

    def under(self, criteria: Sequence[Criterion]) -> "Pool":
        """Return the pool for these criteria. If a demand has gone, every hit counts again."""
        demands = tuple(f"{each.kind} {each.key}" for each in criteria if each.kind != "nice")
        forgotten = {} if set(self.sorted_by) <= set(demands) else {"queries": (), "seen": ()}
        return self.model_copy(update={"sorted_by": demands, **forgotten})
