"""Reading what a company says about itself, and what others say about it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import discovery, identity
from twosource.agent.leads.identity import Identity
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.run import Run
from twosource.agent.text import ranking, spans
from twosource.agent.text.spans import Span
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.search import Query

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
# Where a page speaks of size, seat and jobs, even if not in the criteria's language.
CUES = "employees staff team founded based hiring Mitarbeiter gegründet Sitz suchen GmbH"


class Site(NamedTuple):
    identity: Identity
    pages: list[Page]  # the home page first


class Excerpt(NamedTuple):
    page: Page
    parts: list[Span]


def visit(run: Run, url: str) -> Site:
    """Home, about, imprint, careers and contact. Raises ServiceError if the first is unreadable."""
    home = run.gateway.read_whole(url)
    if home.snapshot:
        raise ServiceError("gone", "Only an archive has the site.")
    others = [p for p in _read_all(run, _sections(home)) if site_of(p.url) == site_of(home.url)]
    pages = list({page.url: page for page in (home, *others)}.values())
    return Site(identity.identify(pages, url), pages)


def excerpts(site: Site, asked: Sequence[str], chars: int) -> list[Excerpt]:
    """Each page's best passages, out of `chars` for a site of one page and twice that for more."""
    share = min(chars, 2 * chars // len(site.pages))
    return [Excerpt(p, ranking.best_passages(p.text, [*asked, CUES], share)) for p in site.pages]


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
    own = [link for link in home.links if site_of(link.url) == site_of(home.url)]
    own.sort(key=lambda link: len(link.url))
    found = (
        next((k.url for k in own if section.search(f"{k.text[:30]} {_path(k.url)}")), "")
        for section in SECTIONS
    )
    return list(dict.fromkeys(filter(None, found)))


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
