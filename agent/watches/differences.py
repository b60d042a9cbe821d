"""Which sentences differ between two readings of a page. It takes no model."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import figures, spans
from twosource.agent.text.figures import Figure
from twosource.integrations.pages import Page

HUNK_SENTENCES = 10  # on each side
MOVABLE_WORDS = 6  # a shorter sentence, such as a bare price, takes its meaning from its place
LABEL_CHARS = 40  # of a line on a pricing card, such as "Pro", "€39" or "per seat"
_PUNCTUATION = re.compile(r"[\s.,;:!·'\"‘’“”]")


class Hunk(NamedTuple):
    """Neighbouring sentences that went, and those that came in their place."""

    before: Sequence[Quote]
    after: Sequence[Quote]


def hunks(old: Page, new: Page) -> list[Hunk]:
    """Return what differs, apart from capitals, spacing and sentences that only moved."""
    if old.text == new.text:
        return []
    ours, theirs = _sentences(old), _sentences(new)
    keys = [[_key(each) for each in side] for side in (ours, theirs)]
    stayed = {_placed(each) for each in ours} & {_placed(each) for each in theirs}

    def changed(side: Sequence[Quote], start: int, end: int) -> list[Quote]:
        return [
            _with_labels(side, index) if end - start == 1 else quote
            for index, quote in enumerate(side[start:end], start)
            if _placed(quote) not in stayed or len(quote.text.split()) < MOVABLE_WORDS
        ]

    found: list[Hunk] = []
    for is_equal, group in groupby(Indel.opcodes(*keys), lambda edit: edit.tag == "equal"):
        edits = list(group)
        if not is_equal:
            before = changed(ours, edits[0].src_start, edits[-1].src_end)
            after = changed(theirs, edits[0].dest_start, edits[-1].dest_end)
            found += _cut(before, after)
    return found


def share_kept(old: Page, new: Page) -> float:
    """Return how much of the old text still stands, from 0 to 1."""
    ours, theirs = ({_key(each) for each in _sentences(page)} for page in (old, new))
    return sum(map(len, ours & theirs)) / max(sum(map(len, ours)), 1)


def passages(hunk: Hunk, today: date) -> Iterator[tuple[Quote | None, Quote | None]]:
    """Pair each changed passage with what stands there now, leaving out time stamps."""
    pairs: Iterator[tuple[Quote | None, Quote | None]] = iter(
        [(_joined(hunk.before), _joined(hunk.after))]
    )
    if len(hunk.before) == len(hunk.after):
        pairs = zip(hunk.before, hunk.after, strict=True)
    for before, after in pairs:
        if not (before and after and _undated(before.text, today) == _undated(after.text, today)):
            yield before, after


def _sentences(page: Page) -> list[Quote]:
    found = spans.sentences(page.text)
    return [Quote(page=page, start=span.start, end=span.end) for span in found]


def _with_labels(sentences: Sequence[Quote], index: int) -> Quote:
    """Widen a bare value to the short lines above and below it, which say what it is."""
    quote = sentences[index]
    if not (_is_short_line(quote) and _has_digit(quote)):
        return quote
    near = sentences[max(index - 1, 0) : index + 2]
    parts = [each for each in near if each is quote or _is_label(each)]
    return quote.model_copy(update={"start": parts[0].start, "end": parts[-1].end})


def _is_label(quote: Quote) -> bool:
    return _is_short_line(quote) and not _has_digit(quote)


def _is_short_line(quote: Quote) -> bool:
    """Tell a few words that have a line to themselves, and are no heading, list item or row."""
    text = quote.page.text
    edges = text[max(quote.start - 1, 0) : quote.start] + text[quote.end : quote.end + 1]
    is_fragment = len(quote.text) <= LABEL_CHARS and not quote.text.endswith((".", "。", "|"))
    return is_fragment and not edges.strip("\n")


def _has_digit(quote: Quote) -> bool:
    return any(map(str.isdigit, quote.text))


def _key(quote: Quote) -> str:
    return "".join(quote.text.casefold().split()).rstrip(".!")


def _placed(quote: Quote) -> tuple[str, str]:
    return quote.heading, _key(quote)


def _cut(before: Sequence[Quote], after: Sequence[Quote]) -> Iterator[Hunk]:
    parts = (
        [side[start : start + HUNK_SENTENCES] for start in range(0, len(side), HUNK_SENTENCES)]
        for side in (before, after)
    )
    return (Hunk(ours or (), theirs or ()) for ours, theirs in zip_longest(*parts))


def _joined(quotes: Sequence[Quote]) -> Quote | None:
    return quotes[0].model_copy(update={"end": quotes[-1].end}) if quotes else None


def _undated(text: str, today: date) -> tuple[str, list[str]]:
    """Return a text's wording and its figures, without past dates and the times that go with them.

    A date that lies ahead, such as a deadline, is a fact like any other. So is a time by itself.
    """
    found = figures.find(text)
    is_stamped = any(_is_past(each, today) for each in found)
    kept = []
    for figure in reversed(found):
        text = f"{text[: figure.start]} {text[figure.end :]}"
        if not (_is_past(figure, today) or (is_stamped and figure.kind == "time")):
            kept.append(figure.text)
    return _PUNCTUATION.sub("", text.casefold()), kept


def _is_past(figure: Figure, today: date) -> bool:
    latest = (today.year, today.month, today.day + 1)  # a day for time zones
    return figure.kind == "date" and any(day.year and day <= latest for day in figure.days)
