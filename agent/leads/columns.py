"""A column that the user adds: one question, answered for each lead with a quote."""

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import discovery, excerpts, identity, verifying
from twosource.agent.leads.records import Cell, Company, Fact
from twosource.agent.leads.sites import Site
from twosource.agent.leads.verifying import Claim
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.text import words
from twosource.integrations.pages import Link, Page

EXCERPT_CHARS = 2400
MOST_LINKS = 15
LONGEST_VALUE = 160


class ColumnValue(BaseModel, frozen=True):
    value: str
    quote: str = ""


READER = Role("lead_column", "fast", ColumnValue, max_output_tokens=200)


def fill(run: Run, company: Company, site: Site, question: str) -> Company:
    """Return the company with its answer, or an empty cell. Raises as the gateway does."""
    others = (cell for cell in company.cells if cell.question != question)
    cell = Cell(question=question, fact=_answer(run, site, question))
    return company.replace(cells=(*others, cell))


def _answer(run: Run, site: Site, question: str) -> Fact | None:
    shown, links = excerpts.choose(site.pages, [question], EXCERPT_CHARS), _links(site)
    said = READER.ask(run, question=question, excerpts=shown, links=list(links))
    value = checks.tidy(said.value)
    text = f"The answer to “{question}” is: {value}"
    if not 0 < len(value) <= LONGEST_VALUE:
        return None
    if (quote := excerpts.quote(shown, said.quote)) and not checks.veto(value, [quote], question):
        claim, fact = Claim(text, (quote,)), Fact.of(value, quote)
    elif written := next((k for k in links if words.holds(k, said.quote) and _shows(k, value)), ""):
        page, link = links[written]
        claim = Claim(text, evidence=f"Its site has this link: {written}")
        fact = Fact.on(page, value, f"{link.text} ({link.url})".strip())
    else:
        run.log.reject(text, "the quote is not on the page")
        return None
    return fact if verifying.upheld(run, site.identity, [claim]) else None


def _shows(link: str, value: str) -> bool:
    """Tell whether a link has the value, or its domain the name that the value opens with."""
    name = identity.key(value.partition(" ")[0])
    is_in_domain = len(name) > 3 and name in identity.key(link.rpartition(" ")[2])
    return words.holds(link, value) or (is_in_domain and not checks.veto(value, (), link))


def _links(site: Site) -> dict[str, tuple[Page, Link]]:
    """Return one link to each other site, as a model is shown it. Tools often show only there."""
    found = {
        domain: (page, link)
        for page in site.pages
        for link in page.links
        if (domain := site_of(link.url)) and domain not in site.identity.domains
        if not discovery.is_platform(domain)
    }
    pairs = list(found.items())[:MOST_LINKS]
    return {f"{link.text[:40]} → {domain}": (page, link) for domain, (page, link) in pairs}
