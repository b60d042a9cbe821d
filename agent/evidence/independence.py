"""When two sources count as two."""

import re
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from weakref import WeakKeyDictionary

from cachetools import cached

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import addresses, words
from twosource.integrations.domains import registered_domain
from twosource.integrations.pages import Page

SHINGLE_WORDS = 8
COPY_SHARE = 0.6  # of the shorter text
COPIED_RUN_WORDS = 35  # this many equal words in a row around a quote is no coincidence
ORIGIN_RUN_WORDS = 18
LONGEST_COMPARED = 200_000


@lru_cache(maxsize=2048)
def site_of(url: str) -> str:
    """The registered domain that published a page. Uploads and notes have none."""
    return registered_domain(addresses.original(url)) if "://" in url else ""


def are_independent(a: Quote, b: Quote) -> bool:
    if any(quote.page.url.startswith(("note:", "chat:")) for quote in (a, b)):
        return False  # a note or a message may only repeat what was once read elsewhere
    if a.page.scan or b.page.scan:
        return False  # its words are a model's reading, which code cannot check
    if site_of(a.page.url) == site_of(b.page.url):
        return False
    shorter, longer = sorted((_shingles(a.page), _shingles(b.page)), key=len)
    if len(shorter & longer) >= COPY_SHARE * len(shorter):
        return False
    return not _runs(a) & _runs(b)


def independent(
    quotes: Iterable[Quote], are_two: Callable[[Quote, Quote], bool] = are_independent
) -> list[Quote]:
    """The quotes that each add a source to those before them."""
    kept: list[Quote] = []
    for quote in sorted(quotes, key=lambda each: bool(each.page.scan)):  # or it shuts out the rest
        if all(are_two(quote, other) for other in kept):
            kept.append(quote)
    return kept


def is_origin(page: Page, texts: Iterable[str]) -> bool:
    """Whether one of the texts was taken from this page, or the page from it."""
    runs = _hashes(page.text[:LONGEST_COMPARED], ORIGIN_RUN_WORDS)
    return any(runs & _hashes(text[:LONGEST_COMPARED], ORIGIN_RUN_WORDS) for text in texts)


def is_own_page(subject: str, url: str) -> bool:
    """Tell whether a text names the owner of a site: Acme on acme.com."""
    owner = re.sub(r"[\W_]", "", site_of(url).partition(".")[0])
    parts = words.WORD.findall(subject)
    return len(owner) > 2 and any(
        "".join(parts[i : i + n]).lower() == owner and not any(map(str.islower, parts[i : i + n]))
        for i in range(len(parts))
        for n in (1, 2, 3)
    )


def _hashes(text: str, length: int) -> frozenset[int]:
    tokens = re.findall(rf"[{words.UNSPACED}]|[^\W{words.UNSPACED}]+", text.lower())
    runs = (
        zip(*(tokens[i:] for i in range(length)), strict=False)
        if tokens[length:]
        else [tuple(tokens)]
    )
    return frozenset(map(hash, runs))


@cached(WeakKeyDictionary(), key=lambda page: page, condition=threading.Condition())
def _shingles(page: Page) -> frozenset[int]:
    return _hashes(page.text[:LONGEST_COMPARED], SHINGLE_WORDS)


def _runs(quote: Quote) -> frozenset[int]:
    return _hashes(quote.before + quote.text + quote.after, COPIED_RUN_WORDS)
