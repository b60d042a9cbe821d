"""A report as a file."""

from typing import Literal, get_args

from twosource.agent.errors import UsageError
from twosource.agent.report.document import Document
from twosource.agent.report.export import html, pdf
from twosource.agent.schema import Report

Format = Literal["md", "html", "pdf"]
FORMATS: tuple[Format, ...] = get_args(Format)


def export(report: Report, document: Document, format: Format) -> bytes:
    """Blocks. Raises UsageError if the format is not available."""
    require(format)
    if format == "md":
        return f"{report.markdown}\n".encode()
    render = html.render if format == "html" else pdf.render
    return render(report, document)


def require(format: Format) -> None:
    """Raise UsageError now if `export` could not write this format later."""
    if format not in FORMATS:
        raise UsageError("That format is unknown: choose md, html or pdf.")
    if format == "pdf":
        pdf.require()
