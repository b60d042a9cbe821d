"""Settling the order of day and month and the decimal mark, or asking.

A column's own cells decide first, then the user's word, then the rest of the sheet.
"""

from twosource.integrations.tables.columns import Profile, Spelling
from twosource.integrations.tables.schema import Ambiguous, Hints, shown


def settle(
    columns: dict[str, Profile], hints: Hints, delimiter: str | None, file: str
) -> dict[str, str]:
    """Set each column's `choice`. Return a note for each column, by name, that stays in doubt."""
    marks = {mark for c in columns.values() if c.is_numeric for mark in c.decimals.proven}
    orders = {order for c in columns.values() if c.is_dated for order in c.order.proven}
    is_american = any(column.is_american for column in columns.values())
    notes = {}
    questions: dict[str, str] = {}
    for name, column in columns.items():
        if column.is_dated:
            example = column.order.open_example
            # Nobody writes the month first with dots.
            usual = {True} if "." in example[:3] else set()
            choice = _choice(column.order, hints.day_first, orders or usual)
            question = 'Is the day or the month first? Reply "day first" or "month first".'
        elif column.is_numeric:
            example = column.decimals.open_example
            # Those who write decimal commas separate fields with something else.
            usual = {False} if delimiter == "," or (is_american and "," in example) else set()
            choice = _choice(column.decimals, hints.decimal_comma, marks or usual)
            question = 'Which mark starts the decimals? Reply "decimal comma" or "decimal point".'
            is_assumed = "," in example and not choice and not marks and hints.decimal_comma is None
            # Dollars and pounds go with a decimal point, and so do dates such as 12/31/2024.
            if is_assumed and not is_american:
                notes[name] = (
                    f"In column {shown(name)}, {shown(example)} was read as thousands. "
                    'If that is wrong, say "decimal comma".'
                )
        else:
            continue
        if choice is None:
            questions.setdefault(
                question, f"In {file}, column {shown(name)} has {shown(example)}. {question}"
            )
        column.choice = bool(choice)
    if questions:
        raise Ambiguous(" ".join(questions.values()))
    return notes


def _choice(own: Spelling, hint: bool | None, elsewhere: set[bool]) -> bool | None:
    if len(own.proven) == 1 or not own.open_example:
        return True in own.proven
    if hint is not None:
        return hint
    return True in elsewhere if len(elsewhere) == 1 else None
