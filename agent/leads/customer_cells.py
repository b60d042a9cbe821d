"""What one cell of a customer list holds: a heading, a company's name or its domain."""

import re
from enum import Enum, auto
from functools import lru_cache

from twosource.agent.leads import identity
from twosource.agent.leads.discovery import is_platform
from twosource.integrations.domains import registered_domain

MAIL_PROVIDERS = frozenset({
    "gmail", "googlemail", "yahoo", "hotmail", "outlook", "live", "msn", "icloud", "me", "aol",
    "gmx", "web", "tonline", "freenet", "posteo", "mailbox", "mail", "proton", "protonmail",
    "bluewin", "aon", "orange", "yandex", "qq",
})  # fmt: skip


class Heading(Enum):
    OURS = auto()  # the account manager, and other people of the list's owner
    WEBSITE = auto()
    EMAIL = auto()
    COMPANY = auto()
    CUSTOMER = auto()
    NAME = auto()  # a company's or a person's
    OTHER = auto()


# A heading has only these words and _FILLER. Of their kinds, the first here counts.
_WORDS = {
    Heading.WEBSITE: "website websites web site url urls domain domains homepage webseite сайт",
    Heading.EMAIL: "email emails mail courriel correo почта メール メールアドレス",
    Heading.COMPANY: "company companies account accounts organisation organization organisations"
    " organizations org business firm employer firma firmen firmenname unternehmen"
    " unternehmensname entreprise société empresa azienda bedrijf bedrijfsnaam компания компании"
    " организация контрагент 会社 会社名 企業名 取引先 取引先名 公司 公司名称 회사명",
    Heading.CUSTOMER: "customer customers client clients kunde kunden kundenname cliente klant"
    " клиент 顧客 顧客名 客户 고객",
    Heading.NAME: "name names nom nombre nome naam название наименование",
}
_KINDS = {word: heading for heading, words in _WORDS.items() for word in words.split()}
_FILLER = frozenset(
    {"associated", "primary", "legal", "trading", "billing", "display", "full", "s", "of", "the"}
    | {"e", "de", "du", "la", "l", "des", "properties"}
)
_OF_ADDRESS = frozenset({"address", "adresse", "contact", "work", "main", "kontakt"})
_OURS = re.compile(
    r"\b(?:owner|manager|rep|representative|assigned|assignee|salesperson|sales|csm|agent|by|our)\b"
    r"|betreuer|verantwortlich|vertrieb|responsable|менеджер|ответственный"
)
_SITE = re.compile(
    r"(?<![\w.@+-])(?:https?://|[\w.+-]{1,64}@)?((?:[\w-]{1,63}\.){1,5}[^\W\d_]{2,24})"
    r"(?![\w@-]|\.\w)(?:/\S*)?"
)
_BULLET = re.compile(r"^(?:[-*•–·▪] *|\d{1,5}[.)] +)")
_LABEL = re.compile(r"(?i)^(?:\w+ ){0,3}(?:customers|clients|companies|kunden|exclude): +")
_LONGEST_CELL = 2000


@lru_cache(maxsize=4096)
def heading_of(cell: str) -> Heading:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", cell[:100]).lower()
    if _OURS.search(text):
        return Heading.OURS
    words = set(re.findall(r"[^\W\d_]+", text)) - _FILLER
    kind = min((_KINDS.get(w, Heading.OTHER) for w in words), key=_rank, default=Heading.OTHER)
    others = words - _KINDS.keys() - (_OF_ADDRESS if _rank(kind) <= _rank(Heading.EMAIL) else set())
    return Heading.OTHER if others else kind


def _rank(heading: Heading) -> int:
    return heading.value


def sites_in(cell: str) -> list[str]:
    """The companies' domains in a cell's web and email addresses."""
    found = []
    for match in _SITE.finditer(cell[:_LONGEST_CELL]) if "." in cell else ():
        domain = registered_domain(match[1])
        label = identity.label(domain)
        is_abbreviation = len(label) < 2 or re.search(r"\.[A-Z]+[a-z]|Co\.KG", match[1])
        if not (is_abbreviation or label in MAIL_PROVIDERS or is_platform(domain)):
            found.append(domain)
    return found


def name_in(cell: str) -> str:
    """The cell without a bullet, addresses and a remark in brackets, if that can be a name."""
    text = _BULLET.sub("", cell[:_LONGEST_CELL].strip())
    text = _SITE.sub(lambda m: "" if re.search("[@/]", m[0]) or sites_in(m[0]) else m[0], text)
    text = " ".join(re.sub(r"\([^()]*\)\s*$", "", text).split()).strip(' ,;:–—-<>"')
    has_word = re.search(r"[^\W\d_]", text) and text.lower() not in ("n/a", "none", "unknown")
    return text if has_word and "@" not in text and len(text) <= identity.LONGEST_NAME else ""


def has_legal_form(name: str) -> bool:
    """Whether the name ends in GmbH, Inc. or the like, which `identity.key` drops."""
    name = name[-identity.LONGEST_NAME :]
    return identity.key(name) != identity.key(f"{name}!")


def names_in_line(row: list[str]) -> list[str]:
    """A line's entries. The comma of "Acme, Inc." does not part two."""
    cells = [cell for cell in row if cell]
    if len(cells) == 1:
        cells = re.split(r"[;\t、]|,(?!\d)", cells[0])
    entries: list[str] = []
    for cell in filter(None, map(str.strip, cells)):
        if entries and identity.key(f"x {cell[:40]}") == "x":
            entries[-1] += f", {cell}"
        elif entries:
            entries.append(re.sub(r"^(?:and|und|&) ", "", cell))
        else:
            entries.append(_LABEL.sub("", cell))
    return entries
