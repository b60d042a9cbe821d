"""Identifiers such as a DOI, an ISBN or a CVE number. Each is one figure, and must match whole."""

import re
from collections.abc import Iterator
from decimal import Decimal

from twosource.agent.text.figures.figure import Figure
from twosource.agent.text.figures.units import PREFIXES

_ID = re.compile(
    r"(?<![A-Za-z\d$€£])(?<!\d[.,-])(?:"
    r"(?P<doi>10\.\d{4,9}/(?=[!-~]{0,60}\d|[!-~]{1,60}\.\w)(?:(?![\"|])[!-~]){1,200})"
    r"|(?i:arxiv|isbn(?:-1[03])?|e?-?issn|pmid|orcid|ean|gtin|upc|cas)"
    r"(?i:[ :#]|no\.|number|id|is){0,6}"
    r"(?P<labelled>97[89](?:[- ]?\d){10}|\d[\d.-]{4,20}[\dX])(?:v\d\d?)?"
    r"|(?P<grouped>97[89](?:-?\d){10}|(?=(?:\d-?){9}[\dX])\d{1,7}(?:-\d{1,7}){2,5}-\d{0,6}[\dX])"
    r"|(?P<code>[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?=\d{0,63}[a-f])(?=[a-f]{0,63}\d)[\da-f]{12,64}"
    r"|(?:\d:)?\d\d-[a-z]{2}-\d{4,6}"
    r"|(?P<letters>[A-Z]{1,10})(?:[-_/]?\d|[-_/][A-Z])[A-Z\d]{0,30}(?:[-_/.][A-Z\d]{1,30}){0,8})"
    r")(?![A-Za-z\d])"
)
_FEWEST_DIGITS = 7  # in a code that opens with capitals; with fewer it is a name, like A320-200
_YEARS = re.compile(r"\D*(?:[1-4]\D+)?(?:19|20)\d\d\D+(?:[1-4]\D+)?(?:19|20)\d\d\D*")
_DATES = re.compile(r"(?:(?:19|20)\d\d(?:-[01]\d-[0-3]\d)?(?:-|$)){2,}")
_PUBLISHERS_TAIL = re.compile(r"(?:/(?:full|abstract|e?pdf|meta|html)|\.pdf)?(?:[?#].*)?$")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def identifiers(text: str) -> Iterator[Figure]:
    position = 0
    while match := _ID.search(text, position):
        position = match.end()
        part = next(name for name in ("doi", "labelled", "grouped", "code") if match[name])
        if match["letters"] and not _is_code(match["code"], match["letters"]):
            continue
        if part == "grouped" and _DATES.fullmatch(match[part]):
            continue
        written = _trimmed(match[part]) if part == "doi" else match[part]
        start = match.start(part)
        end = start + len(written) if part == "doi" else match.end()
        label = re.sub("[- ]", "", written) if part in ("labelled", "grouped") else written
        yield Figure("", start, end, "name", label=label.lower(), is_id=True)
        if _NUMBER.fullmatch(written):  # a claim may give the number without "PMID"
            yield Figure("", start, end, "number", values=(Decimal(written),), implied=True)


def stands_whole(identifier: Figure, text: str) -> bool:
    """Whether the text has the id, in any case, and not as a part of a longer one."""
    label = identifier.label
    if re.fullmatch(r"\d+x?", label):
        spelling = "[- .()]{0,2}".join(label)
    else:
        spelling = re.escape(label).replace("/", "(?:/|%2f)")
    version = r"(?:v\d\d?)?" if _NUMBER.fullmatch(label) else ""
    tail = r"(?:/(?:full|abstract|e?pdf|meta|html)|\.pdf)?"
    whole = rf"(?<![a-z\d])(?<!\d[.-]){spelling}{version}{tail}(?![-./_(]?[a-z\d])"
    return bool(re.search(whole, text, re.IGNORECASE))


def _is_code(code: str, letters: str) -> bool:
    """False for a short name, an amount (USD1500000) and a period (Q1-2023/Q2-2024)."""
    if letters in PREFIXES.meanings or (_YEARS.fullmatch(code) and not code.startswith("CVE")):
        return False
    return sum(map(str.isdigit, code)) >= _FEWEST_DIGITS


def _trimmed(doi: str) -> str:
    """The DOI without the sentence's punctuation, a link's markup or a publisher's "/full"."""
    doi = _PUBLISHERS_TAIL.sub("", re.split(r"\]\(|\[\^?\d|[,;](?=10\.|http)", doi)[0], count=1)
    while doi[-1] in ".,;:!'*_]}>" or (doi[-1] == ")" and doi.count(")") > doi.count("(")):
        doi = doi[:-1]
    return doi
