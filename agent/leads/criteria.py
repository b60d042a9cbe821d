"""An audience note as criteria. Code reads it, so what is shown is what gets checked."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

Kind = Literal["must", "nice", "exclude"]
HEADINGS: dict[Kind, str] = {"must": "Must have", "nice": "Nice to have", "exclude": "Exclude"}

_LABEL = re.compile(
    r"(?:(?P<must>must[- ]haves?|must|required|requirements|muss|(?:target )?audience|zielgruppe)"
    r"|(?P<nice>nice[- ]to[- ]haves?|optional|bonus|ideally|kann)"
    r"|(?P<exclude>exclu(?:de|sions?)|avoid|not|ausschluss))\s*(?::|$)",
    re.IGNORECASE,
)
_EXCLUDES = re.compile(
    r"(?:but )?(?:no(?! (?:more|fewer|less) than)|not(?! (?:more|fewer|less) than)|never|except"
    r"|exclud(?:e|ing)|avoid|keine?|nicht) (?:an? )?",
    re.IGNORECASE,
)
_PREFERS = re.compile(
    r"^(?:ideally|preferably|optionally|bonus(?: points)?(?: if| for)?|idealerweise|gerne?) "
    r"| \(?(?:is )?(?:a plus|a bonus|optional|preferred|nice[- ]to[- ]have)\)?$",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"(?:and|also|und|we (?:sell to|target|want|are looking for)"
    r"|our (?:ideal |target )?(?:customers|clients|audience) (?:are|is)) ",
    re.IGNORECASE,
)
_ABOUT_US = re.compile(
    r"we (?:sell(?! to)|offer|make|build|provide|help|are an?)\b"
    r"|our product|wir (?:verkaufen|bieten)",
    re.IGNORECASE,
)
_SELLS_TO = re.compile(
    r"we (?:sell|offer|provide) [^,]+? to (?=.)|we (?:make|build) [^,]+? for (?=.)", re.IGNORECASE
)
_SENTENCE = re.compile(r"(?<=[^\W\d]{3})(?<!approx)(?<!\bmin)(?<!\bmax)[.!] +|; *")
_COMMA = re.compile(r",(?!\d{3}\b)(?![^()]*\)) *| (?=but (?:no|not) |and no (?!more|fewer|less))")
_NAMES = re.compile(r"(?:(?:and|or|the) )*[A-ZÄÖÜ]\w+(?: (?:and|or|und|oder|the|[A-ZÄÖÜ]\w+))*")
_ALTERNATIVES = re.compile(
    r"(?:[^\W\d]+, )*(?:(?:[^\W\d]+ )?(?:or|oder) [^\W\d]+|(?:[^\W\d]+s )?and [^\W\d]+s)(?:,|$)"
)
_ONE_OF = re.compile(r"(?:[^\W\d]+, )*(?:[^\W\d]+ )?(?:or|oder) ")


class Criterion(BaseModel, frozen=True):
    kind: Kind
    text: str  # for an exclusion, what is unwanted: "agencies"


def parse(note: str) -> list[Criterion]:
    """A label such as "Exclude:" holds for its line, or if it stands alone for the list below."""
    found: list[Criterion] = []
    section: Kind = "must"
    for raw in note.splitlines():
        line = re.sub(r"^\s*(?:#+|[-*•]|\d+[.)])\s+", "", raw.replace("**", "")).strip()
        if label := _LABEL.fullmatch(line):
            section = _kind(label)
        elif not raw.lstrip().startswith("#"):
            found += _in_line(" ".join(line.split()), section)
    return list(dict.fromkeys(found))


def written(criteria: Sequence[Criterion]) -> str:
    """A note that reads as these criteria."""
    lists = (
        (heading, "; ".join(each.text for each in criteria if each.kind == kind))
        for kind, heading in HEADINGS.items()
    )
    return "\n".join(f"{heading}: {items}" for heading, items in lists if items)


def _in_line(line: str, kind: Kind) -> Iterator[Criterion]:
    for sentence in _SENTENCE.split(line):
        if seller := _SELLS_TO.match(sentence):
            sentence = sentence[seller.end() :]
        elif _ABOUT_US.match(sentence):
            continue
        for part in _parts(sentence):
            if label := _LABEL.match(part):
                kind, part = _kind(label), part[label.end() :].strip()
            if any(map(str.isalnum, part)):
                yield _criterion(part, kind)


def _parts(sentence: str) -> list[str]:
    """Split at commas, but keep "in Peru, Chile or Cuba" whole, and a "no" for all of its list."""
    parts: list[str] = []
    pieces = list(filter(None, _COMMA.split(sentence.strip(" ."))))
    for i, piece in enumerate(pieces):
        last, rest = parts[-1] if parts else "", ", ".join(pieces[i:])
        if label := _LABEL.match(last):
            last = last[label.end() :].strip()
        lists_names = re.search(r"(?:^|\b(?:in|from|aus|the) |, )[A-ZÄÖÜ]\w+$", last)
        if lists_names and _NAMES.fullmatch(piece):
            parts[-1] += f", {piece}"
        elif _EXCLUDES.match(last) and _ALTERNATIVES.match(rest):
            parts.append(f"no {piece.removeprefix('or ').removeprefix('and ')}")
        elif re.fullmatch(r"[^\W\d]+(?:, [^\W\d]+)*", last) and _ONE_OF.match(rest):
            parts[-1] += f", {piece}"  # "fashion, beauty or sports shops"
        else:
            parts.append(piece)
    return parts


def _criterion(text: str, kind: Kind) -> Criterion:
    if opening := _OPENING.match(text):
        text = text[opening.end() :]
    if negation := _EXCLUDES.match(text):
        return Criterion(kind="exclude", text=text[negation.end() :])
    plain = _PREFERS.sub("", text)
    return Criterion(kind="nice" if plain != text and kind == "must" else kind, text=plain)


def _kind(label: re.Match[str]) -> Kind:
    return next(kind for kind in HEADINGS if label[kind])
