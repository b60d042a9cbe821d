"""Telling changed facts from banners, dates and rewording."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence.quotes import Quote
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import Role, chars_that_fit
from twosource.agent.runtime.run import Run
from twosource.agent.watches import differences
from twosource.agent.watches.differences import Hunk
from twosource.agent.watches.records import Known

FRAME_CHARS = 150  # of a sentence's heading and table header in the prompt


class Spotted(NamedTuple):
    """A change on a watched page, in that page's own words."""

    before: Quote | None
    after: Quote | None
    query: str = ""  # that may find a second source


class Judged(NamedTuple):
    changes: Sequence[Spotted] = ()
    is_stand_in: bool = False  # a notice or another page stands in place of the watched one


class Pick(BaseModel, frozen=True):
    before: int = 0
    after: int = 0
    query: str = ""


class Picks(BaseModel, frozen=True):
    is_stand_in: bool = False
    changes: list[Pick]


SPOTTER = Role("watch_spotter", "fast", Picks, max_output_tokens=600)


def by_model(run: Run, hunks: Sequence[Hunk], facts: Sequence[Known]) -> Judged:
    """Return the changes that bear on the watch. Raises as the gateway does."""
    claims = list(dict.fromkeys(each.claim for each in facts))[-15:]
    room = chars_that_fit(run, SPOTTER) - sum(map(len, claims))
    found = parallel_map(lambda part: _pick(run, part, claims), list(_parts(hunks, room)))
    changes = [each for part in found for each in part.changes]
    return Judged(changes, any(part.is_stand_in for part in found))


def by_passages(run: Run, hunks: Sequence[Hunk], facts: Sequence[Known] | None) -> list[Spotted]:
    """Return every changed passage, or only those that held one of the `facts`."""
    return [
        Spotted(before, after)
        for hunk in hunks
        for before, after in differences.passages(hunk, run.today)
        if facts is None or (before and _holds_any(before, facts))
    ]


def _holds_any(quote: Quote, facts: Sequence[Known]) -> bool:
    return any(each.overlaps(quote.page.url, quote.text) for each in facts)


def _pick(run: Run, hunks: Sequence[Hunk], claims: list[str]) -> Judged:
    sentences = [quote for hunk in hunks for quote in (*hunk.before, *hunk.after)]
    numbers = {quote: number for number, quote in enumerate(sentences, 1)}
    old = {numbers[quote]: quote for hunk in hunks for quote in hunk.before}
    new = {numbers[quote]: quote for hunk in hunks for quote in hunk.after}
    said = SPOTTER.ask(
        run,
        subject=run.question,
        claims=claims,
        page=sentences[-1].page,
        hunks=hunks,
        numbers=numbers,
    )
    picked = {(old.get(each.before), new.get(each.after)): each.query for each in said.changes}
    changes = [Spotted(*sides, query) for sides, query in picked.items() if any(sides)]
    return Judged(changes, said.is_stand_in)


def _parts(hunks: Sequence[Hunk], chars: int) -> Iterator[list[Hunk]]:
    part: list[Hunk] = []
    used = 0
    for hunk in hunks:
        size = sum(len(quote.text) + FRAME_CHARS for quote in (*hunk.before, *hunk.after))
        if part and used + size > chars:
            yield part
            part, used = [], 0
        part.append(hunk)
        used += size
    if part:
        yield part
