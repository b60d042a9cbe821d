"""References in three styles, from what a page states about itself. Nothing is filled in."""

import re
from datetime import date
from typing import Literal

from twosource.agent.evidence.independence import site_of
from twosource.agent.report.document import Line, Span, joined, line, link
from twosource.integrations.pages import Page

Style = Literal["apa", "mla", "chicago"]
NAMES: dict[Style, str] = {"apa": "APA", "mla": "MLA", "chicago": "Chicago"}

MONTHS = "January February March April May June July August September October November December"
MLA_MONTHS = "Jan. Feb. Mar. Apr. May June July Aug. Sept. Oct. Nov. Dec."
PERSON = re.compile(r"((?:[^\W\d_][\w'’.-]* ){1,2})([^\W\d_][\w'’-]+)")
BODY = re.compile(
    r"\b(?:the|of|team|staff|news|press|editors?|inc|ltd|gmbh|group|agency|office|institute"
    r"|university|department|organi[sz]ation|association|foundation|bank|council|media)\b",
    re.IGNORECASE,
)


def reference(page: Page, style: Style) -> Line:
    """Return a page's reference. With no author the title leads; with no date, the day read."""
    address = line(link(page.url, page.url) if page.is_linkable else "")
    parts = {"apa": _apa, "mla": _mla, "chicago": _chicago}[style](page, address)
    return joined(map(line, parts), " ")


def _apa(page: Page, address: Line) -> list[str | Line]:
    names = [_inverted(author, initials=True) for author in page.authors]
    authors = _stop(", & ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])))
    day = page.published
    when = f"({day.year}, {_month(day, MONTHS)} {day.day})." if day else "(n.d.)."
    title = line(Span(text=page.title, italic=True), ".")
    retrieved = "" if day else f"Retrieved {_american(page.read_at.date())}, from"
    opening: list[str | Line] = [authors, when, title] if authors else [title, when]
    return [*opening, f"{site_of(page.url)}.", retrieved, address]


def _mla(page: Page, address: Line) -> list[str | Line]:
    authors = _listed(page.authors[:2]) if len(page.authors) < 3 else _listed(page.authors[:1])
    authors += ", et al" if len(page.authors) > 2 else ""
    when = f"{_european(page.published)}," if page.published else ""
    accessed = f"Accessed {_european(page.read_at.date())}."
    site = line(Span(text=site_of(page.url), italic=True), ",")
    return [_stop(authors), _quoted(page), site, when, line(address, "."), accessed]


def _chicago(page: Page, address: Line) -> list[str | Line]:
    day = page.published
    when = f"{_american(day)}." if day else f"Accessed {_american(page.read_at.date())}."
    site = f"{site_of(page.url)}."
    return [_stop(_listed(page.authors)), _quoted(page), site, when, line(address, ".")]


def _listed(authors: tuple[str, ...]) -> str:
    names = [*map(_inverted, authors[:1]), *authors[1:]]
    return ", and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _inverted(author: str, initials: bool = False) -> str:
    person = None if BODY.search(author) else PERSON.fullmatch(author)
    if not person:
        return author
    given = person[1].split()
    return f"{person[2]}, {' '.join(f'{name[0]}.' if initials else name for name in given)}"


def _quoted(page: Page) -> str:
    return f"“{_stop(page.title)}”"


def _stop(text: str) -> str:
    return text if not text or text[-1] in ".?!" else f"{text}."


def _month(day: date, names: str) -> str:
    return names.split()[day.month - 1]


def _american(day: date) -> str:
    return f"{_month(day, MONTHS)} {day.day}, {day.year}"


def _european(day: date) -> str:
    return f"{day.day} {_month(day, MLA_MONTHS)} {day.year}"
