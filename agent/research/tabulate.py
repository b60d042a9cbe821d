"""Comparison tables. Every cell is a claim, checked together with its row's and column's names."""

from collections.abc import Callable

from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding, Table
from twosource.agent.research.write import Sentence, TableDraft
from twosource.agent.runtime.parallel import each

MOST_ROWS, MOST_COLUMNS = 8, 5


def checked_table(draft: TableDraft, check: Callable[[Sentence], Finding | None]) -> Table | None:
    """A row or a column with no cell left is dropped, and its name with it."""
    columns = [checks.tidy(column) for column in draft.columns[:MOST_COLUMNS]]
    rows = {checks.tidy(row.subject): row.cells for row in draft.rows[:MOST_ROWS]}

    def cell(place: tuple[str, str, Sentence]) -> Finding | None:
        subject, column, given = place
        if not given.findings or not checks.tidy(given.text):
            return None
        # In this position a capital marks a name, so the subject's is checked and the column's not.
        opening = f"{column[:1].upper()}{column[1:]} – {subject}: "
        claim = check(given.model_copy(update={"text": opening + given.text}))
        return claim.but(opening=opening) if claim and claim.text.startswith(opening) else None

    places = [
        (subject, column, given)
        for subject, cells in rows.items()
        for column, given in zip(columns, cells, strict=False)
    ]
    kept = {place[:2]: claim for place, claim in zip(places, each(cell, places), strict=True)}
    table = Table(
        columns=tuple(dict.fromkeys(columns)),
        rows=tuple((s, tuple(kept.get((s, c)) for c in dict.fromkeys(columns))) for s in rows),
    )
    return table.trimmed()
