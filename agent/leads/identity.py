"""Who a site belongs to, and when two sites are one company."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from pydantic import BaseModel
from rapidfuzz import fuzz

from twosource.agent.evidence.checks import tidy
from twosource.agent.evidence.independence import site_of
from twosource.agent.leads import contacts
from twosource.integrations.pages import Page

LIKENESS = 80  # of a name and a domain, out of 100
LONGEST_NAME = 80
NAME_WORDS = 6  # a part of a title that has so many is a slogan

_FORM = (
    r"(?:GmbH(?: & Co\.? KG)?|AG|KG|OG|UG|SE|e\.[KU]\.|Inc\.?|LLC|Ltd\.?|Limited|Corp\.?|PLC"
    r"|B\.?V\.?|S\.?A\.?|SAS|SARL|S\.?r\.?l\.?)(?!\w)"
)
_LEGAL_NAME = re.compile(rf"(?:[A-ZÄÖÜ][\w&'’-]{{0,30}},? (?:& )?){{1,5}}?{_FORM}")
_VAT = re.compile(r"\b(?:DE ?\d{9}|ATU ?\d{8}|CHE-?\d{3}\.?\d{3}\.?\d{3}|(?:GB|FR|IT) ?\d{9,11})\b")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Identity(BaseModel, frozen=True):
    name: str  # the one that it trades under
    legal_name: str = ""
    domain: str
    former: str = ""  # a domain that redirects to it
    tax_ids: tuple[str, ...] = ()
    phones: tuple[str, ...] = ()  # their last digits, only for comparing
    links: tuple[str, ...] = ()  # sites with a name like its own that it points to

    @property
    def domains(self) -> set[str]:
        return {self.domain, self.former} - {""}

    def is_same(self, other: "Identity") -> bool:
        """A shared name alone makes a namesake; it takes a tie between the sites to make a twin."""
        if self.domains & other.domains or set(self.tax_ids) & set(other.tax_ids):
            return True
        alike = [label(self.domain) == label(other.domain), key(self.name) == key(other.name)]
        if not any(alike):
            return False
        if self.domain in other.links or other.domain in self.links:
            return True
        if self.tax_ids and other.tax_ids:
            return False
        if self.phones and other.phones:
            return bool(set(self.phones) & set(other.phones))
        return all(alike) and self.name == other.name and bool(re.search(_FORM, self.name))

    def is_among(self, customers: Collection[str]) -> bool:
        """In doubt it is: to pitch to a customer is worse than to miss a namesake."""
        keys = {key(self.name), key(self.legal_name), *map(label, self.domains)} - {""}
        return bool(keys.intersection(customers))


def identify(pages: Sequence[Page], asked: str) -> Identity:
    """Tell who owns these pages as far as code can, before any model reads them."""
    domain = site_of(pages[0].url)
    text = "\n".join(page.text for page in pages)
    name = _name(pages[0].title, text, domain)
    linked = {site_of(link.url) for page in pages for link in page.links}
    linked |= {email.value.partition("@")[2] for page in pages for email in contacts.emails(page)}
    phones = {contacts.digits(each.value) for page in pages for each in contacts.phones(page)}
    return Identity(
        name=name,
        domain=domain,
        former=site_of(asked) if site_of(asked) != domain else "",
        tax_ids=tuple(sorted({re.sub(r"\W", "", found) for found in _VAT.findall(text)})),
        phones=tuple(sorted(phones)),
        links=tuple(sorted(site for site in linked - {domain, ""} if resembles(name, site))),
    )


def key(name: str) -> str:
    """A name without its legal form, case, accents and punctuation."""
    bare = re.sub(rf"(?i)[ ,]+{_FORM}\s*$", "", unicodedata.normalize("NFC", name))
    plain = unicodedata.normalize("NFKD", bare.casefold().translate(_UMLAUTS))
    return "".join(filter(str.isalnum, plain))


def label(domain: str) -> str:
    """What a .de and a .com have in common. It equals the `key` of a name spelled alike."""
    return key(domain.partition(".")[0]) if re.search("[a-z]", domain) else domain


def resembles(name: str, domain: str) -> bool:
    a, b = key(name), label(domain)
    return a == b or (min(len(a), len(b)) > 3 and fuzz.partial_ratio(a, b) >= LIKENESS)


def leads_to(name: str, domain: str) -> bool:
    """Tell whether a domain is like a name or opens with its first word, as brands' do."""
    first = key(name.partition(" ")[0])
    return resembles(name, domain) or (len(first) > 3 and label(domain).startswith(first))


def is_host(name: str, domain: str) -> bool:
    """Tell whether a name is only the site's address, as the title of a page that has none is."""
    return name.endswith(f".{domain}")


def _name(title: str, text: str, domain: str) -> str:
    """The legal name, or else a part of the title, if it is like the domain; or else the domain."""
    legal = [match[0] for match in _LEGAL_NAME.finditer(text[:200_000])]
    tails = [" ".join(name.split()[i:]) for name in legal for i in range(len(name.split()) - 1)]
    parts = [p for p in re.split(r" [|–—·•-] |: ", title) if len(p.split()) < NAME_WORDS]
    for names in (tails, parts, _spelling(title, domain)):
        alike = [name for name in names if len(name) <= LONGEST_NAME and resembles(name, domain)]
        if alike := [name for name in alike if not is_host(name, domain)]:
            return tidy(max(alike, key=lambda name: fuzz.ratio(key(name), label(domain))))
    return domain


def _spelling(title: str, domain: str) -> list[str]:
    """Return the words in a title that spell the domain."""
    found = title.split()
    runs = (found[i : i + n] for i in range(len(found)) for n in range(1, NAME_WORDS))
    names = (" ".join(run).strip(",:;!?|") for run in runs)
    return [name for name in names if key(name) == label(domain)]
