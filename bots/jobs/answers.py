"""What a finished job says: its report with a Proof button and files, or why there is none."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from twosource.agent import Report, UsageError
from twosource.agent.report import export
from twosource.bots.channel import Button
from twosource.bots.channel.text import Text, literal, parse
from twosource.storage import StorageError

log = logging.getLogger(__name__)

BUG = "Something went wrong on my side. Try again, or ask whoever runs this bot to check its log."
FILE_REFUSED = "I could not send {name} here. Check that I am allowed to upload files."


class Piece(NamedTuple):
    """Text, or a file with the text to send if it is refused."""

    text: Text
    buttons: tuple[Button, ...] = ()
    file_name: str | None = None
    file: bytes | None = None


def of_report(report: Report) -> list[Piece]:
    """Blocks. A long report is its answer and a file, with all its text in reserve."""
    buttons = (Button("Proof", "proof", report.run_id),) if report.sources else ()
    whole = parse(report.markdown)
    pieces = [Piece(whole, buttons)]
    try:
        if summary := export.summary(report):
            page = Piece(whole, (), file_name(report, "html"), export.export(report, "html"))
            pieces = [Piece(parse(summary), buttons), page]
    except Exception:
        log.exception("Run %s could not be made into a file", report.run_id)
    return [*pieces, *_attachments(report)]


def of_plan(markdown: str, job_id: str) -> Piece:
    choices = {"Start": "approve", "Edit": "edit", "Cancel": "cancel"}
    return Piece(parse(markdown), tuple(Button(*choice, job_id) for choice in choices.items()))


def of_file(name: str, data: bytes) -> Piece:
    return Piece(literal(FILE_REFUSED.format(name=name)), (), name, data)


def of_error(error: Exception) -> Piece:
    if isinstance(error, UsageError):
        return Piece(literal(str(error)))
    if isinstance(error, StorageError):
        log.error("%s", error)
    else:
        log.error("A message could not be handled", exc_info=error)
    return Piece(literal(BUG))


def file_name(report: Report, extension: str) -> str:
    return f"report-{report.run_id}.{extension}"


def _attachments(report: Report) -> Iterator[Piece]:
    for path in map(Path, report.attachments):
        try:
            yield of_file(path.name, path.read_bytes())
        except OSError as error:
            yield Piece(literal(f"{path.name} could not be attached: {error.strerror}."))
