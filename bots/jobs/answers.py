"""What a finished job says: its report with buttons and files, or why there is none."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from twosource.agent import Report, UsageError
from twosource.agent.assistant import Response
from twosource.agent.deep.planning import WaitingPlan
from twosource.agent.leads import sheet
from twosource.agent.report import export
from twosource.agent.report.document import Document
from twosource.agent.report.opening import opening
from twosource.agent.text import languages
from twosource.bots.channel import Button
from twosource.bots.channel.text import Text, literal, of_document
from twosource.bots.jobs.job import Job
from twosource.storage import StorageError

log = logging.getLogger(__name__)

LONG_CLAIMS = 6  # from which an answer is offered shorter
LABELS = {"more": "more_leads"}  # where a step's phrase has another name
THUMBS = {"up": "👍", "down": "👎"}

BUG = "Something went wrong on my side. Try again, or ask whoever runs this bot to check its log."
NO_STORAGE = "I cannot use my storage. Ask whoever runs this bot to check its log."


class Reply(NamedTuple):
    """Text, or a file with the text to send if it is refused."""

    text: Text
    buttons: tuple[Button, ...] = ()
    file_name: str | None = None
    file: bytes | None = None


def for_report(report: Report, document: Document, job: Job) -> list[Reply]:
    """Make a report's replies, blocking. A long one is its answer and a file, or all its text."""
    if job.details.is_scheduled and report.watch and not report.watch.is_news:
        return []
    buttons = _buttons(report, document, job)
    whole = of_document(document)
    replies = [Reply(whole, buttons)]
    try:
        if summary := opening(document):
            page = Reply(
                whole, (), file_name(report, "html"), export.export(report, document, "html")
            )
            replies = [Reply(of_document(summary), buttons), page]
    except Exception:
        log.exception("Run %s could not be made into a file", report.run_id)
    return [*replies, *_attachments(report, job.language)]


def is_remark(report: Report) -> bool:
    """Tell a watch's word that it has nothing to report, which no question follows from."""
    return bool(report.watch) and not report.claims


def _buttons(report: Report, document: Document, job: Job) -> tuple[Button, ...]:
    """Return the next steps that suit a report, and the thumbs."""
    if not report.sources and not report.claims:
        return ()
    is_written = report.method in ("quick", "solo")
    wants_more = job.details.deserves_report or report.answered == "partly"
    steps = {
        "proof": bool(report.sources),
        "shorter": is_written and len(report.claims) >= LONG_CLAIMS,
        "deeper": is_written and wants_more,
        "watch": is_written and any(each.url.startswith("http") for each in report.sources),
        "more": report.method in ("leads", "more"),
    }
    return (
        *(
            Button(
                languages.phrase(document.language, f"button_{LABELS.get(step, step)}"),
                step,
                job.id,
            )
            for step, suits in steps.items()
            if suits
        ),
        Button(THUMBS["up"], "up", job.id),
        Button(THUMBS["down"], "down", job.id),
    )


def for_response(response: Response, language: str) -> Reply:
    """Make the reply to an action, with a button to undo it and one to take up its offer."""
    buttons = []
    if response.offer and response.offer.action:
        label = languages.phrase(language, f"button_{response.offer.action.kind}")
        buttons.append(Button(label, "accept", str(response.offer_id)))
    if response.change_id:
        label = languages.phrase(language, "button_undo")
        buttons.append(Button(label, "undo", f"{response.change_id}.{language}"))
    return Reply(of_document(response.document), tuple(buttons))


def for_plan(plan: WaitingPlan, language: str) -> Reply:
    buttons = (
        Button(languages.phrase(language, f"button_{choice}"), choice, plan.run_id)
        for choice in ("approve", "edit", "cancel")
    )
    return Reply(of_document(plan.document), tuple(buttons))


def for_file(name: str, data: bytes, language: str) -> Reply:
    return Reply(literal(languages.phrase(language, "file_refused", name=name)), (), name, data)


def for_error(error: Exception) -> Reply:
    """Make the reply to a failure. Details that are only for the operator go to the log."""
    if fault := next((e for e in (error, error.__context__) if isinstance(e, StorageError)), None):
        log.error("%s", fault)
        return Reply(literal(NO_STORAGE))
    if isinstance(error, UsageError):
        return Reply(literal(str(error)))
    log.error("A message could not be handled", exc_info=error)
    return Reply(literal(BUG))


def file_name(report: Report, extension: str) -> str:
    return f"report-{report.run_id}.{extension}"


def _attachments(report: Report, language: str) -> Iterator[Reply]:
    for path in map(Path, report.attachments):
        short = sheet.short_form_of(path)
        try:
            yield for_file(path.name, (short if short.exists() else path).read_bytes(), language)
        except OSError as error:
            yield Reply(literal(f"{path.name} could not be attached: {error.strerror}."))
