"""One run from question to stored report."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from twosource.agent import methods
from twosource.agent.config import Config
from twosource.agent.conversation import followups, stored, uploads
from twosource.agent.conversation.actions import LEAD_METHODS
from twosource.agent.conversation.assembly import conclude
from twosource.agent.conversation.questions import is_pleasantry, validate_question
from twosource.agent.deep.planning import WaitingPlan
from twosource.agent.diagnostics import demo
from twosource.agent.errors import Stopped, Suspended, UsageError
from twosource.agent.methods.data import is_about_data
from twosource.agent.report.answer import Answer
from twosource.agent.report.document import Document
from twosource.agent.research import scans
from twosource.agent.research.keyless import so_far
from twosource.agent.runtime import wiring
from twosource.agent.runtime.budget import Amount, Budget
from twosource.agent.runtime.events import Listener, Progress
from twosource.agent.runtime.frozen import Frozen, freeze
from twosource.agent.runtime.gateway import Gateway
from twosource.agent.runtime.journal import Journal
from twosource.agent.runtime.log import RunLog
from twosource.agent.runtime.parallel import start_thread
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.spec import RunSpec, new_id
from twosource.agent.schema import Report
from twosource.storage import Database, StorageError, open_database, runs

log = logging.getLogger(__name__)

STOP_POLL_SECONDS = 0.1
OVERTIME_SECONDS = 0.5  # for the method to wind up by itself after the time limit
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
    spec = spec_for(config, question, method, conversation, files)
    report = perform(config, spec, on_event=on_event, stop=stop)
    assert isinstance(report, Report)  # only a spec that says `ask_first` waits
    return report


def spec_for(
    config: Config,
    question: str,
    method: str | None = None,
    conversation: str | None = None,
    files: Iterable[str | Path] = (),
) -> RunSpec:
    question, before = validate_question(question), None
    if conversation:
        with _database(config) as db:
            before = db.wait(runs.latest(db, conversation))
    return RunSpec(
        id=new_id(),
        question=question,
        method=method,
        conversation=conversation or TERMINAL,
        follows=before.id if before else None,
        files=tuple(map(Path, files)),
    )


def perform(
    config: Config,
    spec: RunSpec,
    *,
    on_event: Listener | None = None,
    stop: threading.Event | None = None,
    suspend: threading.Event | None = None,
) -> Report | WaitingPlan:
    """Start a run, resume it from its journal, or return the report that it has made.

    A deep run whose spec says `ask_first` returns its plan, and goes on when it is performed again
    without that. `suspend` raises Suspended, and likewise leaves the run to be resumed.
    """
    stop, suspend, over = stop or threading.Event(), suspend or threading.Event(), threading.Event()
    with _database(config) as db:
        row = db.wait(runs.get(db, spec.id))
        if row and row.report:
            return stored.report(db, row.report)
        halts = (stop, suspend, over)
        run = open_run(config, db, spec, row, lambda: any(e.is_set() for e in halts), on_event)
        try:
            answer = _supervise(run, stop, suspend)
            if spec.watch and isinstance(answer, Answer) and not answer.watch:
                from twosource.agent.methods.watch import cut_short

                answer = cut_short(run, answer)
        finally:
            over.set()
            run.journal.close()
        if isinstance(answer, WaitingPlan):
            return answer
        report = conclude(run, answer)
    log.info(
        "run %s: %s by %s in %.1f s", spec.id, report.status, report.method, run.budget.elapsed
    )
    return report


def document_of(config: Config, report: Report) -> Document:
    """Return the document that a report was rendered from."""
    with _database(config) as db:
        return db.wait(stored.document(db, report))


def open_run(
    config: Config,
    db: Database,
    spec: RunSpec,
    row: runs.RunRow | None,
    is_stopped: Callable[[], bool],
    on_event: Listener | None,
) -> Run:
    """Store a new run, or take up a stored one with the settings and notes that it began with."""
    takes_scans = config.has_model and not config.mock
    files = uploads.receive(spec.files, takes_scans=takes_scans, optional=spec.files_optional)
    files.unread.extend(spec.unfetched)
    if row is None:
        method = methods.choose(config, spec.method, bool(files.tables))
        kept = freeze(config, db, spec, methods.is_deep(method)).model_dump_json()
        question = validate_question(spec.question)
        row = runs.RunRow(spec.id, spec.conversation, question, method, datetime.now(UTC), kept)
        db.wait(runs.create(db, row))
    frozen = Frozen.model_validate_json(row.frozen)
    config = frozen.applied_to(config)
    services = demo.services() if config.mock else wiring.services(config, db, bool(spec.watch))
    budget = Budget(
        Amount(config.max_steps, config.max_tokens, config.budget_usd), config.max_seconds
    )
    journal = Journal(db, spec.id, budget)
    gateway = Gateway(config, services, budget, journal, is_stopped)

    def announce(event: Progress) -> None:
        if on_event and not is_stopped():
            on_event(event)

    run_log = RunLog(spec.id, row.method, journal.usage, announce)
    run_log.notice(services.notice or "")
    for why in files.unread:
        run_log.notice(why, "partial")
    return Run(
        spec=spec.model_copy(update={"question": row.question, "conversation": row.conversation}),
        gateway=gateway,
        log=run_log,
        config=config,
        db=db,
        budget=budget,
        journal=journal,
        is_stopped=is_stopped,
        today=config.today or row.created_at.date(),
        question=row.question,
        reranker=services.reranker,
        notes=frozen.notes,
        files=[gateway.admit_file(page) for page in (*files.pages, *uploads.quoted(spec.context))],
        tables=files.tables,
        unread=files.unread,
    )


@contextmanager
def _database(config: Config) -> Iterator[Database]:
    try:
        with open_database(config.data_dir) as db:
            yield db
    except StorageError as error:
        raise UsageError(str(error)) from None


def _work(run: Run) -> Answer | WaitingPlan:
    if run.spec.watch:
        return methods.METHODS["watch"](run)
    if understood := run.spec.understanding:
        run = run.replace(question=understood.question)
        run.settle_language(understood.language)
        run.db.wait(runs.link(run.db, run.spec.id, None, run.question))
    elif is_pleasantry(run.question) and not run.files and not run.tables:
        return Answer(answered="yes", remark=run.phrase("welcome"))
    run.log.progress("searching")
    if run.spec.follows and run.log.method not in ("check", *LEAD_METHODS):
        run = followups.resolve(run, run.spec.follows)
    if run.log.method == "auto" and is_about_data(run):
        run.log.method = "data"
    if run.log.method in ("data", *LEAD_METHODS):
        scans.pass_over_files(run)
    elif isinstance(read := scans.read_files(run), Run):
        run = read
    else:
        return Answer()
    return methods.find(run.config, run.log.method)(run)


def _supervise(run: Run, stop: threading.Event, suspend: threading.Event) -> Answer | WaitingPlan:
    """Run the method on another thread, so that no call in flight delays Stop or the deadline."""
    work = start_thread(_work, run)
    while not (wait([work], STOP_POLL_SECONDS).done or stop.is_set() or suspend.is_set()):
        if run.budget.elapsed > run.config.max_seconds + OVERTIME_SECONDS:
            run.log.notice(run.phrase("limit_time"), "partial")
            return _salvage(run)
    try:
        if work.done():
            return work.result()
    except Stopped:
        pass
    except UsageError:
        raise
    except StorageError as error:
        run.log.notice(str(error), "failed")
        return Answer()
    except Exception:
        log.exception("run %s failed", run.spec.id)
        said = f"A fault in twosource ended run {run.spec.id}: its log has the details."
        run.log.notice(said, "failed")
        return Answer()
    if not stop.is_set():
        raise Suspended
    run.log.notice("", "stopped")
    return _salvage(run)


def _salvage(run: Run) -> Answer:
    return run.log.salvage() if run.log.salvage else so_far(run)
