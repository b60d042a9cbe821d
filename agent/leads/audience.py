"""Saving, showing and amending a conversation's audience."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from twosource.agent.conversation import uploads
from twosource.agent.conversation.undo import Changed, undoable
from twosource.agent.errors import UsageError
from twosource.agent.leads import compiling, saved, short_form
from twosource.agent.leads.criteria import HEADINGS, Audience, Criterion
from twosource.agent.report.document import (
    Block,
    Document,
    Line,
    Quotation,
    line,
    listing,
    paragraph,
)
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import words
from twosource.storage import Database, audience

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
        "in your own words or like this:"
    ),
    *(Quotation(spans=line(text)) for text in EXAMPLE),
)
BY_RULES = (
    "This was read by simple rules, since {why}. A model reads it again before the first search."
)
NO_MUST = "The audience needs a must-have, such as “online shops in Austria”."


def show(run: Run) -> Document:
    if not (found := run.db.wait(saved.audience(run.db, run.spec.conversation))):
        return TEMPLATE
    found, remark = _compiled_if_possible(run, found)
    return Document.of(*described(found)).plus(remark if found.by_rules else "")


def compiled(run: Run, found: Audience) -> Audience:
    """Return an audience as a model reads it, and store that. Raises as the gateway does."""
    if found.by_rules:
        before, found = found, _checked(compiling.read(run, found))
        if run.db.wait(saved.audience(run.db, run.spec.conversation)) == before:
            run.db.wait(_write(run, found))
    return found


def save(run: Run, sender: str, text: str) -> Changed:
    """Save a note. The reply quotes the note that it replaces, so that a slip loses nothing."""
    note = _typed(text, "audience")
    if not any(map(str.isalnum, note)):
        raise UsageError(NO_MUST)
    old, plain = run.db.wait(saved.audience(run.db, run.spec.conversation)), short_form.read(note)
    new, remark = _by_model(run, partial(compiling.read, run, plain), lambda: plain)
    replaced = f"It replaces: {old.typed}" if old and old.typed != note else ""
    reply = Document.of(paragraph("Audience saved."), *described(_checked(new)))
    return _store(run, sender, new, reply.plus(remark).plus(replaced))


def amend(run: Run, sender: str, text: str) -> Changed:
    """Apply a change in words, and show the difference."""
    text = _typed(text, "change")
    if not (old := run.db.wait(saved.audience(run.db, run.spec.conversation))):
        raise UsageError("There is no audience to change: save one first.")
    if not any(map(str.isalnum, text)):
        raise UsageError("Say what to change, such as “no resellers” or “drop hiring”.")
    old, remark = _compiled_if_possible(run, old)
    by_rules = partial(short_form.amend, old, text)
    new, remark = (
        (by_rules(), remark)
        if remark
        else _by_model(run, partial(compiling.amend, run, old, text), by_rules)
    )
    was, now = _parts(old), _parts(_checked(new))
    if was == now:
        raise UsageError(f"Nothing was changed. The audience is: {'; '.join(was)}.")
    reply = Document.of(
        paragraph("Audience saved."),
        *listing("Removed", (line(each) for each in was if each not in now)),
        *listing("Added", (line(each) for each in now if each not in was)),
        *listing("Unchanged", (line(each) for each in now if each in was)),
    )
    return _store(run, sender, new, reply.plus(remark))


def clear(db: Database, conversation: str) -> Document:
    said = "Audience cleared. The leads found so far are kept."
    return Document.of(paragraph(said)) if db.wait(audience.clear(db, conversation)) else TEMPLATE


def note_in(path: Path) -> str:
    """Return a file's text as one would type it. Raises UsageError."""
    return "\n".join(map(_untabled, uploads.as_typed(path).split("\n")))


def described(found: Audience) -> Iterator[Block]:
    for kind, heading in HEADINGS.items():
        yield from listing(heading, (_shown(c) for c in found.criteria if c.kind == kind))
    yield from listing("For ranking and emails", map(line, _about_us(found)))


def _compiled_if_possible(run: Run, found: Audience) -> tuple[Audience, str]:
    return _by_model(run, partial(compiled, run, found), lambda: found)


def _by_model(
    run: Run, read: Callable[[], Audience], by_rules: Callable[[], Audience]
) -> tuple[Audience, str]:
    """Return the model's reading, or else that of the rules with a sentence that says so."""
    if not run.config.has_model or run.config.mock:
        return by_rules(), BY_RULES.format(why="no model could be asked")
    if isinstance(found := attempt(run, read), Failure):
        return by_rules(), BY_RULES.format(why=f"the model failed ({found.message.rstrip('.')})")
    return found, ""


def _store(run: Run, sender: str, new: Audience, reply: Document) -> Changed:
    db, conversation = run.db, run.spec.conversation

    def write() -> Document:
        db.wait(_write(run, new))
        return reply.plus(db.wait(saved.mend(db, conversation)))

    return undoable(db, conversation, sender, write)


async def _write(run: Run, found: Audience) -> None:
    details = found.model_dump_json(exclude={"note"})
    await audience.save(run.db, run.spec.conversation, found.note, details)


def _typed(text: str, what: str) -> str:
    text = words.storable(text).strip()
    if len(text) > LONGEST_NOTE:
        raise UsageError(f"The {what} is too long: keep it to {LONGEST_NOTE:,} characters.")
    return text


def _checked(found: Audience) -> Audience:
    if not any(each.kind == "must" for each in found.criteria):
        raise UsageError(NO_MUST)
    if (count := len(found.criteria)) > MOST_CRITERIA:
        raise UsageError(f"That makes {count} criteria: keep the {MOST_CRITERIA} that matter.")
    return found


def _shown(criterion: Criterion) -> Line:
    is_reworded = criterion.words and criterion.key not in criterion.words.casefold()
    return line(criterion.text, f" (from “{criterion.words}”)" if is_reworded else "")


def _about_us(found: Audience) -> list[str]:
    parts = {
        "You sell": found.offer,
        "Buyer": found.buyer,
        "Pains": "; ".join(found.pains),
        "Examples": "; ".join(found.examples),
    }
    return [f"{label}: {text}" for label, text in parts.items() if text]


def _parts(found: Audience) -> list[str]:
    return [*(each.title for each in found.criteria), *_about_us(found)]


def _untabled(row: str) -> str:
    """A table's row as one would type it: "| Exclude | agencies |" is "Exclude: agencies"."""
    if not row.startswith("|"):
        return row
    label, *values = [cell.strip() for cell in row.split("|") if cell.strip(" :-")] or [""]
    return f"{label.rstrip(':')}: {'; '.join(values)}" if values else label
