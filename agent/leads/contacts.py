"""Business contacts, found by code in the text of a company's own pages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from twosource.agent.evidence.findings import Quote
from twosource.agent.text import spans
from twosource.integrations.pages import Page

# Mailboxes of a firm, best first. Any other may be a person's, and is not kept.
MAILBOXES = (
    "sales", "vertrieb", "info", "office", "contact", "kontakt", "hello", "hallo", "hi", "mail",
    "post", "team", "enquiries", "inquiries", "anfrage", "business", "b2b", "partners", "bonjour",
    "hola", "shop", "service", "kundenservice", "customerservice", "support", "help",
)  # fmt: skip

_EMAIL = re.compile(
    r"(?<![\w.+-])([\w.+-]{1,40})(?:@| ?[\[(]at[\])] ?)((?:[a-z\d-]{1,63}\.){1,4}[a-z]{2,24})\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w+/.-])(?:\+ ?)?\(?\d(?:[ ./()–-]{0,3}\d){6,14}(?![\w-])")
_LABEL = re.compile(
    r"(?i)\b(?:(?P<phone>t[eé]l(?:e(?:fon|phone)\w*|éphone)?|phone|fon|call|hotline|toll.free|[tp](?=:))"
    r"|(?:tele)?fax|f(?=:)|mobile?|cell|handy|iban|vat|ust|uid|hrb)\b"
)
_PLAINLY_A_PHONE = re.compile(r"\+.*|(?:1[ .-])?\(?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}")
_DATE = re.compile(r"\d\d?[./]\d\d?[./]\d{4}|\d{4}-\d\d-\d\d|\d\d?\.\d\d ?[–-] ?\d\d?\.\d\d")


class Contact(NamedTuple):
    value: str
    written: str  # as on the page
    quote: Quote


def emails(page: Page) -> list[Contact]:
    found = [
        _contact(page, match, f"{match[1]}@{match[2]}".lower())
        for match in _EMAIL.finditer(page.text)
        if match[1].lower() in MAILBOXES
    ]
    return sorted(found, key=lambda each: MAILBOXES.index(each.value.partition("@")[0]))


def phones(page: Page) -> Iterator[Contact]:
    """Numbers that are labelled, linked or written as a phone's. No fax, and no mobile."""
    linked = {digits(link.url) for link in page.links if link.url.startswith("tel:")}
    for match in _NUMBER.finditer(page.text):
        before = re.split(r"\d{3}", page.text[max(match.start() - 30, 0) : match.start()])[-1]
        labels = list(_LABEL.finditer(before))
        is_phone = (
            labels[-1]["phone"]
            if labels
            else digits(match[0]) in linked or _PLAINLY_A_PHONE.fullmatch(match[0])
        )
        is_fax = page.text[match.end() : match.end() + 6].lower() == " (fax)"
        if is_phone and not is_fax and not _DATE.match(match[0]):
            yield _contact(page, match, match[0])


def digits(number: str) -> str:
    """What a number's national and international spellings share."""
    return re.sub(r"\D", "", number)[-7:]


def _contact(page: Page, match: re.Match[str], value: str) -> Contact:
    around = spans.sentences(page.text, spans.Span(*match.span())) or [spans.Span(*match.span())]
    return Contact(value, match[0], Quote(page=page, start=around[0].start, end=around[-1].end))
