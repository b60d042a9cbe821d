"""`data`: a question about spreadsheets, with the same loop and other tools."""

import re
import tempfile
from pathlib import Path

from twosource.agent.data.analyst import analyse
from twosource.agent.data.bench import Bench
from twosource.agent.data.conclusion import conclude
from twosource.agent.data.shelf import Shelf
from twosource.agent.errors import UsageError
from twosource.agent.evidence.findings import Answer
from twosource.agent.report.markup import escape
from twosource.agent.runtime.run import Run
from twosource.integrations import sandbox
from twosource.integrations.tables import Ambiguous, TableError

ABOUT_LEADS = re.compile(r"\b(?:my|our|these|the saved) leads\b|\blead list\b", re.IGNORECASE)
NO_TABLE = "There is no spreadsheet here: send a CSV or XLSX file with the question."


def data(run: Run) -> Answer:
    if reason := sandbox.unavailable():
        raise UsageError(reason)
    run.settle_language()
    shelf = Shelf(run.db, run.conversation)
    files = shelf.add(run.tables)
    if run.has_history or not files:
        files += [file for file in shelf.newest() if file not in files]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tables = shelf.load(files, Path(scratch), run.asked)
        except Ambiguous as error:
            question = escape(str(error))
            run.notice("", "partial")
            return Answer(body=lambda _: question)
        except TableError as error:
            raise UsageError(str(error)) from None
        if not tables:
            raise UsageError(NO_TABLE)
        bench = Bench(run, tables, shelf.folder / "charts")
        analyse(bench, run.earlier.result)
        return Answer() if run.status == "failed" else conclude(bench)


def is_about_data(run: Run) -> bool:
    """Whether a question that came with no file is meant for the conversation's tables."""
    if run.earlier.result:
        return not run.files
    return bool(ABOUT_LEADS.search(run.question) and Shelf(run.db, run.conversation).lead_list())
