"""A report as a file."""

from typing import Literal, get_args

from twosource.agent.errors import UsageError
from twosource.agent.report.document import Document
from twosource.agent.report.export import html, pdf
from twosource.agent.report.export.brief import arrange
from twosource.agent.schema import Report
from twosource.agent.text import languages

Format = Literal["md", "html", "pdf", "docx", "xlsx"]
FORMATS: tuple[Format, ...] = get_args(Format)


def export(report: Report, document: Document, format: Format) -> bytes:
    """Return the file's bytes. Blocks. Raises UsageError if the report cannot have this format."""
    require(format)
    if format == "md":
        return f"{report.markdown}\n".encode(errors="replace")
    brief = arrange(report, document)
    if format == "docx":
        from twosource.agent.report.export import word

        return word.render(brief)
    if format == "xlsx":
        from twosource.agent.report.export import excel

        return excel.render(brief)
    return html.render(brief) if format == "html" else pdf.render(brief)


def require(format: Format, language: str = languages.ENGLISH) -> None:
    """Raise UsageError now if `export` could write no report in this format."""
    if format not in FORMATS:
        raise UsageError(languages.phrase(language, "unknown_format"))
    if format == "pdf":
        pdf.require()
