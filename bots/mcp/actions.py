"""What each tool asks of the core. These block, and raise UsageError or Unreadable."""

import threading
from datetime import date
from typing import NamedTuple

from pydantic import BaseModel, Field

from twosource.agent import Config, Listener, Report, UsageError, assistant, engine, methods
from twosource.agent.conversation import proof as proofs
from twosource.agent.conversation.actions import LEAD_METHODS, Action
from twosource.agent.conversation.situation import Message
from twosource.agent.diagnostics import inspection
from twosource.agent.errand import Bill
from twosource.agent.report.markdown import render
from twosource.agent.runtime.spec import new_id
from twosource.storage import Database, open_database, runs

CONVERSATIONS = "mcp:"  # each call has a conversation of its own, whose name starts so
PAGE_CHARS = 20_000
LONGEST_URL = 4000
LEAST_USD = 1e-9  # a budget must be above 0


class Result(NamedTuple):
    structured: BaseModel
    texts: tuple[str, ...]
    is_error: bool = False


class PagePart(BaseModel, frozen=True):
    url: str = Field(description="After redirects.")
    title: str
    published: date | None
    updated: date | None
    snapshot: date | None = Field(description="For an archive's copy, the day it was taken.")
    text: str
    next_start: int | None = Field(description="The `start` of the next part; null at the end.")


class Proof(BaseModel, frozen=True):
    run_id: str
    markdown: str


def research(
    config: Config,
    question: str,
    method: str | None,
    budget_usd: float | None,
    on_event: Listener,
    stop: threading.Event,
) -> Result:
    """Run a method on a question or a text, with no files and no earlier conversation."""
    config = _lowered(config, method, budget_usd)
    key = CONVERSATIONS + new_id()
    return _reported(
        engine.run(config, question, method=method, conversation=key, on_event=on_event, stop=stop)
    )


def find_leads(
    config: Config,
    audience: str,
    count: int,
    after: str,
    budget_usd: float | None,
    on_event: Listener,
    stop: threading.Event,
) -> Result:
    """Search for a new audience, or go on with the search of the run `after`."""
    if bool(audience.strip()) == bool(after):
        raise UsageError("Give either audience, or after with the run_id of an earlier search.")
    methods.choose(config, "leads")  # without a model, refuse before anything is stored
    config = _lowered(config, "leads", budget_usd)
    bill, reading = Bill(), []
    if after:
        with open_database(config.data_dir) as db:
            earlier = _own_run(db, after)
        if earlier.method not in LEAD_METHODS:
            raise UsageError("That run was no lead search: give a run_id from find_leads.")
        key, method = earlier.conversation, "more"
    else:
        key, method = CONVERSATIONS + new_id(), "leads"
        saving = Action(kind="save_audience", text=audience)
        saved = assistant.act(config, saving, Message(conversation=key, text=audience), bill=bill)
        assert saved
        reading.append(render(saved.document))
    left = methods.budget_for(config, method) - (bill.usage.cost_usd or 0)
    config, question = _lowered(config, method, max(left, LEAST_USD)), f"{method} {count}"
    report = engine.run(
        config, question, method=method, conversation=key, on_event=on_event, stop=stop
    )
    return _reported(report.model_copy(update={"usage": report.usage.plus(bill.usage)}), *reading)


def read_page(config: Config, url: str, start: int) -> Result:
    """Return a part of a web page. The core would also take a path, so only URLs reach it."""
    if len(url) > LONGEST_URL:
        raise UsageError(f"The URL is too long: the most is {LONGEST_URL:,} characters.")
    if not url.strip().lower().startswith(("http://", "https://")):
        raise UsageError("Give a URL that starts with http:// or https://: no local file is read.")
    page = inspection.read(config, url)
    if start and start >= len(page.text):
        raise UsageError(f"The page has only {len(page.text):,} characters: give a lower start.")
    end = start + PAGE_CHARS
    part = PagePart(
        **page.model_dump(include={"url", "title", "published", "updated", "snapshot"}),
        text=page.text[start:end],
        next_start=end if end < len(page.text) else None,
    )
    text = f"{page.title}\n{page.url} ({page.dated or 'undated'})\n\n{part.text}"
    return Result(part, (text, f"next_start: {end}") if part.next_start else (text,))


def proof(config: Config, run_id: str, source: int | None) -> Result:
    """Return the stored quotes behind a report, or behind one of its sources."""
    with open_database(config.data_dir) as db:
        row = _own_run(db, run_id)
        text = render(db.wait(proofs.proof(db, row.id, source)))
    return Result(Proof(run_id=row.id, markdown=text), (text,))


def _own_run(db: Database, run_id: str) -> runs.RunRow:
    """Return a run that a tool made. Those of chat and the terminal may quote private files."""
    row = db.wait(runs.get(db, run_id.strip()))
    if not (row and row.report and row.conversation.startswith(CONVERSATIONS)):
        raise UsageError("There is no such run: give a run_id from research, check or find_leads.")
    return row


def _lowered(config: Config, method: str | None, budget_usd: float | None) -> Config:
    """Return the settings with the caller's budget, if that is below the method's own."""
    if budget_usd is None or budget_usd >= methods.budget_for(config, method):
        return config
    return config.model_copy(update={"budget_usd": budget_usd})


def _reported(report: Report, *remarks: str) -> Result:
    """Give the run's id as text too, since some clients show their model nothing else."""
    if report.status == "failed":
        return Result(report, (" ".join(report.notices),), is_error=True)
    return Result(report, (report.markdown, *remarks, f"run_id: {report.run_id}"))
