"""Which notes on how a file was read bear on an answer."""

import re
from collections.abc import Iterable, Sequence

from twosource.integrations.tables import Table

Doubts = dict[str, str]  # each note, by a key that also names its table


def doubts_about(tables: Iterable[Table], programs: Sequence[str], answer: str = "") -> Doubts:
    """Return the notes on the tables that the programs used, less those on unused columns.

    A column was used if a program or the answer names it. Programs that name none use them all.
    """
    code = "\n".join(programs)
    found: Doubts = {}
    for table in tables:
        if not names(code, table.name):
            continue
        coded = [column for column in table.columns if names(code, column.name)] or table.columns
        unused = {
            note
            for column in table.columns
            if column not in coded and not names(answer.casefold(), column.name.casefold())
            for note in (*column.notes, *column.guesses)
        }
        found |= {f"{table.name}: {note}": note for note in table.notes if note not in unused}
    return found


def names(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
