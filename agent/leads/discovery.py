"""Finding candidates: searches lead to companies, and to lists that name more of them."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from pydantic import BaseModel

from twosource.agent.evidence.checks import tidy
from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import identity
from twosource.agent.leads.criteria import Audience
from twosource.agent.leads.records import Candidate
from twosource.agent.research.search import reading_order, search_all
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, failures
from twosource.agent.text import addresses, ranking
from twosource.integrations.pages import Page
from twosource.integrations.search import Hit, Query, Results

QUERIES_A_ROUND = 6
MOST_NAMED = 40  # companies that a model takes from one list
PLATFORMS = frozenset({
    "facebook", "instagram", "linkedin", "xing", "twitter", "x", "youtube", "youtu", "tiktok",
    "pinterest", "reddit", "wikipedia", "google", "goo", "apple", "whatsapp", "wa", "t", "github",
    "medium", "amazon", "ebay", "archive", "europa", "crunchbase", "yelp", "trustpilot", "indeed",
    "glassdoor", "kununu", "stepstone",
})  # fmt: skip


class LeadQueries(BaseModel, frozen=True):
    queries: list[str]


class Named(BaseModel, frozen=True):
    name: str
    site: str


class Listing(BaseModel, frozen=True):
    companies: list[Named]


class Shortlist(BaseModel, frozen=True):
    companies: list[int]
    lists: list[int] = []


SORTER = Role("lead_hits", "fast", Shortlist, max_output_tokens=300)
PLANNER = Role("lead_queries", "strong", LeadQueries, max_output_tokens=250)
SCOUT = Role("lead_lists", "fast", Listing, max_output_tokens=1200)


def plan(run: Run, audience: Audience, tried: Sequence[str]) -> list[str]:
    """Return queries that have not been tried. Code makes one, so a poor model still searches."""
    musts = [each.text for each in audience.criteria if each.kind == "must" and not each.is_range]
    planned = attempt(run, PLANNER.ask, run, audience=audience, tried=tried, most=QUERIES_A_ROUND)
    if isinstance(planned, Failure):
        run.log.notice(planned.message, "failed")
    texts = [" ".join(musts), *([] if isinstance(planned, Failure) else planned.queries)]
    fresh = dict.fromkeys(tidy(text)[:200] for text in texts)
    return [text for text in fresh if text and text not in tried][: QUERIES_A_ROUND + 1]


def hits(run: Run, queries: Sequence[str]) -> list[Hit] | None:
    """Return the best hit of each site. None if a search failed and the others found nothing."""
    asked = [Query(text=text) for text in queries]
    outcomes = search_all(run, [Query(text=queries[0], companies=True), *asked[1:]])
    results = [outcome for outcome in outcomes if isinstance(outcome, Results)]
    by_url = {hit.url: hit for result in results for hit in result.hits}
    best: dict[str, Hit] = {}
    for url in reading_order(results):
        best.setdefault(site_of(url), by_url[url])
    for failure in failures(outcomes):
        run.log.notice(failure.message, "partial" if best else "failed")
    found = [hit for site, hit in best.items() if not is_platform(site)]
    return None if failures(outcomes) and not best else found


def shortlist(run: Run, audience: Audience, found: Sequence[Hit]) -> list[Candidate]:
    """Return the hits worth reading by title and snippet, likeliest first, and lists last."""
    said = attempt(run, SORTER.ask, run, audience=audience, hits=found)
    if isinstance(said, Failure):
        return [Candidate(url=hit.url) for hit in found]
    numbered = dict(enumerate(found, 1))
    return [
        Candidate(url=numbered[number].url, is_list=number not in said.companies)
        for number in dict.fromkeys([*said.companies, *said.lists])
        if number in numbered
    ]


def scout(run: Run, url: str, audience: Audience) -> list[Candidate]:
    """Return the companies that a list names. Raises as the gateway does."""
    page = run.gateway.read_whole(url)
    links = outward_links(page)

    def ask(room: float) -> Listing:
        chars = int(run.config.passage_chars * room)
        parts = ranking.best_passages(page.text, [each.text for each in audience.criteria], chars)
        excerpts, sites = [part.of(page.text) for part in parts], list(links)[: chars // 40]
        return SCOUT.ask(
            run, audience=audience, page=page, excerpts=excerpts, sites=sites, most=MOST_NAMED
        )

    named = shrink_until_fits(run, ask).companies[:MOST_NAMED]
    return list(filter(None, (_candidate(each, page, links) for each in named)))


def website(run: Run, name: str, about: str) -> str | None:
    """The site of a company that a list only names. Raises as the gateway does."""
    results = run.gateway.search(Query(text=f"{name} {about}"[:200], companies=True))
    urls = (hit.url for hit in results.hits if not is_platform(site_of(hit.url)))
    return next((home_of(url) for url in urls if identity.resembles(name, site_of(url))), None)


def is_platform(domain: str) -> bool:
    return identity.label(domain) in PLATFORMS


def home_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/"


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
        return None if is_platform(site) else Candidate(url=f"//{site}/", source=page.url)
    is_named = 2 < len(name) <= identity.LONGEST_NAME and name.lower() in page.text.lower()
    if not is_named or any(identity.resembles(name, linked) for linked in links):
        return None
    return Candidate(name=name, source=page.url)
