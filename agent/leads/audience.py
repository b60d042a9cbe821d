"""Saving, showing and amending a conversation's audience. None of it needs a model."""

import re
from collections.abc import Iterator
from pathlib import Path

from twosource.agent.config import Config
from twosource.agent.conversation import uploads
from twosource.agent.errors import UsageError
from twosource.agent.leads import criteria, headcount
from twosource.agent.leads.criteria import Criterion, Kind
from twosource.agent.report.document import Block, Document, Quotation, line, listing, paragraph
from twosource.agent.text import words
from twosource.storage import audience, open_database

LONGEST_NOTE = 4000
MOST_CRITERIA = 15
EXAMPLE = (
    "Must have: online shops in Austria, 20-200 staff",
    "Nice to have: hiring support staff",
    "Exclude: agencies",
)
TEMPLATE = Document.of(
    paragraph(
        "No audience is saved yet. Describe whom you want to reach with the audience command, "
        "like this:"
    ),
    *(Quotation(spans=line(text)) for text in EXAMPLE),
)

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


def show(config: Config, conversation: str) -> Document:
    note = saved(config, conversation)
    return Document.of(*_described(note)) if note else TEMPLATE


def save(config: Config, conversation: str, text: str) -> Document:
    """Save a note. The reply quotes the note that it replaces, so that a slip loses nothing."""
    old = saved(config, conversation)
    reply = _store(config, conversation, text)
    return reply.plus(f"It replaces: {old}") if old and old != text.strip() else reply


def save_file(config: Config, conversation: str, path: Path) -> Document:
    return save(config, conversation, "\n".join(map(_untabled, uploads.as_typed(path).split("\n"))))


def _untabled(row: str) -> str:
    """A table's row as one would type it: "| Exclude | agencies |" is "Exclude: agencies"."""
    if not row.startswith("|"):
        return row
    label, *values = [cell.strip() for cell in row.split("|") if cell.strip(" :-")] or [""]
    return f"{label.rstrip(':')}: {'; '.join(values)}" if values else label


def amend(config: Config, conversation: str, text: str) -> Document:
    """Add, drop, replace or move criteria: "drop hiring", "Austria instead of DACH"."""
    if len(text) > LONGEST_NOTE:
        raise UsageError(f"The change is too long: keep it to {LONGEST_NOTE:,} characters.")
    note = saved(config, conversation)
    if note is None:
        raise UsageError("There is no audience to change: save one first.")
    if not any(map(str.isalnum, text)):
        raise UsageError("Say what to change, such as “no resellers” or “drop hiring”.")
    for change in re.split(r"[;\n]|(?:,| and) (?=drop |remove |add |replace |make )", text):
        note = _amended(note, _FILLER.sub("", " ".join(change.split()).rstrip(".")))
    return _store(config, conversation, note)


def clear(config: Config, conversation: str) -> Document:
    with open_database(config.data_dir) as db:
        had_one = db.wait(audience.clear(db, conversation))
    said = "Audience cleared. The leads found so far are kept."
    return Document.of(paragraph(said)) if had_one else TEMPLATE


def saved(config: Config, conversation: str) -> str | None:
    with open_database(config.data_dir) as db:
        return db.wait(audience.get(db, conversation))


def _store(config: Config, conversation: str, text: str) -> Document:
    note = text.encode(errors="replace").decode().replace("\0", "").strip()
    if len(note) > LONGEST_NOTE:
        raise UsageError(f"The audience is too long: keep it to {LONGEST_NOTE:,} characters.")
    found = criteria.parse(note)
    if not any(each.kind == "must" for each in found):
        raise UsageError("The audience needs a must-have, such as “online shops in Austria”.")
    if len(found) > MOST_CRITERIA:
        raise UsageError(f"That makes {len(found)} criteria: keep the {MOST_CRITERIA} that matter.")
    with open_database(config.data_dir) as db:
        db.wait(audience.save(db, conversation, note))
    return Document.of(paragraph("Audience saved."), *_described(note))


def _described(note: str) -> Iterator[Block]:
    found = criteria.parse(note)
    for kind, heading in criteria.HEADINGS.items():
        yield from listing(heading, (line(each.text) for each in found if each.kind == kind))


def _amended(note: str, change: str) -> str:
    """An addition keeps the note as typed. Any other change rewrites it as its criteria."""
    current = criteria.parse(note)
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
    elif headcount.is_all_of(change) and (sizes := _named(current, "size")):
        old, new = sizes[0], [Criterion(kind=sizes[0].kind, text=change)]
    else:
        added = [each for each in criteria.parse(change) if each not in current]
        return f"{note}\n{criteria.written(added)}".strip()
    at = current.index(old)
    return criteria.written([*current[:at], *new, *current[at + 1 :]])


def _meant(current: list[Criterion], phrase: str) -> Criterion:
    named = _named(current, phrase)
    if len(named) != 1:
        known = "; ".join(each.text for each in named or current)
        raise UsageError(f"Nothing was changed. Say which one you mean: {known}.")
    return named[0]


def _named(current: list[Criterion], phrase: str) -> list[Criterion]:
    phrase = re.sub(r"(?i)\b(?:the|no|criterion|requirement|exclusion|limit)\b", "", phrase).strip()
    if phrase.lower() in ("size", "company size", "headcount"):
        return [each for each in current if headcount.asked(each.text)]
    terms = set(words.terms(phrase))
    exact = [each for each in current if each.text.lower() == phrase.lower()]
    return exact or [each for each in current if terms and terms <= set(words.terms(each.text))]
