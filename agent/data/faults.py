"""What the prelude found when it checked a program's joins and groupings."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, ValidationError

from twosource.integrations.tables.schema import shown

MARK = "[check] "
SENTENCES = {
    "repeated": "A join repeated {count} of {total} rows, so sums and counts may be too high.",
    "unmatched": "A join left out {count} of {total} rows, which have no match in the other table.",
    "ungrouped": "{count} of {total} rows have no value for {key}, so they are in no group.",
    "split": "{count} values of {key} differ only in capitals or spaces, and were counted apart.",
}


class Check(BaseModel, frozen=True):
    kind: Literal["repeated", "unmatched", "ungrouped", "split"]
    key: str  # what was grouped by or joined on
    count: int  # of the rows or values at fault; 0 if it passed
    total: int
    is_look: bool  # from `value_counts`, which often only inspects a column

    def sentence(self, columns: Collection[str]) -> str:
        """Word the fault for the reader. Of a program's text it takes only a column's name."""
        key = shown(self.key) if self.key in columns else "the grouping"
        return SENTENCES[self.kind].format(
            count=f"{self.count:,}", total=f"{self.total:,}", key=key
        )


def check_in(line: str) -> Check | None:
    """Return the check that a line of output reports, if it reports one."""
    try:
        return Check.model_validate_json(line[len(MARK) :]) if line.startswith(MARK) else None
    except ValidationError:
        return None


def unmended(programs: Iterable[Sequence[Check]]) -> list[Check]:
    """Return the failed checks, less those whose work was done again on the same key.

    A later program replaces an earlier one's check. Within a program, only a look is replaced.
    """
    standing: list[tuple[int, Check]] = []
    for number, checks in enumerate(programs):
        for new in checks:
            standing = [
                (place, old)
                for place, old in standing
                if (old.kind, old.key) != (new.kind, new.key)
                or (place == number and not old.is_look)
            ]
            standing.append((number, new))
    return [check for _, check in standing if check.count]
