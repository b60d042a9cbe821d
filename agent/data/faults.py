"""Putting into words what the prelude found wrong with a program's joins and groupings."""

from collections.abc import Collection
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from twosource.integrations.tables.schema import shown

MARK = "[check] "
SENTENCES = {
    "repeated": "A join repeated {count} of {total} rows, so sums and counts may be too high.",
    "unmatched": "A join left out {count} of {total} rows, which have no match in the other table.",
    "ungrouped": "{count} of {total} rows have no value for {key}, so they are in no group.",
    "split": "{count} values of {key} differ only in capitals or spaces, and were counted apart.",
}
REPORT = TypeAdapter(tuple[Literal["repeated", "unmatched", "ungrouped", "split"], int, int, str])


def fault_in(line: str, columns: Collection[str]) -> str | None:
    """Return the sentence for a line that the prelude printed, or None for any other line.

    The sentence is shown to the reader, so it takes only numbers and a column's name from the line.
    """
    if not line.startswith(MARK):
        return None
    try:
        kind, count, total, key = REPORT.validate_json(line.removeprefix(MARK))
    except ValidationError:
        return None
    name = shown(key) if key in columns else "the grouping"
    return SENTENCES[kind].format(count=f"{count:,}", total=f"{total:,}", key=name)
