"""Which sentences differ between two readings of a page. It takes no model."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import figures, spans, words
from twosource.agent.text.figures import Figure
from twosource.integrations.pages import Page

HUNK_SENTENCES = 10  # on each side
MOVABLE_WORDS = 6  # a shorter sentence, such as a bare price, takes its meaning from its place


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

    def changed(side: Sequence[Quote]) -> list[Quote]:
        return [q for q in side if _placed(q) not in stayed or len(q.text.split()) < MOVABLE_WORDS]

    found: list[Hunk] = []
    for is_equal, group in groupby(Indel.opcodes(*keys), lambda edit: edit.tag == "equal"):
        edits = list(group)
        if not is_equal:
            before = changed(ours[edits[0].src_start : edits[-1].src_end])
            after = changed(theirs[edits[0].dest_start : edits[-1].dest_end])
            found += _cut(before, after)
    return found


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


def _undated(text: str, today: date) -> tuple[list[str], list[str]]:
    """Return a text's words in any order and its figures in theirs, without past dates or times."""
    kept = []
    for figure in reversed(figures.find(text)):
        text = f"{text[: figure.start]} {text[figure.end :]}"
        if not _is_stamp(figure, today):
            kept.append(figure.text)
    return sorted(words.WORD.findall(text.casefold())), kept


def _is_stamp(figure: Figure, today: date) -> bool:
    """A date that lies ahead, such as a deadline, is a fact like any other."""
    latest = (today.year, today.month, today.day + 1)  # a day for time zones
    is_past = any(day.year and day <= latest for day in figure.days)
    return figure.kind == "time" or (figure.kind == "date" and is_past)
