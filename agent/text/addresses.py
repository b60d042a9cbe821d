"""Anything in a text that a chat client might turn into a link."""

import re

_TAIL = r"[^\s<>)\]|\"”]*"
_ADDRESS = re.compile(
    rf"[a-z][a-z0-9+-]{{1,15}}://{_TAIL}"
    r"|(?<![^\W_])(?:[\w.+-]{1,64}@)?"
    rf"(?:(?:(?:[^\W_][\w-]{{0,62}}\.){{1,8}}|[a-z\d-]{{1,63}}。)(?:[a-z]{{2,24}}|рф|укр|中国)(?![a-z\d])"
    rf"|\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?=[/:]))(?:[/:?#]{_TAIL})?",
    re.IGNORECASE,
)
_ARCHIVED = re.compile(r"https?://(?:web\.)?archive\.(?:org|ph|is|today)/(?:web/)?\d+[a-z_]*/(.+)")


def find(text: str) -> list[str]:
    return [address.rstrip(".,;:!?_'’") for address in _ADDRESS.findall(text)]


def urls(text: str) -> list[str]:
    """The web addresses that are written out as such, once each."""
    written = (address for address in find(text) if re.match("(?i)https?://.", address))
    return list(dict.fromkeys(written))


def is_among(address: str, text: str) -> bool:
    """Whether the text has that very address, or, for a bare host, any address on it."""
    wanted = _bare(address)
    return any(
        other == wanted or f".{re.split('[/?#]|:(?![0-9/])', other)[0]}".endswith(f".{wanted}")
        for other in map(_bare, find(text))
    )


def original(url: str) -> str:
    """The address that an archive's copy was taken from. Any other address is its own original."""
    if archived := _ARCHIVED.match(url):
        return archived[1] if "://" in archived[1] else f"http://{archived[1]}"
    return url


def domain(text: str) -> str:
    """The domain in whatever way it was typed: "https://www.Example.com/x", "*.gov"."""
    return re.sub(r"^(?:site:)?[*.]*", "", _bare(text.strip())).partition("/")[0].partition(":")[0]


def _bare(address: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", address.lower()).rstrip("/")
