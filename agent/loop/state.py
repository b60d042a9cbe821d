"""What one tool loop has seen and saved. It lives outside the model's context."""

import logging
import re
from collections.abc import Iterable
from functools import cached_property

from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.pages import private_words
from twosource.agent.report.answer import Appendix
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure
from twosource.agent.text import addresses
from twosource.integrations.domains import canonical
from twosource.integrations.pages import Page
from twosource.skills import Library, load

log = logging.getLogger(__name__)

STANDARD_ENDPOINT = re.compile(r"(https?://[^/]+)/(?:products\.json|wp-json/wp/v2/(?:posts|pages))")


class Refusal(Exception):
    """A tool will not do what was asked. The message tells the model why."""


class NothingFound(Exception):
    """A tool came up empty. As after an error, the model may try another way."""


class LoopState:
    def __init__(self, run: Run, question: str, known: Evidence, queries: Iterable[str]) -> None:
        self.run = run
        self.question = question
        self.saved: list[Finding] = []
        self.queries = list(queries)
        self.has_used_tools = False
        self.not_found: list[str] = []  # as the model put it, unchecked
        self.failures: list[Failure] = []  # of the services behind its tools
        self.appendices: list[Appendix] = []
        self.is_list_enough = False  # an appendix is itself what was asked for
        self.chars = run.config.passage_chars  # for each tool's output in this round
        self._start = known
        self._pages: dict[str, Page] = {}
        self._redirects: dict[str, str] = {}
        self._known: set[object] = set()
        self._given: set[str] = set()
        self._private: list[str] = []
        self.offer(addresses.urls(f"{run.question}\n{question}"))
        for page in known.pages:
            self.add(page)

    @cached_property
    def skills(self) -> Library:
        """Read afresh for each loop, so that a new file needs no restart."""
        library = load(self.run.config.skills_dir)
        for warning in library.warnings:
            log.warning("run %s: %s", self.run.spec.id, warning)
        return library

    @property
    def knowledge(self) -> int:
        """Grows whenever a tool brings something new."""
        return len(self._known)

    @property
    def pages(self) -> list[Page]:
        """In an order that does not depend on which thread was first."""
        later = (page for _, page in sorted(self._pages.items()) if page not in self._start.pages)
        return [*self._start.pages, *later]

    def learn(self, *things: object) -> None:
        self._known.update(things)

    def offer(self, urls: Iterable[str]) -> None:
        """Note URLs that the model was given word for word."""
        given = {url.partition("#")[0] for url in urls}
        self._given |= given
        self.learn(*given)

    def add(self, page: Page) -> None:
        self._pages[page.url] = page
        self.offer([page.url])
        if page.private:
            self.saw_private(f"{page.title}\n{page.text}")

    def reached(self, url: str, page: Page) -> Page:
        """Remember where a URL led, so that either address names the page."""
        self._redirects[canonical(url)] = canonical(page.url)
        return page

    def saw_private(self, text: str) -> None:
        self._private.append(text)
        self.offer(addresses.urls(text))

    def pages_at(self, url: str) -> list[Page]:
        """The readings of a URL: the very one first, then its data and its snapshots."""
        pages = sorted(self.pages, key=lambda page: page.url != url)
        wanted = canonical(url)
        found = [
            page
            for page in pages
            if canonical(page.url) in (wanted, self._redirects.get(wanted))
            or (page.snapshot and canonical(page.url).endswith(wanted))
        ]
        if not found:
            raise Refusal("That page has not been read in this research. Read it first.")
        return found

    def check_url(self, url: str) -> None:
        """A made-up URL could carry private text to any server."""
        if endpoint := STANDARD_ENDPOINT.fullmatch(url):
            self.check_site(endpoint[1])
        elif self._private and url.partition("#")[0] not in self._given:
            raise Refusal("Private material is open, so only URLs shown to you can be fetched.")

    def check_site(self, site: str) -> None:
        if self._private and not addresses.is_among(site, " ".join(self._given)):
            raise Refusal("Private material is open, so only sites shown to you can be listed.")

    def check_query(self, text: str) -> None:
        if leaked := private_words(text, self.run.typed, self.pages, self._private):
            raise Refusal(f"These words come from private material: {', '.join(leaked)}.")

    def evidence(self) -> Evidence:
        """Return all that is known. What the loop saved comes first: it went after the gaps."""
        return Evidence(self.pages, self.saved).plus(self._start)
