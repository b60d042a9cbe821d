"""The real bots on a thread of their own, with research that the test controls."""

import asyncio
import sqlite3
import threading
from concurrent.futures import Future
from contextlib import asynccontextmanager, closing, contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

from twosource.agent import Config, Report
from twosource.agent.conversation import stored
from twosource.agent.deep.planning import WaitingPlan
from twosource.agent.errors import Suspended
from twosource.agent.report import markdown
from twosource.agent.report.document import Document, Span, Table, line, link, paragraph
from twosource.agent.schema import Usage
from twosource.bots.channel.text import of_document
from twosource.bots.serve import serving
from twosource.storage import open_database, runs

TEMPO = 0.01
JOINER = "\u2060"


class Research:
    """Answers with `blocks`, or "Answer to QUESTION". A question with "slow" awaits `release`."""

    def __init__(self):
        self.blocks = None
        self.error = None
        self.plan = None
        self.asked = []
        self.orders = []
        self.budgets = []
        self.fields = {}  # of the report
        self.release = threading.Event()
        self.emit = self.stop = None

    def __call__(self, config, order, *, on_event, stop, suspend):
        question = order.question
        self.emit, self.stop = on_event, stop
        self.orders.append(order)
        self.budgets.append(config.budget_usd)
        self.asked.append((order.conversation, question))
        while "slow" in question and not (self.release.wait(0.005) or stop.is_set()):
            if suspend.is_set():
                raise Suspended
        if self.error:
            raise self.error
        if self.plan:
            return WaitingPlan(run_id=order.id, document=Document.of(paragraph(self.plan)))
        document = Document.of(*self.blocks or [paragraph(f"Answer to {question}")])
        report = Report(
            run_id=order.id,
            question=question,
            method=order.method or "quick",
            status="stopped" if stop.is_set() else "complete",
            markdown=markdown.render(document),
            **{"usage": Usage(cost_usd=0)} | self.fields,
        )
        if self.blocks:
            store(config, order, report, document)
        return report


def store(config, spec, report, document):
    """Leave a finished run in the database, where the bots look for its document."""
    with open_database(config.data_dir) as db:
        if db.wait(runs.get(db, spec.id)) is None:
            row = runs.RunRow(
                spec.id, spec.conversation, spec.question, report.method, datetime.now(UTC)
            )
            db.wait(runs.create(db, row))
        parts = stored.report_json(db, report), document.model_dump_json(), stored.facts_json(None)
        db.wait(runs.finish(db, spec.id, runs.Ending(report.status, *parts), []))


def config_for(env, **settings):
    names = {name.removeprefix("TWOSOURCE_").lower(): value for name, value in env.items()}
    return Config(**names | settings)


@contextmanager
def running(env, research=None, tempo=TEMPO, **settings):
    research, started = research or Research(), Future()

    async def main():
        try:
            async with serving(config_for(env, **settings), research, tempo):
                done = asyncio.Event()
                started.set_result((asyncio.get_running_loop(), done))
                await done.wait()
        except Exception as error:  # noqa: BLE001 - raised again in the test's thread
            started.set_exception(error)

    thread = threading.Thread(target=lambda: asyncio.run(main()))
    thread.start()
    loop, done = started.result(30)
    try:
        yield research
    finally:
        loop.call_soon_threadsafe(done.set)
        thread.join()


@asynccontextmanager
async def listening(channel):
    """Listen on an adapter alone, storing nothing, and give a queue of the messages it reads."""
    queue = asyncio.Queue()

    async def store(updates):
        for update in updates:
            decode(update)
        return True

    with channel.decoder(lambda _, message: message and queue.put_nowait(message)) as decode:
        receiver = SimpleNamespace(store=store, connected=lambda: None)
        listener = asyncio.create_task(channel.listen(receiver))
        try:
            yield queue
        finally:
            listener.cancel()
            await asyncio.wait([listener])


def sql(statement, *values):
    """Run a statement on the test's database, from outside the bot."""
    path = Config().data_dir / "twosource.db"
    with closing(sqlite3.connect(path, timeout=10)) as db, db:
        return db.execute(statement, values).fetchall()


def closed_jobs():
    return sql("SELECT count(*) FROM jobs WHERE state = 'closed'")[0][0]


def wait_until_closed(chat, jobs=1, timeout=10):
    """Wait until this many jobs have sent their replies and closed their progress messages."""
    chat.wait_until(lambda: closed_jobs() >= jobs, timeout)


def visible(words):
    return words.replace(JOINER, "")


HOSTILE = (
    "@everyone _@admin <!channel> <@U123> <#C1|x> tg://user?id=7 [a](https://a.example) **b** _c_ "
    "`d` ~~e~~ ||f|| <b>g</b> &amp; $49 or $99 C:\\dir snake_case a@b.example 1 < 2 > 0"
)


def text_of(*blocks):
    return of_document(Document.of(*blocks))


def bold(words):
    return Span(text=words, bold=True)


def mark(number, url):
    return link(f"[{number}]", url)


def table(*rows):
    """The first row is the header. A cell is a text, a span or a line."""
    header, *body = (tuple(map(line, row)) for row in rows)
    return Table(header=header, rows=tuple(body))
