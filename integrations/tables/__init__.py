"""Reading CSV, XLSX, XLS, ODS and JSON files as people really save them."""

from twosource.integrations.tables.files import as_text, is_table, rows, sheets, sheets_in
from twosource.integrations.tables.layout import Layout
from twosource.integrations.tables.loading import identifier, load
from twosource.integrations.tables.schema import (
    Ambiguous,
    Column,
    Hints,
    NotATable,
    Sheet,
    Table,
    TableError,
)

__all__ = [
    "Ambiguous",
    "Column",
    "Hints",
    "Layout",
    "NotATable",
    "Sheet",
    "Table",
    "TableError",
    "as_text",
    "identifier",
    "is_table",
    "load",
    "rows",
    "sheets",
    "sheets_in",
]
