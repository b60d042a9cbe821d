"""People's files: telling their format, and reading Word, PowerPoint, OpenDocument and mail.

A reader returns blocks in reading order, and raises ServiceError.
"""

# A paragraph, "# A heading" or "- a list item"; or a table, as rows of cells.
Block = str | list[list[str]]

MAX_COLUMNS = 63  # of a table in a document, as in Word

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


def raised(text: str) -> str:
    """Superscript text with raised digits, so that 49¹ is never read as 491."""
    return text.translate(_RAISED)
