"""Reading CSV, TSV and XLSX files as people really save them."""

from twosource.integrations.tables.files import is_table, rows
from twosource.integrations.tables.loading import identifier, load
from twosource.integrations.tables.schema import Ambiguous, Column, Hints, Table, TableError

__all__ = [
    "Ambiguous",
    "Column",
    "Hints",
    "Table",
    "TableError",
    "identifier",
    "is_table",
    "load",
    "rows",
]
