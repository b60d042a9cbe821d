import asyncio
import json
import os
import re
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

import pytest
from aiohttp import web

from standins.slack import Slack
from standins.web import article
from standins.world import FACT, QUESTION, filler, honest
from tests.bots.harness import running, sql, wait_until_closed
from tests.command import COMMAND
from twosource.agent import Config
from twosource.agent.report.document import Code
from twosource.storage import journal, open_database, runs

KILLED, UNDISTURBED = (1, 2, 3), 4  # users
# The calls that a question makes, in order. A capital marks the shape of a model's reply.
KILL_POINTS = (
    "Routing", "progress", "search", "page", "PageNotes", "Sorting", "Draft", "Verdicts",
    "answer", "deletion",
)  # fmt: skip


@contextmanager
def process(telegram, env):
    """A real `twosource serve` that is listening, and is killed on leaving."""

    def polls():
        return sum(call.method == "deleteWebhook" for call in telegram.calls)

    before = polls()
    with subprocess.Popen([*COMMAND, "serve"], env=os.environ | telegram.env | env) as child:
        try:
            telegram.wait_until(lambda: polls() > before, timeout=60)
            yield child
        finally:
            child.kill()


class Barrier:
    """Has the stand-ins leave one kind of call unanswered, and notes whose run has come to it."""

    def __init__(self, telegram, world):
        self.point, self.arrived, self.model_calls = None, set(), []
        self.lifted = threading.Event()
        world.callback(self.lifted.set)
        world.replies = {"any": self._reply}
        world.find = self._find
        world.search.loop.set_default_executor(ThreadPoolExecutor(32))  # for the held searches
        for user in (*KILLED, UNDISTURBED):
            for url in self._urls(user):
                world.web.handle(url, partial(self._page, user, url))
        for method in ("sendMessage", "deleteMessage"):
            telegram.fail(method, 502, "Bad Gateway", times=999, when=self._refuses)

    def move_to(self, point):
        self.point, self.arrived = point, set()

    def _holds(self, point, user):
        if is_held := point == self.point:
            self.arrived.add((point, user))
        return is_held

    def holds_all(self):
        return self.arrived >= {(self.point, user) for user in KILLED}

    def _reply(self, call):
        if (user := self._user(call.user)) in KILLED:
            self.model_calls.append((call.shape, self.point))
        if self._holds(call.shape, user):
            self.lifted.wait()
        return honest(call)

    def _find(self, query):
        if self._holds("search", user := self._user(query)):
            self.lifted.wait()
        return self._urls(user)

    async def _page(self, user, url, request):
        if self._holds("page", user):
            await asyncio.Future()  # cancelled when the caller dies
        return web.Response(text=article("Notes", FACT, filler(url)), content_type="text/html")

    def _refuses(self, params):
        text = params.get("text")
        point = "deletion" if text is None else "answer" if "2,460" in text else "progress"
        return self._holds(point, int(params["chat_id"]))

    def _user(self, text):
        return int(re.search(r"case (\d)x", text)[1])

    def _urls(self, user):
        return [f"http://site{n}-{user}.example/" for n in range(3)]


def test_killed_at_many_points_it_loses_no_answer_and_repeats_no_journalled_call(telegram, world):
    barrier, users, stages = Barrier(telegram, world), (*KILLED, UNDISTURBED), set()
    env = world.env(cache_minutes=0, model_timeout=120, page_timeout=120)
    env["TWOSOURCE_TELEGRAM_ALLOW"] = ",".join(map(str, users))

    for user in KILLED:
        telegram.say(f"{QUESTION} (case {user}x)", user=user)
    for point in KILL_POINTS:
        barrier.move_to(point)
        with process(telegram, env):
            telegram.wait_until(barrier.holds_all, timeout=60)
        assert sql("PRAGMA integrity_check") == [("ok",)]
        stages.update(
            sql("SELECT state, (SELECT count(*) FROM journal WHERE run_id = jobs.id) FROM jobs")
        )
    barrier.move_to(None)
    with process(telegram, env):
        telegram.say(f"{QUESTION} (case {UNDISTURBED}x)", user=UNDISTURBED)
        wait_until_closed(telegram, len(users), timeout=60)

    assert len(stages) >= 7, "the kills fell on too few points of a run"
    assert sql("SELECT status, count(*) FROM runs GROUP BY 1") == [("complete", len(users))]
    assert sql("PRAGMA foreign_key_check") == sql("SELECT * FROM outbox") == []
    for user in users:
        assert any("2,460" in message.text for message in telegram.sent(user))
        assert sum(message.deleted for message in telegram.sent(user)) == 1
    for shape, point in barrier.model_calls:  # each is held once, and answered after that kill
        assert KILL_POINTS.index(point) - KILL_POINTS.index(shape) in (0, 1)
    entries = sql("SELECT run_id, key FROM journal WHERE failure IS NULL")
    assert max(Counter(entries).values()) == 1
    paid = sql("SELECT count(*) FROM journal WHERE kind = 'model' GROUP BY run_id")
    assert len(set(paid)) == 1, "a resumed run paid for more calls than the undisturbed one"
    of_jobs = "run_id IN (SELECT id FROM jobs)"
    bill = sql(f"SELECT total(cost_usd), count(held_usd) FROM spending WHERE {of_jobs}")
    assert bill == [(pytest.approx(sql("SELECT total(cost_usd) FROM journal")[0][0]), 0)]
    routing = sql(f"SELECT cost_usd > 0, held_usd FROM spending WHERE NOT {of_jobs}")
    assert routing == [(True, None)] * len(users)


def test_a_resumed_run_asks_again_only_what_was_in_flight(telegram, world):
    world.publish_many(FACT, count=3)
    held = []

    def hang_at_the_end(call):
        if call.shape == "Draft" and not held:
            held.append(call)
            time.sleep(1)
        return honest(call)

    world.replies["any"] = hang_at_the_end
    env = world.env(cache_minutes=0)
    with process(telegram, env) as child:
        telegram.say(QUESTION)
        telegram.wait_until(lambda: held, timeout=60)
        child.send_signal(signal.SIGTERM)
        assert child.wait(timeout=5) == 0
    assert sql("SELECT state, crashes FROM jobs") == [("open", 0)]
    fetched = world.fetched()
    with process(telegram, env):
        wait_until_closed(telegram, timeout=60)

    progress, answer = telegram.messages
    assert progress.deleted and "2,460" in answer.text
    bodies = Counter(json.dumps(call.body) for call in world.model.calls)
    assert [body for body, count in bodies.items() if count > 1] == [json.dumps(held[0].body)]
    assert world.fetched() == fetched


def test_a_slack_retry_after_a_restart_starts_no_second_run():
    with Slack() as slack:
        with running(slack.env) as first:
            event = slack.mention("slow once")
            slack.wait_until(lambda: first.asked)
        slack.wait_until(lambda: slack._socket is None)
        with running(slack.env) as second:
            slack.event(event | {"type": "app_mention"}, retry=1)
            second.release.set()
            wait_until_closed(slack)
            slack.event(event, retry=2)
            slack.mention("help")
            slack.wait_for("Ask me a question")
    assert [order.id for order in second.orders] == [first.orders[0].id]
    assert len(slack.messages) == 3
    assert sql("SELECT count(*) FROM spending") == [(1,)]


def test_a_run_that_keeps_crashing_is_given_up_with_a_message(telegram):
    with running(telegram.env) as research:
        telegram.say("slow")
        telegram.wait_until(lambda: research.asked)
    sql("UPDATE jobs SET crashes = 3")
    with running(telegram.env) as research:
        telegram.wait_for("given it up")
        telegram.wait_for("Failed.")
    assert research.asked == []
    assert sql("SELECT held_usd FROM spending") == [(None,)]


def test_a_last_attempt_waits_until_the_process_has_lived_a_while(telegram):
    with running(telegram.env) as research:
        telegram.say("slow")
        telegram.wait_until(lambda: research.asked)
    sql("UPDATE jobs SET crashes = 2")
    with running(telegram.env, tempo=100, telegram_allow="2") as research:
        telegram.say("other", user=2)
        telegram.wait_until(lambda: research.asked)
        assert sql("SELECT crashes FROM jobs ORDER BY rowid LIMIT 1") == [(2,)]
    assert [question for _, question in research.asked] == ["other"]
    with running(telegram.env) as research:
        research.release.set()
        telegram.wait_for("Answer to slow")


def test_crashes_are_forgiven_when_the_run_got_further_between_them(telegram):
    with running(telegram.env) as research:
        telegram.say("slow")
        telegram.wait_until(lambda: research.asked)
    sql("UPDATE jobs SET crashes = 3")
    with open_database(Config().data_dir) as db:
        [order] = research.orders
        row = runs.RunRow(order.id, order.conversation, "slow", "quick", datetime.now(UTC))
        db.wait(runs.create(db, row))
        db.wait(journal.append(db, order.id, journal.Entry("key", "search", "slow", "[]")))
    with running(telegram.env) as research:
        research.release.set()
        telegram.wait_for("Answer to slow")


@pytest.mark.parametrize("plan", [None, "The plan"])
def test_a_last_change_that_failed_until_a_restart_is_made_after_it(telegram, plan):
    down = True
    for method in ("editMessageText", "deleteMessage"):
        telegram.fail(method, 502, "Bad Gateway", times=999, when=lambda _: down)
    with running(telegram.env) as research:
        research.plan = plan
        telegram.say("this")
        telegram.wait_until(lambda: len(telegram.messages) == 2 and telegram.refused)
    down = False
    with running(telegram.env) as research:
        telegram.wait_until(lambda: sql("SELECT 1 FROM jobs WHERE ending_shown"))
    progress = telegram.messages[0]
    assert ("Planned." in progress.text and not progress.buttons) if plan else progress.deleted
    assert (research.asked, len(telegram.messages)) == ([], 2)
    assert sql("SELECT state FROM jobs") == [("waiting" if plan else "closed",)]


def test_an_answer_cut_off_by_an_outage_goes_on_after_a_restart_with_no_repeat(telegram):
    down = True

    def is_refused(params):
        return down and "Line 40" in params["text"]

    telegram.fail("sendMessage", 502, "Bad Gateway", times=99, when=is_refused)
    with running(telegram.env) as research:
        research.blocks = [Code(text="\n".join(f"Line {n}. {'word ' * 30}" for n in range(70)))]
        telegram.say("everything")
        telegram.wait_until(lambda: telegram.refused)
    down = False
    with running(telegram.env) as research:
        wait_until_closed(telegram)
    lines = [line for message in telegram.messages[1:] for line in message.text.split("\n")]
    assert [line.split(".")[0] for line in lines] == [f"Line {n}" for n in range(70)]
    assert research.asked == []
