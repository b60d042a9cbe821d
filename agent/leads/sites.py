"""Reading what a company says about itself, and what others say about it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from twosource.agent.conversation import stored
from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import discovery, identity
from twosource.agent.leads.excerpts import Excerpt
from twosource.agent.leads.identity import Identity
from twosource.agent.leads.records import Company
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import attempt
from twosource.agent.text import spans
from twosource.agent.text.spans import Span
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.search import Query
from twosource.storage import sources

OUTSIDE_PAGES = 2
MOST_MENTIONS = 4
SECTIONS = [
    re.compile(rf"(?i)\b(?:{words})\b")
    for words in (
        "about|[üu]e?ber.uns|unternehmen|who.we.are|our.story|company|[àa].propos|chi.siamo",
        "imprint|impressum|legal.notice|mentions.l[ée]gales|aviso.legal|colofon",
        "careers?|jobs?|karriere|stellen(?:angebote)?|vacancies|join.us|emplois?",
        "contacts?|kontakt|contacto|contatti|get.in.touch",
    )
]
CONTACT = SECTIONS[-1]


class Site(NamedTuple):
    identity: Identity
    pages: list[Page]  # the home page first, if it could be read


def visit(run: Run, url: str) -> Site:
    """Read the home page, the page that found the company, and about, imprint, careers, contact.

    Raises ServiceError if neither of the first two can be read.
    """
    if url.startswith("//"):  # only a domain is known
        try:
            return visit(run, f"https:{url}")
        except ServiceError:
            return visit(run, f"http:{url}")
    starts = dict.fromkeys([discovery.home_of(url), url])
    outcomes = parallel_map(lambda each: attempt(run, run.gateway.read_whole, each), starts)
    if not (first := [page for page in outcomes if isinstance(page, Page) and not page.snapshot]):
        run.gateway.read_whole(url)  # raises what the journal has for it
        raise ServiceError("gone", "Only an archive has the site.")
    found = (*first, *_read_all(run, _sections(first[0])))
    pages = list({p.url: p for p in found if site_of(p.url) == site_of(first[0].url)}.values())
    return Site(identity.identify(pages, url), pages)


def revisit(run: Run, company: Company, run_id: str) -> Site:
    """Return a company's pages as that run stored them, or else from the web. Raises as `visit`."""
    urls = dict.fromkeys([company.url, *company.pages, *(fact.url for fact in company.facts)])
    rows = filter(None, (run.db.wait(sources.get(run.db, run_id, url)) for url in urls))
    pages = [run.gateway.admit(stored.page_of(row)) for row in rows]
    own = [page for page in pages if site_of(page.url) in company.identity.domains]
    return Site(company.identity, own or visit(run, company.url).pages)


def contact_page(site: Site) -> str:
    """Return the contact page, even if it could not be read: a form often needs JavaScript."""
    read = (page.url for page in site.pages if CONTACT.search(_path(page.url)))
    return _section(site.pages[0], CONTACT) or next(read, "")


def elsewhere(run: Run, company: Identity, asked: Sequence[str], source: str) -> list[Excerpt]:
    """What other sites say of this very company: they must point to its domain."""
    query = Query(text=f"{company.name} {company.domain} {' '.join(asked)}"[:300])
    try:
        found = [hit.url for hit in run.gateway.search(query).hits]
    except ServiceError as error:
        run.log.notice(str(error), "partial")
        found = []
    others = [url for url in found if site_of(url) not in company.domains][:OUTSIDE_PAGES]
    pages = _read_all(run, dict.fromkeys(filter(None, [source, *others])))
    about = [Excerpt(page, _mentions(page, company)) for page in pages if _means(page, company)]
    return [excerpt for excerpt in about if excerpt.parts]


def _sections(home: Page) -> list[str]:
    return list(dict.fromkeys(filter(None, (_section(home, section) for section in SECTIONS))))


def _section(home: Page, section: re.Pattern[str]) -> str:
    own = (link for link in home.links if site_of(link.url) == site_of(home.url))
    found = (k.url for k in own if section.search(f"{k.text[:30]} {_path(k.url)}"))
    return min((url for url in found if url.startswith("http")), key=len, default="")


def _path(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2]


def _read_all(run: Run, urls: Iterable[str]) -> list[Page]:
    def read(url: str) -> Page | None:
        try:
            return run.gateway.read_whole(url)
        except ServiceError:
            return None

    return [page for page in parallel_map(read, urls) if page and not page.snapshot]


def _means(page: Page, company: Identity) -> bool:
    """Whether a page points to the company, and to no namesake."""
    linked = set(discovery.outward_links(page))
    label = identity.label(company.domain)
    namesakes = {s for s in linked if identity.label(s) == label} - company.domains
    written = re.search(rf"(?i)(?<![\w-]){re.escape(company.domain)}(?![\w-]|\.\w)", page.text)
    return bool(linked & company.domains or written) and not namesakes - set(company.links)


def _mentions(page: Page, company: Identity) -> list[Span]:
    """The lines that name the company, or stand under a heading that does."""
    name = identity.key(company.name.removesuffix(company.domain)) or identity.label(company.domain)
    lines = (
        Span(*line.span()) for line in re.finditer(r"(?m)^[^#\n].{0,600}", page.text[:100_000])
    )
    return [
        line
        for line in lines
        if name
        in identity.key(f"{spans.heading_above(page.text, line.start)} {line.of(page.text)}")
    ][:MOST_MENTIONS]
