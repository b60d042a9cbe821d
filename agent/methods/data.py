"""`data`: a question about spreadsheets, with the same loop and other tools."""

import re
import tempfile
from pathlib import Path

from twosource.agent.errors import UsageError
from twosource.agent.report.answer import Answer, Layout
from twosource.agent.report.document import paragraph
from twosource.agent.runtime.run import Run
from twosource.integrations.tables import Ambiguous, TableError

ABOUT_LEADS = re.compile(r"\b(?:my|our|these|the saved) leads\b|\blead list\b", re.IGNORECASE)
NO_TABLE = "There is no spreadsheet here: send a CSV or XLSX file with the question."


def data(run: Run) -> Answer:
    # Here, since every question passes `is_about_data` and few need these.
    from twosource.agent.data.analyst import analyse
    from twosource.agent.data.conclusion import conclude
    from twosource.agent.data.state import AnalysisState
    from twosource.agent.data.store import TableStore
    from twosource.integrations import sandbox

    if reason := sandbox.unavailable():
        raise UsageError(reason)
    run.settle_language()
    store = TableStore(run.db, run.spec.conversation)
    files = store.add(run.tables)
    if run.spec.follows or not files:
        files += [file for file in store.newest() if file not in files]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tables = store.load(files, Path(scratch), run.spec.question)
        except Ambiguous as error:
            question = paragraph(str(error))
            run.log.notice("", "partial")
            return Answer((Layout(lambda _: [question]),))
        except TableError as error:
            raise UsageError(str(error)) from None
        if not tables:
            raise UsageError(NO_TABLE)
        state = AnalysisState(run, tables, store.folder / "charts")
        analyse(state)
        return Answer() if run.log.status == "failed" else conclude(state, store)


def is_about_data(run: Run) -> bool:
    """Whether a question that came with no file is meant for the conversation's tables."""
    if run.earlier.result:
        return not run.files
    if not ABOUT_LEADS.search(run.question):
        return False
    from twosource.agent.data.store import TableStore

    return bool(TableStore(run.db, run.spec.conversation).lead_list())
