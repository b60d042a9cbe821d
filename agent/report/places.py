"""Where on its page a quote stands, and a link that opens there."""

import re
from typing import NamedTuple
from urllib.parse import quote as percent_encode
from urllib.parse import urldefrag

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import spans

OPENING_WORDS = 5


class Place(NamedTuple):
    label: str  # "p. 12" or "3:05"; empty on a web page
    url: str  # empty for an upload or a note


def place_of(quote: Quote) -> Place:
    page = quote.page
    url = urldefrag(page.url).url if page.is_linkable else ""
    marker = spans.marker_above(page.text, quote.start)
    if page.kind == "pdf" and marker.startswith("page "):
        number = marker.removeprefix("page ")
        return Place(f"p. {number}", url and f"{url}#page={number}")
    if page.kind == "video" and ":" in marker:
        seconds = sum(int(part) * 60**i for i, part in enumerate(reversed(marker.split(":"))))
        return Place(marker, f"{url}&t={seconds}s")
    return Place("", url and url + (_text_fragment(quote.text) if page.kind == "text" else ""))


def _text_fragment(text: str) -> str:
    """Browsers match whole words within one block, so the first line's or cell's first words."""
    block = re.split(r"\n| \| ", text.removeprefix("| "))[0]
    opening = " ".join(block.split()[:OPENING_WORDS])
    if not 3 < len(opening) <= 60:
        return ""
    return "#:~:text=" + percent_encode(opening, safe="").replace("-", "%2D")
