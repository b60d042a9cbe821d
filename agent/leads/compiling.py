"""A model reads an audience note or a change to it, and code ties each part to the user's words."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.quotes import ELLIPSIS
from twosource.agent.leads.criteria import Audience, Criterion
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.text import figures, words


class Edit(BaseModel, frozen=True):
    words: str
    kind: Literal["must", "nice", "exclude", "drop"]
    text: str = ""
    any_of: list[str] = []
    low: float | None = None
    high: float | None = None
    replaces: int = 0


class AudienceReading(BaseModel, frozen=True):
    criteria: list[Edit]
    offer: str = ""
    buyer: str = ""
    pains: list[str] = []
    examples: list[str] = []


READER = Role("audience", "strong", AudienceReading, max_output_tokens=1500)


def read(run: Run, audience: Audience) -> Audience:
    """Read a note, with its amendments, afresh. Raises as the gateway does."""
    blank = Audience(note=audience.note, amendments=audience.amendments, criteria=())
    said = READER.ask(run, before=blank, text=audience.note, later=audience.amendments)
    return _edited(blank, said, audience.typed)


def amend(run: Run, audience: Audience, text: str) -> Audience:
    """Apply a change. What it does not touch stays to the letter, and so keeps its verdicts."""
    said = READER.ask(run, before=audience, text=text, later=())
    return _edited(audience, said, text).replace(amendments=(*audience.amendments, text))


def _edited(before: Audience, said: AudienceReading, typed: str) -> Audience:
    current = dict(enumerate(before.criteria, 1))
    slots = {number: [criterion] for number, criterion in current.items()}
    slots[0] = []  # for new ones
    for edit in said.criteria:
        if not _is_in(edit.words, typed):
            continue
        old = current.get(edit.replaces)
        slot = slots[edit.replaces if old else 0]
        slot[:] = [each for each in slot if each is not old]
        slot += filter(None, [_criterion(edit, old, typed)])
    found = {each.key: each for slot in slots.values() for each in slot}
    return before.replace(
        criteria=tuple(found.values()),
        offer=next(iter(_spans([said.offer], typed)), before.offer),
        buyer=next(iter(_spans([said.buyer], typed)), before.buyer),
        pains=tuple(dict.fromkeys([*before.pains, *_spans(said.pains, typed)])),
        examples=tuple(dict.fromkeys([*before.examples, *_spans(said.examples, typed)])),
    )


def _criterion(edit: Edit, old: Criterion | None, typed: str) -> Criterion | None:
    """Return an edit's criterion. With a number that nobody wrote, the user's words stand in."""
    if edit.kind == "drop":
        return None
    own, text = checks.tidy(edit.words), checks.tidy(edit.text)
    if old and text.casefold() in ("", old.key):
        return old.model_copy(update={"kind": edit.kind, "words": own})
    known = f"{typed}\n{old.text if old else ''}"
    if not text or checks.veto(text, (), known):
        text = own
    written = {float(value) for figure in figures.find(text) for value in figure.values}
    low, high = edit.low or None, edit.high  # "under 100" may end at 99
    lows, highs = ({None, *written, *(value + step for value in written)} for step in (1, -1))
    is_sound = low in lows and high in highs and (high is None or (low or 0) <= high)
    return Criterion(
        kind=edit.kind,
        text=text,
        words=own,
        any_of=tuple(
            v for v in map(checks.tidy, edit.any_of) if v and not checks.veto(v, (), known)
        ),
        low=low if is_sound else None,
        high=high if is_sound else None,
    )


def _spans(texts: Iterable[str], typed: str) -> list[str]:
    return [checks.tidy(text) for text in texts if _is_in(text, typed)]


def _is_in(text: str, typed: str) -> bool:
    parts = [part for part in ELLIPSIS.split(text) if part.strip()]
    return bool(parts) and all(words.holds(typed, part) for part in parts)
