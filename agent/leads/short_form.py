"""The short form of an audience, read by simple rules when there is no model."""

import re
from collections.abc import Iterator

from twosource.agent.errors import UsageError
from twosource.agent.leads.criteria import HEADINGS, Audience, Criterion, Kind
from twosource.agent.text import words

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
_SIZE = re.compile(r"(?i)\d[\d,.]*(?: ?(?:[-–]|to) ?\d[\d,.]*|\+) (?:staff|employees|people)")
_DROP = re.compile(r"(?i)(?:remove|drop|delete|forget(?: about)?|allow) (.+)")
_REPLACE = re.compile(
    r"(?i)(?:replace|change) (?P<old>.+?) (?:with|by|to) (?P<new>.+)"
    r"|(?P<first>.+?),? instead of (?P<second>.+)"
)
_MOVE = re.compile(
    r"(?i)(?:make )?(.+?) (?:is )?(?:only |just |now )?(?:an? )?"
    r"(?:(?P<nice>optional|nice[- ]to[- ]have)|required|must(?:[- ]have)?)"
)
_FILLER = re.compile(r"(?i)^(?:(?:please|also|add|and|make it) )+| (?:instead|too|as well)$")


def read(note: str) -> Audience:
    return Audience(note=note, criteria=tuple(parse(note)), by_rules=True)


def amend(audience: Audience, text: str) -> Audience:
    """Add, drop, replace or move criteria: "drop hiring", "Austria instead of DACH"."""
    criteria = list(audience.criteria)
    for change in re.split(r"[;\n]|(?:,| and) (?=drop |remove |add |replace |make )", text):
        criteria = _amended(criteria, _FILLER.sub("", " ".join(change.split()).rstrip(".")))
    amendments = (*audience.amendments, text)
    return audience.replace(criteria=tuple(criteria), amendments=amendments, by_rules=True)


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


def _amended(current: list[Criterion], change: str) -> list[Criterion]:
    if match := _DROP.fullmatch(change):
        old, new = _meant(current, match[1]), []
    elif match := _REPLACE.fullmatch(change):
        part, by = match["old"] or match["second"], match["new"] or match["first"]
        old = _meant(current, part)
        text, count = re.subn(re.escape(part), lambda _: by, old.text, flags=re.IGNORECASE)
        new = [Criterion(kind=old.kind, text=text if count else by)]
    elif (match := _MOVE.fullmatch(change)) and (named := _named(current, match[1])):
        kind: Kind = "nice" if match["nice"] else "must"
        old, new = named[0], [Criterion(kind=kind, text=named[0].text)]
    elif _SIZE.fullmatch(change) and (sizes := _named(current, "size")):
        old, new = sizes[0], [Criterion(kind=sizes[0].kind, text=change)]
    else:
        known = {each.title for each in current}
        return [*current, *(each for each in parse(change) if each.title not in known)]
    at = current.index(old)
    return [*current[:at], *new, *current[at + 1 :]]


def _meant(current: list[Criterion], phrase: str) -> Criterion:
    named = _named(current, phrase)
    if len(named) != 1:
        known = "; ".join(each.text for each in named or current)
        raise UsageError(f"Nothing was changed. Say which one you mean: {known}.")
    return named[0]


def _named(current: list[Criterion], phrase: str) -> list[Criterion]:
    phrase = re.sub(r"(?i)\b(?:the|no|criterion|requirement|exclusion|limit)\b", "", phrase).strip()
    if phrase.lower() in ("size", "company size", "headcount"):
        return [each for each in current if _SIZE.search(each.text)]
    terms = set(words.terms(phrase))
    exact = [each for each in current if each.text.lower() == phrase.lower()]
    return exact or [each for each in current if terms and terms <= set(words.terms(each.text))]
