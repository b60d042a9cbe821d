"""Tells a notice that stands in place of a page from the page: both come with status 200."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.blocks import PRICE

# Characters of text outside menus. A longer page that uses a notice's words is about them.
_NOTICE = 400
_LONG_NOTICE = 1200
_CONSENT_NOTICE = 3000
_LITTLE = 150

_BOT_CHECK = re.compile(
    r"^(?:# )?(?:just a moment|attention required|access denied|robot check|security check)"
    r"|checking (?:your browser|if the site connection)|are you (?:a )?(?:robot|human)"
    r"|(?:verify|verifying|confirm|prove|sure) (?:that )?you(?: are|['’]re) (?:a human|human|not a)"
    r"|pardon our interruption|(?:complete|solve|enter) the (?:captcha|security check|characters)"
    r"|unusual (?:traffic|activity) from your|press (?:&|and) hold|kein roboter|pas un robot"
    r"|no eres un robot",
    re.I | re.M,
)
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|turn on|activate|requires?) javascript"
    r"|javascript (?:is )?(?:required|disabled|enabled)"
    r"|javascript (?:aktivieren|ist deaktiviert)|(?:activer|activar|habilitar) javascript",
    re.I,
)
# In any language, a few words that trail off.
PLACEHOLDER = re.compile(
    r"(?:# )?(?:loading\W*|(?:[^\s\d]+ ){0,4}[^\s\d]{2,30} ?(?:…|\.\.\.))", re.I
)
_MISSING = re.compile(
    r"(?:(?:error|fehler|erreur|http|oops|sorry|whoops)\W* ?){0,2}(?:404|410)?\W*(?:error\W*)?"
    r"(?:(?:(?:this|that|the) )?"
    r"(?:page|article|file|content|post|product|url|seite|página|pagina)? ?(?:you.{0,30} )?"
    r"(?:(?:was |is |could |can)?(?:not|n['’]?t|['’]t) (?:be )?found"
    r"|(?:does not|doesn['’]t|no longer) exists?"
    r"|(?:is )?no longer available|has been (?:removed|deleted)|(?:wurde )?nicht gefunden"
    r"|introuvable|non trouvée|no encontrada|não encontrada|non trovata|niet gevonden)"
    r"|we (?:can|could)(?:not| not|n?['’]t) find (?:that|this|the) page.{0,30}|nothing found"
    r"|страница не найдена|ページが見つかりません|页面不存在|页面未找到)?\W*(?:404\W*)?",
    re.I,
)
_TITLE_PARTS = re.compile(r" [-|–—·»:]{1,2} ")
_CONSENT = re.compile(r"cookie|consent|einwillig|zustimm|tracking|datenschutz|privacy", re.I)
_CONSENT_ADDRESS = re.compile(
    r"(?:^|[/.])(?:\w*consent|cookie-?wall|privacy-?gate)\w*(?:[/.]|$)", re.I
)
_AGREE = re.compile(
    r"\b(?:accept|agree|allow|akzept|zustimm|einverstanden|acept|aceit|accett|akkoord)", re.I
)


def refuse_notice(title: str, lines: Sequence[str], buttons: Sequence[str], url: str) -> None:
    """Raise ServiceError if a page is a bot check, a not-found notice, a consent wall or a shell.

    `lines` are its text outside menus and footers.
    """
    size = sum(map(len, lines))
    if size > _CONSENT_NOTICE:
        return
    headings = [line[2:] for line in lines if line.startswith("# ")]
    body = [line for line in lines if not line.startswith("# ")]
    text, top = "\n".join([title, *lines]), "\n".join([title, *headings[:1]])
    if size <= _LONG_NOTICE:
        if _BOT_CHECK.search(text if size <= _NOTICE else top) and not PRICE.search(text):
            raise ServiceError("blocked", "It is behind a bot check.")
        if any(map(_says_missing, [_TITLE_PARTS.split(title)[0], *(headings or body)[:1]])):
            raise ServiceError("gone", "The site says that the page does not exist.")
    if any(map(_AGREE.search, buttons)) and _is_consent_wall(body, url):
        raise ServiceError("consent", "It is a consent page, which stands before the real one.")
    if size <= _NOTICE and _is_shell(lines):
        raise ServiceError("unusable", "It has no text, or shows it only with JavaScript.")


def _says_missing(heading: str) -> bool:
    """Whether a heading is wholly a not-found notice, which "Peugeot 404" is not."""
    if len(heading) > 100 or not _MISSING.fullmatch(heading):
        return False
    return bool(re.sub(r"(?i)error|oops|whoops|sorry|http|\W", "", heading))


def _is_consent_wall(body: Sequence[str], url: str) -> bool:
    about = [line for line in body if _CONSENT.search(line)]
    rest = " ".join(line for line in body if not _CONSENT.search(line))
    address = urlsplit(url)
    if _CONSENT_ADDRESS.search(f"{address.netloc}{address.path}"[:300]):
        return bool(about)
    # A short page under a banner has facts of its own, or more to say than the banner.
    return len(rest) < sum(map(len, about)) / 2 and not re.search(r"[\d@]", rest)


def _is_shell(lines: Sequence[str]) -> bool:
    rest = [
        line for line in lines if not (PLACEHOLDER.fullmatch(line) or _NEEDS_SCRIPTS.search(line))
    ]
    if len(rest) == len(lines):
        return False
    said = " ".join(line for line in rest if not line.startswith("# "))
    return len(said) < _LITTLE and not re.search(r"[\d@]", said)
