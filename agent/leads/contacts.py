"""Business contacts, found by code in the text of a company's own pages."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import languages, spans
from twosource.integrations.domains import host_of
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
_DIGIT_RUN = re.compile(r"(?:\+ ?)?\(?\d(?:[ ./()–-]{0,3}\d){0,60}")  # worth asking the library
_FEWEST_DIGITS = 7
SHORTEST_NAME = 5
_LABEL = re.compile(
    r"(?i)\b(?:(?P<phone>t[eé]l(?:e(?:fon|phone)\w*|éphone)?|phone|fon|call|hotline|toll.free|[tp](?=:))"
    r"|(?:tele)?fax|f(?=:)|mobile?|cell|handy|iban|vat|ust|uid|hrb)\b"
)
_AMERICAN = re.compile(r"(?:1[ .-])?\(?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}")
# For a number without a country code. A short contact page often hides its language.
_REGIONS = {"en": ("US", "GB", "AU", "IN"), "de": ("DE", "AT", "CH")}


class Contact(NamedTuple):
    value: str
    written: str  # as on the page
    quote: Quote


def emails(page: Page, name: str = "") -> list[Contact]:
    """Return a firm's mailboxes, best first. One that is called `name` counts too."""
    found = _mailboxes(page.text, name)
    return [_contact(page, span, address) for address, span in found]


def linked_emails(page: Page, name: str = "") -> list[str]:
    """Return the firm's mailboxes that a page links to, best first."""
    targets = (link.url.partition("?")[0] for link in page.links if link.url.startswith("mailto:"))
    return [address for address, _ in _mailboxes(unquote(" ".join(targets)), name)]


def _mailboxes(text: str, name: str) -> list[tuple[str, spans.Span]]:
    found = []
    for match in _EMAIL.finditer(text):
        mailbox = match[1].lower()
        is_named = len(name) > SHORTEST_NAME and name in re.sub(r"[\W_]", "", mailbox)
        if mailbox in MAILBOXES or is_named:
            rank = (*MAILBOXES, mailbox).index(mailbox)
            found.append((rank, spans.Span(*match.span()), f"{mailbox}@{match[2].lower()}"))
    return [(address, span) for _, span, address in sorted(found)]


def phones(page: Page) -> Iterator[Contact]:
    """Yield in E.164 the numbers that are labelled, linked or written as a phone's. No fax."""
    linked = {digits(link.url) for link in page.links if link.url.startswith("tel:")}
    regions = _regions(page)
    for run in _DIGIT_RUN.finditer(page.text):
        before = re.split(r"\d{3}", page.text[max(run.start() - 30, 0) : run.start()])[-1]
        labels = list(_LABEL.finditer(before))
        if sum(map(str.isdigit, run[0])) < _FEWEST_DIGITS or (labels and not labels[-1]["phone"]):
            continue
        if labels or digits(run[0]) in linked or run[0].startswith("+"):
            found = _numbers(run, regions)
        else:
            american = _numbers(run, ["US"])
            found = {s: n for s, n in american.items() if _AMERICAN.fullmatch(s.of(page.text))}
        for span, number in found.items():
            if page.text[span.end : span.end + 6].lower() != " (fax)":
                yield _contact(page, span, number)


def _numbers(run: re.Match[str], regions: list[str]) -> dict[spans.Span, str]:
    """The numbers in a run of digits that can be dialled, in the first region that has any."""
    from phonenumbers import Leniency, PhoneNumberFormat, PhoneNumberMatcher, format_number

    # One character more on each side lets the library see a letter or a currency sign.
    start = max(run.start() - 1, 0)
    text = run.string[start : run.end() + 1]
    if run[0].startswith("+"):  # which shows a phone number, even in a range that is new
        matchers = [PhoneNumberMatcher(text, None, Leniency.POSSIBLE)]
    else:
        matchers = [PhoneNumberMatcher(text, region) for region in regions]
    matches = map(list, matchers)
    return {
        spans.Span(start + m.start, start + m.end): format_number(m.number, PhoneNumberFormat.E164)
        for m in next(filter(None, matches), [])
    }


def _regions(page: Page) -> list[str]:
    """The country of the page's domain, and then those in which its language is spoken."""
    from babel.core import get_global
    from phonenumbers import SUPPORTED_REGIONS

    language = languages.guess(page.text)
    ending = host_of(page.url).rpartition(".")[2].upper().replace("UK", "GB")
    likeliest = get_global("likely_subtags").get(language, "").rpartition("_")[2]
    regions = [ending, *_REGIONS.get(language, [likeliest]), *_REGIONS["en"], *_REGIONS["de"]]
    return [region for region in dict.fromkeys(regions) if region in SUPPORTED_REGIONS]


def digits(number: str) -> str:
    """What a number's national and international spellings share."""
    return re.sub(r"\D", "", number)[-7:]


def _contact(page: Page, span: spans.Span, value: str) -> Contact:
    around = spans.sentences(page.text, span) or [span]
    quote = Quote(page=page, start=around[0].start, end=around[-1].end)
    return Contact(value, span.of(page.text), quote)
