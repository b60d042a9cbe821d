"""One run from question to stored report."""

import logging
import threading
import uuid
from collections.abc import Iterable
from concurrent.futures import wait
from datetime import UTC, datetime
from pathlib import Path

from twosource.agent import methods, uploads, wiring
from twosource.agent.config import Config
from twosource.agent.context import Run
from twosource.agent.errors import Stopped, UsageError
from twosource.agent.events import Listener
from twosource.agent.evidence.findings import Answer
from twosource.agent.questions import validate_question
from twosource.agent.report.citations import Citations
from twosource.agent.report.layout import Layout
from twosource.agent.schema import Report, Status
from twosource.agent.stages.review import unwritten
from twosource.agent.stages.write import Assignment
from twosource.agent.tasks import spawn
from twosource.integrations.pages import Page
from twosource.storage import Database, StorageError, open_database, runs

log = logging.getLogger(__name__)

STOP_POLL_SECONDS = 0.1
OVERTIME_SECONDS = 0.5  # for the method to wind up by itself after the time limit
SALVAGED = 5  # findings shown by a run that was cut short


def run(
    config: Config,
    question: str,
    *,
    method: str | None = None,
    conversation: str = "terminal",
    files: Iterable[str | Path] = (),
    on_event: Listener | None = None,
    stop: threading.Event | None = None,
) -> Report:
    """Research a question, and block until its report is ready.

    Raises UsageError for a wrong question or setting. Any other trouble is in the report's status.
    """
    row = runs.RunRow(
        id=uuid.uuid4().hex[:12],
        conversation=conversation,
        question=validate_question(question),
        method=methods.choose(config, method),
        created_at=datetime.now(UTC),
    )
    attached = uploads.read_all([Path(file) for file in files])
    try:
        with open_database(config.data_dir) as db:
            db.wait(runs.create(db, row))
            return _execute(config, db, row, attached, on_event, stop or threading.Event())
    except StorageError as error:
        raise UsageError(str(error)) from None


def _execute(
    config: Config,
    db: Database,
    row: runs.RunRow,
    files: list[Page],
    on_event: Listener | None,
    stop: threading.Event,
) -> Report:
    over = threading.Event()
    services = wiring.services(config, db)
    run = Run(config, services, db, row, lambda: stop.is_set() or over.is_set(), on_event)
    run.files = [run.gateway.admit(page) for page in files]
    if services.notice:
        run.notice(services.notice)
    try:
        answer = _supervise(run, stop)
    finally:
        over.set()
        run.journal.close()
    citations = Citations(answer.claims)
    report = _report(run, answer, citations)
    db.wait(runs.finish(db, run.id, report.status, report.model_dump_json(), citations.rows()))
    log.info("run %s: %s by %s in %.1f s", run.id, report.status, run.method, run.budget.elapsed)
    return report


def _supervise(run: Run, stop: threading.Event) -> Answer:
    """The method works on another thread, so that no call in flight delays Stop or the deadline."""
    run.progress("searching")
    work = spawn(methods.METHODS[run.method], run)
    while not wait([work], STOP_POLL_SECONDS).done and not stop.is_set():
        if run.budget.elapsed > run.config.max_seconds + OVERTIME_SECONDS:
            run.notice(run.phrase("limit_time"), "partial")
            return _salvage(run)
    try:
        if work.done():
            return work.result()
    except Stopped:
        pass
    except StorageError as error:
        run.notice(str(error), "failed")
        return Answer()
    except Exception:
        log.exception("run %s failed", run.id)
        run.notice(f"A fault in twosource ended run {run.id}: its log has the details.", "failed")
        return Answer()
    run.status = "stopped"
    return _salvage(run)


def _salvage(run: Run) -> Answer:
    return unwritten(Assignment(question=run.question, findings=list(run.verified), most=SALVAGED))


def _report(run: Run, answer: Answer, citations: Citations) -> Report:
    status = _status(run, answer)
    notices, usage = list(run.notices), run.journal.usage()
    return Report(
        run_id=run.id,
        question=run.question,
        method=run.method,
        status=status,
        markdown=Layout(run, answer, citations).markdown(status, notices, usage),
        claims=citations.claims(),
        conflicts=[citations.conflict(dispute) for dispute in answer.disputes],
        gaps=list(answer.gaps),
        rejected=sorted(run.rejected, key=lambda rejected: rejected.text),
        sources=citations.sources(),
        notices=notices,
        usage=usage,
    )


def _status(run: Run, answer: Answer) -> Status:
    if answer.claims or answer.appendices:
        return "partial" if run.status == "failed" else run.status  # only a part of it failed
    return "nothing_found" if run.status == "complete" else run.status
