"""A lead's profile. A model points at values, and code keeps only those that the pages have."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.quotes import Quote
from twosource.agent.leads import amounts, contacts, excerpts, identity, sites
from twosource.agent.leads.excerpts import Excerpt
from twosource.agent.leads.identity import Identity
from twosource.agent.leads.records import Address, Company, Fact
from twosource.agent.leads.sites import Site
from twosource.agent.leads.verifying import Claim
from twosource.agent.text import figures, spans, words
from twosource.integrations.pages import Page

RECENT = timedelta(days=365)
PHONES_TRIED = 2
LONGEST_VALUE = 160
ADDRESS_CHARS = 80  # after its street
_LINKEDIN = re.compile(r"https?://(?:\w+\.)?linkedin\.com/company/([\w%.&-]+)")


class Remark(BaseModel, frozen=True):
    text: str = ""
    quote: str = ""


class Profile(BaseModel, frozen=True):
    """What a model says of a company. None of it is checked yet."""

    name: str = ""
    legal_name: str = ""
    does: Remark = Remark()
    address: Address = Address()
    size: str = ""
    person: str = ""
    role: str = ""
    signal: Remark = Remark()


class Value(NamedTuple):
    """Fields of a company or its identity, to be set if the verifier upholds the claim."""

    fields: dict[str, object]
    claim: Claim | None = None  # None if code alone has settled it


def values(site: Site, said: Profile, shown: list[Excerpt], today: date) -> list[Value]:
    """Return the values that code has found on the company's own pages, the better ones first."""
    return [
        *_names(site, said, shown),
        *_in_words("does", "What it does", said.does, shown),
        *_signal(said.signal, shown, today),
        *_address(said.address, shown),
        *_size(said.size, shown),
        *_person(said, shown),
        *_contacts(site),
    ]


def filled(company: Company, found: list[Value], upheld: set[Claim]) -> Company:
    fields: dict[str, object] = {}
    for value in reversed(found):
        fields |= value.fields if value.claim is None or value.claim in upheld else {}
    names = {key: fields.pop(key) for key in list(fields) if key in Identity.model_fields}
    return company.replace(identity=company.identity.model_copy(update=names), **fields)


def _names(site: Site, said: Profile, shown: list[Excerpt]) -> Iterator[Value]:
    """Yield names that a page's text has. One in a title alone must be like the domain."""
    domain = site.identity.domain
    for field, meaning in (("name", "business name"), ("legal_name", "legal name")):
        name = checks.tidy(getattr(said, field))
        if len(name) > identity.LONGEST_NAME or identity.is_host(name, domain):
            continue
        quote = excerpts.exact(shown, name) or excerpts.anywhere(site.pages, name)
        title = next((page.title for page in site.pages if words.holds(page.title, name)), "")
        if not (quote or (title and identity.leads_to(name, domain))):
            continue
        if identity.key(name) == identity.label(domain):
            yield Value({field: name})
        else:
            text = f"The site's owner uses “{name}” as its {meaning}, not just as a search phrase."
            quotes, evidence = (quote,) if quote else (), title and f"Page title: {title}"
            yield Value({field: name}, Claim(text, quotes, evidence))


def _in_words(field: str, label: str, said: Remark, shown: list[Excerpt]) -> Iterator[Value]:
    text, quote = checks.tidy(said.text), excerpts.quote(shown, said.quote)
    if quote and 0 < len(text) <= LONGEST_VALUE and not checks.veto(text, [quote]):
        claim = Claim(f"{label}: {text}", (quote,), f"Page title: {quote.page.title}")
        yield Value({field: Fact.of(text, quote)}, claim)


def _signal(said: Remark, shown: list[Excerpt], today: date) -> Iterator[Value]:
    """Yield a reason to get in touch, dated by its quote or else its page, unless it is old."""
    for value in _in_words("reason", "A recent or current event at it", said, shown):
        fact = value.fields["reason"]
        assert isinstance(fact, Fact)
        days = [day for figure in figures.find(fact.quote) for day in figure.days[:1] if day.year]
        since, latest = today - RECENT, max(days, default=None)
        if latest and latest.month:
            with suppress(ValueError):
                day = date(latest.year, latest.month, latest.day or 1)
                fact = fact.model_copy(update={"day": min(day, today), "is_dated": True})
        if fact.day >= since and not (latest and latest.year < since.year):
            yield Value({"reason": fact}, value.claim)


def _address(said: Address, shown: list[Excerpt]) -> Iterator[Value]:
    """Yield the parts that stand together with the street, or else with the city."""
    parts = {name: checks.tidy(text) for name, text in said}
    anchor = parts["street"] or parts["city"]
    starts = (each for each in excerpts.quotes(shown) if words.holds(each.text, anchor))
    places = [place for start in starts for place in _with_next_lines(start)]
    if not places:
        return
    quote = max(places, key=lambda each: sum(words.holds(each.text, p) for p in parts.values()))
    held = {name: text for name, text in parts.items() if words.holds(quote.text, text)}
    text = ", ".join(held.values())
    fields = {"address": Fact.of(text, quote), "address_parts": Address(**held)}
    yield Value(dict(fields), Claim(f"It has an office at: {text}", (quote,)))


def _with_next_lines(quote: Quote) -> list[Quote]:
    """Return a quote, and then ever longer ones, since an address may run over several lines."""
    text, reach = quote.page.text, quote.end + ADDRESS_CHARS
    following = spans.sentences(text, spans.Span(quote.end, min(reach, len(text))))
    ends = [each.end for each in following if quote.end < each.end <= reach]
    return [quote, *(quote.model_copy(update={"end": end}) for end in ends)]


def _size(size: str, shown: list[Excerpt]) -> Iterator[Value]:
    size = checks.tidy(size)
    if amounts.bounds(size) and (quote := excerpts.exact(shown, size)):
        yield Value({"size": Fact.of(size, quote)}, Claim(f"Its headcount: {size}", (quote,)))


def _person(said: Profile, shown: list[Excerpt]) -> Iterator[Value]:
    name, role = checks.tidy(said.person), checks.tidy(said.role)
    quote = excerpts.exact(shown, name)
    if quote and words.holds(f"{quote.before[-40:]} {quote.text} {quote.after[:25]}", role):
        claim = Claim(f"{name} works there today, as {role}.", (quote,))
        yield Value({"person": Fact.of(f"{name}, {role}", quote)}, claim)


def _emails(pages: list[Page], label: str) -> Iterator[Fact]:
    """Yield the mailboxes that are written out, and then those behind an icon or a button."""
    for page in pages:
        yield from (Fact.of(each.value, each.quote) for each in contacts.emails(page, label))
    for page in pages:
        for address in contacts.linked_emails(page, label):
            yield Fact.on(page, address, f"mailto:{address}")


def _contacts(site: Site) -> Iterator[Value]:
    """Yield what code finds. The verifier tells the firm's phone from its web designer's."""
    company, pages = site.identity, site.pages[::-1]  # the contact page first
    label = identity.label(company.domain)
    for email in _emails(pages, label):
        mailbox, _, domain = email.text.partition("@")
        owners = (identity.label(domain), identity.key(mailbox))
        if any(label in owner for owner in owners) or owners[0] == identity.key(company.name):
            yield Value({"email": email})
    phones = [each for page in pages for each in contacts.phones(page)]
    for number, _ in Counter(each.value for each in phones).most_common(PHONES_TRIED):
        phone = next(each for each in phones if each.value == number)
        claim = Claim(f"Its own site gives {phone.written} as its phone number.", (phone.quote,))
        yield Value({"phone": Fact.of(number, phone.quote)}, claim)
    links = {
        m[1].lower(): (p, m[0]) for p in pages for k in p.links if (m := _LINKEDIN.match(k.url))
    }
    for slug, (page, url) in links.items():
        if len(links) == 1 or identity.resembles(slug, company.domain):
            yield Value({"linkedin": Fact.on(page, url, url)})
    yield Value({"contact_page": sites.contact_page(site)})
