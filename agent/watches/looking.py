"""One look at what is watched: read its pages again, search, and move the baseline on."""

from collections.abc import Sequence
from typing import NamedTuple

from twosource.agent.evidence.findings import Evidence
from twosource.agent.report.document import shorten
from twosource.agent.research.fetch import fetch_page
from twosource.agent.runtime.parallel import busy, parallel_map
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.watches import differences, reporting, schedule, searching, spotting
from twosource.agent.watches.records import (
    MOST_FACTS,
    MOST_PAGES,
    MOST_SEEN,
    Baseline,
    Known,
    Watch,
    bare,
)
from twosource.agent.watches.reporting import Item
from twosource.agent.watches.spotting import Judged, Spotted
from twosource.integrations.pages import Page

ARCHIVED = "Only an archive's copy could be had."
STAND_IN = "Another text stands in its place: “{text}”"
LITTLE_KEPT, MOST_KEPT = 0.25, 0.75  # of a page's text: it may be another page; it is the same
SHORT_PAGE_CHARS = 200  # so short a page can lose most of its text by one changed fact


class Look(NamedTuple):
    baseline: Baseline  # as it stands afterwards
    items: Sequence[Item] = ()
    unread: dict[str, str] = {}  # noqa: RUF012 - for each address, why
    trouble: str = ""  # why a search or a judgement fell short


def read_again(run: Run, urls: Sequence[str]) -> tuple[dict[str, Page], dict[str, str]]:
    """Return the pages as they are now, and for each of the others why it could not be read."""
    run.log.progress("reading")
    read, unread = {}, {}
    for url, page in zip(urls, parallel_map(lambda url: fetch_page(run, url), urls), strict=True):
        if isinstance(page, Failure):
            unread[url] = page.message
        elif page.snapshot:
            unread[url] = ARCHIVED
        else:
            read[url] = bare(page).model_copy(update={"read_at": schedule.now()})
    return read, unread


def look(run: Run, watch: Watch, baseline: Baseline) -> Look:
    """Compare the pages with the baseline. A page that cannot be judged keeps its old reading."""
    read, unread = read_again(run, watch.urls or list(baseline.pages))
    compared = [url for url in read if url in baseline.pages]
    outcomes = parallel_map(lambda url: _compare(run, watch, baseline, url, read[url]), compared)
    changes: list[Spotted] = []
    troubles: list[str] = []
    for url, outcome in zip(compared, outcomes, strict=True):
        if isinstance(outcome, Failure):
            troubles.append(outcome.message)
            del read[url]
        elif outcome.is_stand_in:
            unread[url] = STAND_IN.format(text=_opening(read.pop(url)))
        else:
            changes += outcome.changes
    news = searching.News(Evidence(), ())
    if watch.kind == "question" and run.config.has_model:
        run.log.progress("searching")
        news = searching.news(run, baseline)
        troubles += run.log.notices if run.log.status != "complete" else run.log.excuses
    items = _items(run, changes, news.evidence, baseline)
    if isinstance(items, Failure):
        troubles += [items.message] if news.evidence.findings else []
        items = [reporting.as_quoted(run, each) for each in changes]
    moved = _moved_on(watch, baseline, read, items)
    seen = baseline.seen if troubles else (*baseline.seen, *news.seen)[-MOST_SEEN:]
    return Look(moved.replace(seen=seen), _once_each(items), unread, next(iter(troubles), ""))


def _compare(run: Run, watch: Watch, baseline: Baseline, url: str, new: Page) -> Judged | Failure:
    """Judge a page by the model, or by its passages where there is none or a page watch's fails."""
    old = baseline.pages[url]
    with busy:
        hunks = differences.hunks(old, new)
        kept = differences.share_kept(old, new) if hunks else 1
    has_shrunk = len(old.text) > max(2 * len(new.text), SHORT_PAGE_CHARS)
    looks_missing = kept < LITTLE_KEPT and (has_shrunk or new.url != old.url)
    if hunks and run.config.has_model:
        said = attempt(run, spotting.by_model, run, hunks, baseline.facts)
        if isinstance(said, Judged):
            is_missing = said.is_stand_in or (looks_missing and not said.changes)
            return Judged(said.changes, is_stand_in=is_missing and kept < MOST_KEPT)
        if watch.kind != "page":
            return said
    if looks_missing:
        return Judged(is_stand_in=True)
    facts = None if watch.kind == "page" else baseline.facts
    return Judged(spotting.by_passages(run, hunks, facts))


def _opening(page: Page) -> str:
    return shorten(" ".join(line.removeprefix("# ") for line in page.text.splitlines()), 200)


def _items(
    run: Run, changes: Sequence[Spotted], news: Evidence, baseline: Baseline
) -> list[Item] | Failure:
    if not (run.config.has_model and (changes or news.findings)):
        return [reporting.as_quoted(run, each) for each in changes]
    found = news.plus(searching.second_sources(run, changes))
    run.budget.release_reserve()
    run.log.progress("writing")
    worded, rest = changes[: 2 * reporting.MOST_ITEMS], changes[2 * reporting.MOST_ITEMS :]
    items = attempt(run, reporting.in_words, run, worded, found, baseline.facts)
    if isinstance(items, Failure):
        return items
    if news.findings and run.log.status != "complete" and not items:  # the checks could not run
        return Failure(cause="unusable", message=" ".join(run.log.notices))
    return [*items, *(reporting.as_quoted(run, each) for each in rest)]


def _once_each(items: Sequence[Item]) -> list[Item]:
    """Leave out a change that another page has shown in the same words."""
    first_on: dict[str, str] = {}
    return [i for i in items if first_on.setdefault(i.statement.text, i.url) == i.url]


def _moved_on(
    watch: Watch, baseline: Baseline, read: dict[str, Page], items: Sequence[Item]
) -> Baseline:
    """Put the reported facts in place of those that they replace. Their pages are watched too."""
    replaced = [item.before for item in items if item.before]
    facts = [
        fact
        for fact in baseline.facts
        if not any(fact.overlaps(old.url, old.quote) for old in replaced)
    ]
    pages = baseline.pages | read
    for item in items:
        if item.after:
            formula = f" ({item.statement.formula})" if item.statement.formula else ""
            facts.append(Known.of(item.statement.text + formula, item.after))
            is_new = all(item.after.page.url != page.url for page in pages.values())
            if watch.kind == "question" and is_new and item.before and len(pages) < MOST_PAGES:
                pages[item.after.page.url] = bare(item.after.page)
    return baseline.replace(pages=pages, facts=tuple(facts[-MOST_FACTS:]))
