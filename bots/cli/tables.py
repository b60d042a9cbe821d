"""The command that shows a spreadsheet as the agent sees it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from twosource.bots.cli.research import AsJson

Sheet = Annotated[str | None, typer.Option(help="A sheet's name or number. Default: the first.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
]
DecimalComma = Annotated[
    bool | None, typer.Option("--decimal-comma/--decimal-point", help="How to read 1,234.")
]


def describe(
    file: Path,
    sheet: Sheet = None,
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
    as_json: AsJson = False,
) -> None:
    """Print a table as the agent sees it."""
    from twosource.agent.diagnostics import inspection
    from twosource.bots.cli import terminal

    with terminal.plain_errors():
        table, sheets = inspection.describe(file, sheet, day_first, decimal_comma)
    if as_json:
        fields = table.model_dump(exclude={"path"}) | {"sheets": sheets}
        print(json.dumps(fields, indent=2, ensure_ascii=False))
        return
    print(table.summary())
    if len(sheets) > 1:
        print(f"\nSheets, for --sheet: {', '.join(sheets)}")
