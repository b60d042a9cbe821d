"""The companies in a customer list. Only a key for each is kept, and no person or address."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from twosource.agent.leads import identity
from twosource.agent.leads.discovery import is_platform
from twosource.integrations.domains import registered_domain

MAIL_PROVIDERS = frozenset({
    "gmail", "googlemail", "yahoo", "hotmail", "outlook", "live", "msn", "icloud", "me", "aol",
    "gmx", "web", "tonline", "freenet", "posteo", "mailbox", "mail", "proton", "protonmail",
    "bluewin", "aon", "orange", "yandex", "qq",
})  # fmt: skip

_SITE = re.compile(
    r"(?<![\w.@+-])(?:https?://|[\w.+-]{1,64}@)?((?:[\w-]{1,63}\.){1,5}[^\W\d_]{2,24})(?![\w@.-])"
    r"(?:/\S*)?"
)
_HEADINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (  # those that name the company, best first, and then the others
        r"(?:compan(?:y|ies)|account|organi[sz]ation|business|firma|firmen|unternehmen)"
        r"[ _]?(?:name)?",
        r"(?:customers?|clients?|kunden?)[ _]?(?:name)?|names?",
        r"(?:company |contact )?(?:e-?mail(?: address)?|url|web ?site|webseite|domain|homepage)s?",
    )
]


def keys_by_row(rows: Iterable[list[str]]) -> Iterator[set[str]]:
    """For each row below the header; empty for one that names no company."""
    filled = ([cell.strip() for cell in row] for row in rows if any(map(str.strip, row)))
    first = next(filled, [])
    columns = [[i for i, c in enumerate(first) if each.fullmatch(c)] for each in _HEADINGS]
    has_header = any(columns)
    for row in chain([] if has_header or not first else [first], filled):
        sites = {label for cell in row for label in _labels(cell)}
        if columns[0]:
            names = row[columns[0][0] :][:1]
        elif sites:  # the name beside an address may be a person's
            names = []
        else:
            names = [row[i] for i in columns[1] if i < len(row)] if has_header else row
        named = (identity.key(name) for name in names if _is_name(name))
        yield sites | set(list(named)[:1])


def _labels(cell: str) -> Iterator[str]:
    for match in _SITE.finditer(cell[:2000]):
        domain = registered_domain(match[1])
        label = identity.label(domain)
        is_abbreviation = len(label) < 2 or re.search(r"\.[A-Z]+[a-z]|Co\.KG", match[1])
        if not (is_abbreviation or label in MAIL_PROVIDERS or is_platform(domain)):
            yield label


def _is_name(cell: str) -> bool:
    is_address = "@" in cell or "://" in cell
    has_word = re.search(r"[^\W\d_]", cell) and cell.lower() not in ("n/a", "none", "unknown")
    return bool(has_word) and not is_address and len(cell) <= identity.LONGEST_NAME
