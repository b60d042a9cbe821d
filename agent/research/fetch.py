"""Fetching pages in parallel, with spares for those that fail and no waiting for stragglers."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache, partial
from typing import NamedTuple

from twosource.agent.evidence.independence import site_of
from twosource.agent.research import scans
from twosource.agent.runtime.parallel import calls_are_queued, parallel_map, start_call
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt, failures
from twosource.agent.text import addresses
from twosource.integrations.domains import host_of
from twosource.integrations.pages import Page
from twosource.integrations.pages.pool import shared_pool

MOST_LINKS = 5
SPARES = 0.25  # about a fifth of pages fail
MOST_TRIES = 4  # for each page wanted
SLOW_SECONDS = 3.0  # after which a spare is fetched beside a page
GRACE_SECONDS = 1.5  # for the last pages, once there are enough


class Quota(NamedTuple):
    pages: int
    sites: int

    def lacking(self, urls: Iterable[str]) -> int:
        """How many more pages it takes, at the least."""
        read = set(urls)
        return max(self.pages - len(read), self.sites - len(set(map(site_of, read))), 0)


class Fetched(NamedTuple):
    pages: list[Page]  # in the order of their URLs
    failures: list[Failure]


def fetch_page(run: Run, url: str) -> Page | Failure:
    return attempt(run, run.gateway.read, url)


def given_pages(run: Run) -> list[Page]:
    """Return the files, and the pages that the question links to. A model reads linked scans."""
    urls = addresses.urls(run.question)[:MOST_LINKS]
    outcomes: list[Page | Failure] = list(run.files)
    outcomes += parallel_map(partial(_given_link, run), urls)
    names = [*(file.title for file in run.files), *map(host_of, urls)]
    for name, outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, Failure):
            run.log.notice(f"{name} could not be read: {outcome.message}", "partial")
    pages = [page for page in outcomes if isinstance(page, Page)]
    for page in (*pages, *run.earlier.pages):
        scans.announce_reading(run, page)
    return pages


def _given_link(run: Run, url: str) -> Page | Failure:
    outcome = fetch_page(run, url)
    is_scan = isinstance(outcome, Failure) and outcome.cause == "scanned"
    return scans.read_link(run, url) if is_scan and run.config.has_model else outcome


def fetch_pages(
    run: Run, urls: list[str], quota: Quota, on_page: Callable[[Page], bool] = lambda _: True
) -> Fetched:
    """Fetch from the top of `urls` until the quota is met.

    `on_page` gets each page as it comes, and says whether it is relevant. Slow pages are left
    behind only when half the quota is.
    """
    announce = cache(on_page)
    raced: dict[str, Page | Failure] = {}

    def race() -> list[str]:
        raced.update(_race(run, urls, quota, announce))
        return [url for url in urls if url in raced]

    in_time = run.journal.choice("pages read", urls, race)
    outcomes = [raced.get(url) or fetch_page(run, url) for url in in_time]
    given = addresses.urls(run.question)[:MOST_LINKS]
    for url, outcome in zip(in_time, outcomes, strict=True):
        if isinstance(outcome, Failure) and outcome.cause == "scanned" and url not in given:
            run.log.notice(f"{url} could not be read: {outcome.message}")  # a person can read it
    pages = {page.url: page for page in outcomes if isinstance(page, Page)}
    for page in pages.values():
        announce(page)
    return Fetched(list(pages.values()), failures(outcomes))


def _race(
    run: Run, urls: list[str], quota: Quota, on_page: Callable[[Page], bool]
) -> dict[str, Page | Failure]:
    """Return the outcome for each URL that was read, or that failed, before the cut-off."""
    waiting = urls[: quota.pages * MOST_TRIES]
    pending: dict[Future[Page | Failure], str] = {}
    ended: dict[str, Page | Failure] = {}
    read: list[str] = []
    relevant = 0

    def start(count: int) -> None:
        for url in waiting[:count]:
            waiting.remove(url)
            pending[start_call(fetch_page, run, url)] = url

    start(most := quota.pages + math.ceil(quota.pages * SPARES))
    cut_off: float | None = None
    while pending and (cut_off is None or time.monotonic() < cut_off):
        patience = SLOW_SECONDS if cut_off is None else cut_off - time.monotonic()
        done, _ = wait(pending, patience, FIRST_COMPLETED)
        for future in done:
            url, page = pending.pop(future), future.result()
            if len(read) >= most and not quota.lacking(read) and relevant * 2 >= quota.pages:
                continue  # spares that were fetched in vain are not paid for again by a model
            ended[url] = page
            if isinstance(page, Page):
                read.append(page.url)
                relevant += on_page(page)
        if len(set(read)) >= quota.pages:  # only other sites can still help
            waiting[:] = [url for url in waiting if site_of(url) not in map(site_of, read)]
        if lacking := quota.lacking(read):
            start(max(lacking - len(pending), 0) if done or _is_overloaded() else lacking)
        elif relevant * 2 < quota.pages:
            continue
        elif len(read) >= most:
            break
        elif cut_off is None:
            cut_off = time.monotonic() + GRACE_SECONDS
    return ended


def _is_overloaded() -> bool:
    """Tell whether pages are slow through our own backlog, to which spares would only add."""
    return calls_are_queued() or shared_pool().is_behind
