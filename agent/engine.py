"""One run from question to stored report."""

import logging
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path

from twosource.agent import methods
from twosource.agent.config import Config
from twosource.agent.conversation import orders, uploads
from twosource.agent.conversation.orders import Frozen, Order
from twosource.agent.conversation.questions import WELCOME, is_pleasantry, validate_question
from twosource.agent.errors import PlanReady, Stopped, Suspended, UsageError
from twosource.agent.evidence.findings import Answer
from twosource.agent.leads import request
from twosource.agent.methods.data import is_about_data
from twosource.agent.report.assembly import assemble
from twosource.agent.research import recall
from twosource.agent.research.review import unwritten
from twosource.agent.research.write import Assignment
from twosource.agent.runtime import wiring
from twosource.agent.runtime.events import Listener
from twosource.agent.runtime.parallel import spawn
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Report
from twosource.storage import Database, StorageError, open_database, runs

log = logging.getLogger(__name__)

STOP_POLL_SECONDS = 0.1
OVERTIME_SECONDS = 0.5  # for the method to wind up by itself after the time limit
SALVAGED = 5  # findings shown by a run that was cut short
TERMINAL = "terminal"


def run(
    config: Config,
    question: str,
    *,
    method: str | None = None,
    conversation: str | None = None,
    files: Iterable[str | Path] = (),
    on_event: Listener | None = None,
    stop: threading.Event | None = None,
) -> Report:
    """Research a question, and block until its report is ready.

    In a named conversation the question may be a follow-up to the last one. Raises UsageError for
    a wrong question, file or setting. Any other trouble is in the report's status.
    """
    order = order_for(config, question, method, conversation, files)
    return perform(config, order, on_event=on_event, stop=stop)


def order_for(
    config: Config,
    question: str,
    method: str | None = None,
    conversation: str | None = None,
    files: Iterable[str | Path] = (),
) -> Order:
    question, before = validate_question(question), None
    if conversation:
        with _database(config) as db:
            before = db.wait(runs.latest(db, conversation))
    return Order(
        id=orders.new_id(),
        question=question,
        method=method,
        conversation=conversation or TERMINAL,
        follows=before.id if before else None,
        files=tuple(map(Path, files)),
    )


def perform(
    config: Config,
    order: Order,
    *,
    on_event: Listener | None = None,
    stop: threading.Event | None = None,
    suspend: threading.Event | None = None,
) -> Report:
    """Start an order's run, resume it from its journal, or return the report that it has made.

    `suspend` raises Suspended and leaves the run to be resumed, as does PlanReady for a deep run
    whose order says `ask_first`.
    """
    stop, suspend, over = stop or threading.Event(), suspend or threading.Event(), threading.Event()
    with _database(config) as db:
        stored = db.wait(runs.get(db, order.id))
        if stored and stored.report:
            return Report.model_validate_json(stored.report)
        files = uploads.receive(order.files)
        row = stored or orders.new_row(config, db, order, bool(files.tables))
        if not stored:
            db.wait(runs.create(db, row))

        frozen = Frozen.model_validate_json(row.frozen)
        config = frozen.applied_to(config)
        halts = (stop, suspend, over)
        services = wiring.services(config, db)
        run = Run(config, services, db, row, lambda: any(e.is_set() for e in halts), on_event)
        run.notes, run.needs_approval, run.plan_edits = frozen.notes, order.ask_first, order.edits
        run.files = [run.gateway.admit_file(page) for page in files.pages]
        run.tables, run.has_history = files.tables, bool(order.follows)
        try:
            answer = _supervise(run, order, stop, suspend)
        finally:
            over.set()
            run.journal.close()
        report, findings = assemble(run, answer)
        ending = "remark" if answer.remark else report.status
        db.wait(runs.finish(db, run.id, ending, report.model_dump_json(), findings))
    log.info("run %s: %s by %s in %.1f s", run.id, report.status, run.method, run.budget.elapsed)
    return report


@contextmanager
def _database(config: Config) -> Iterator[Database]:
    try:
        with open_database(config.data_dir) as db:
            yield db
    except StorageError as error:
        raise UsageError(str(error)) from None


def _work(run: Run, order: Order) -> Answer:
    if is_pleasantry(run.question) and not order.files:
        return Answer(remark=WELCOME)
    run.progress("searching")
    if order.follows and run.method not in ("check", *request.METHODS):
        recall.resolve(run, order.follows)
    if run.method == "auto" and is_about_data(run):
        run.switch_to("data")
    return methods.find(run.config, run.method)(run)


def _supervise(run: Run, order: Order, stop: threading.Event, suspend: threading.Event) -> Answer:
    """The method works on another thread, so that no call in flight delays Stop or the deadline."""
    work = spawn(_work, run, order)
    while not (wait([work], STOP_POLL_SECONDS).done or stop.is_set() or suspend.is_set()):
        if run.budget.elapsed > run.config.max_seconds + OVERTIME_SECONDS:
            run.notice(run.phrase("limit_time"), "partial")
            return _salvage(run)
    try:
        if work.done():
            return work.result()
    except Stopped:
        pass
    except (PlanReady, UsageError):
        raise
    except StorageError as error:
        run.notice(str(error), "failed")
        return Answer()
    except Exception:
        log.exception("run %s failed", run.id)
        run.notice(f"A fault in twosource ended run {run.id}: its log has the details.", "failed")
        return Answer()
    if not stop.is_set():
        raise Suspended
    run.notice("", "stopped")
    return _salvage(run)


def _salvage(run: Run) -> Answer:
    if run.salvage:
        return run.salvage()
    return unwritten(Assignment(question=run.question, findings=list(run.verified), most=SALVAGED))
