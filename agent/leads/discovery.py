"""Finding candidates: searches lead to companies, and to lists that name more of them."""

import re
from collections.abc import Sequence
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel

from twosource.agent.evidence.checks import tidy
from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import headcount, identity
from twosource.agent.leads.criteria import Criterion
from twosource.agent.leads.records import Candidate
from twosource.agent.research.search import reading_order, search_all
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, failures
from twosource.agent.text import addresses, ranking
from twosource.integrations.pages import Page
from twosource.integrations.search import Query, Results

QUERIES_A_ROUND = 5
MOST_NAMED = 25  # companies that a model takes from one list
LIST_SITES = 4  # a page that points to this many other sites may be a list
PLATFORMS = frozenset({
    "facebook", "instagram", "linkedin", "xing", "twitter", "x", "youtube", "youtu", "tiktok",
    "pinterest", "reddit", "wikipedia", "google", "goo", "apple", "whatsapp", "wa", "t", "github",
    "medium", "amazon", "ebay", "archive", "europa", "crunchbase", "yelp", "trustpilot", "indeed",
    "glassdoor", "kununu", "stepstone",
})  # fmt: skip
_LIST_TITLE = re.compile(
    r"(?i)\b(?:top \d+|\d+ (?:best|top|leading|largest|besten|größten)|list of|liste|ranking"
    r"|directory|\w*verzeichnis|branchenbuch)\b"
)

PageKind = Literal["company", "list", "other"]


class LeadQueries(BaseModel, frozen=True):
    queries: list[str]


class Named(BaseModel, frozen=True):
    name: str
    site: str


class Listing(BaseModel, frozen=True):
    kind: PageKind
    companies: list[Named]


PLANNER = Role("lead_queries", "strong", LeadQueries, max_output_tokens=250)
SCOUT = Role("lead_lists", "fast", Listing, max_output_tokens=900)


def plan(run: Run, criteria: Sequence[Criterion], tried: Sequence[str]) -> list[str]:
    """Queries that have not been tried. Code makes one, so that a poor model still searches."""
    musts = [c.text for c in criteria if c.kind == "must" and not headcount.is_all_of(c.text)]
    planned = attempt(
        run, lambda: PLANNER.ask(run, criteria=criteria, tried=tried, most=QUERIES_A_ROUND)
    )
    if isinstance(planned, Failure):
        run.log.notice(planned.message, "failed")
    texts = [" ".join(musts), *([] if isinstance(planned, Failure) else planned.queries)]
    fresh = dict.fromkeys(tidy(text)[:200] for text in texts)
    return [text for text in fresh if text and text not in tried][: QUERIES_A_ROUND + 1]


def hits(run: Run, queries: Sequence[str]) -> list[str] | None:
    """URLs, best first. None if a search failed and the others found nothing."""
    asked = [Query(text=text) for text in queries]
    outcomes = search_all(run, [Query(text=queries[0], companies=True), *asked[1:]])
    urls = reading_order(outcome for outcome in outcomes if isinstance(outcome, Results))
    for failure in failures(outcomes):
        run.log.notice(failure.message, "partial" if urls else "failed")
    return None if failures(outcomes) and not urls else urls


def scout(run: Run, url: str, criteria: Sequence[Criterion]) -> tuple[PageKind, list[Candidate]]:
    """What a page is, and the companies that it lists. Raises as the gateway does."""
    page = run.gateway.read_whole(url)
    links = outward_links(page)

    def ask(room: float) -> Listing:
        chars = int(2 * run.config.passage_chars * room)
        parts = ranking.best_passages(page.text, [each.text for each in criteria], chars)
        excerpts = [part.of(page.text) for part in parts]
        sites = list(links)[: chars // 80]
        return SCOUT.ask(
            run, criteria=criteria, page=page, excerpts=excerpts, sites=sites, most=MOST_NAMED
        )

    listing = shrink_until_fits(run, ask)
    if listing.kind == "company" and not is_list(page):
        return "company", []
    found = [_candidate(named, page, links) for named in listing.companies[:MOST_NAMED]]
    if listing.kind == "list" or is_list(page):  # a long list has more than a model has seen
        found += [Candidate(url=home, source=page.url) for home in links.values()]
    return "list", list(filter(None, found))


def website(run: Run, name: str, about: str) -> str | None:
    """The site of a company that a list only names. Raises as the gateway does."""
    results = run.gateway.search(Query(text=f"{name} {about}"[:200], companies=True))
    urls = (hit.url for hit in results.hits if not is_platform(site_of(hit.url)))
    return next((home_of(url) for url in urls if identity.resembles(name, site_of(url))), None)


def is_list(page: Page) -> bool:
    return bool(_LIST_TITLE.search(page.title)) and len(outward_links(page)) >= LIST_SITES


def is_platform(domain: str) -> bool:
    return identity.label(domain) in PLATFORMS


def home_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/"


def is_home(url: str) -> bool:
    return bool(re.fullmatch(r"/?|/[a-z]{2}(?:-\w\w)?/?|/index\.\w+", urlsplit(url).path))


def outward_links(page: Page) -> dict[str, str]:
    """The home page of each other site that a page links to, by domain."""
    homes = {site_of(link.url): home_of(link.url) for link in page.links}
    own = ("", site_of(page.url))
    return {site: home for site, home in homes.items() if site not in own and not is_platform(site)}


def _candidate(named: Named, page: Page, links: dict[str, str]) -> Candidate | None:
    """Only a site or a name that the page itself has."""
    name, site = tidy(named.name), site_of(f"https://{named.site.split('://')[-1]}")
    if site in links:
        return Candidate(url=links[site], source=page.url)
    if "." in site and site != site_of(page.url) and addresses.is_among(site, page.text):
        return None if is_platform(site) else Candidate(url=f"https://{site}/", source=page.url)
    is_named = 2 < len(name) <= identity.LONGEST_NAME and name.lower() in page.text.lower()
    if not is_named or any(identity.resembles(name, linked) for linked in links):
        return None
    return Candidate(name=name, source=page.url)
