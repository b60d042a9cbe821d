"""A data folder that commit 90c4880 wrote in another place opens whole. See README.md."""

import csv
import hashlib
import itertools
import json
import re
import shutil
import sqlite3
from contextlib import closing
from io import BytesIO, StringIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from standins import leadworld
from standins.chat import Message
from standins.model import Answer
from standins.telegram import Telegram
from standins.world import FACT, QUESTION, honest
from tests.bots.harness import running, sql, visible
from twosource.agent import Config
from twosource.agent.conversation import stored
from twosource.agent.engine import perform
from twosource.storage import open_database

HERE = Path(__file__).parent
RECORD = json.loads((HERE / "chat.json").read_text("utf-8"))
CHAT = RECORD["chats"]
UNDER_WAY = ("short_open", "deep_open", "sheet_open")
PATIENCE = 90
FINDING = "Referrals won 50% of deals, and ads 25%."
CONCLUSION = {"answerable": True, "finding": FINDING, "numbers": [], "caveats": []}
JSON_COLUMNS = {
    "runs": ("frozen", "report", "document", "facts"),
    "plans": ("details",),
    "jobs": ("details",),
    "outbox": ("item",),
    "companies": ("details",),
    "lead_pools": ("details",),
}


class Chats(Telegram):
    """Telegram as the recording left it: its messages are there, and no id is used twice."""

    def __init__(self):
        super().__init__()
        self.messages += [Message(**fields) for fields in RECORD["messages"]]
        self.recorded = len(self.messages)
        self._message_ids, self._update_ids = itertools.count(1000), itertools.count(1000)
        self._presses |= {f"q{number}": True for number in range(100)}

    def bot(self, world):
        allowed = {"TWOSOURCE_TELEGRAM_ALLOW": ",".join(map(str, CHAT.values()))}
        env = self.env | world.env(model_api="responses") | allowed
        return running(env, perform, retention_days=0)

    def new(self, name, words, since=None):
        """The first message in the chat, after the recorded ones, that has these words."""

        def find():
            later = self.messages[since or self.recorded :]
            return next((m for m in later if m.chat == CHAT[name] and words in visible(m.text)), 0)

        return self.wait_until(find, PATIENCE)

    def ask(self, name, text, words):
        since = len(self.messages)
        self.say(text, user=CHAT[name])
        return self.new(name, words, since)

    def push(self, name, label):
        """Press the chat's last button of this name, and return its message."""
        message = [m for m in self.sent(CHAT[name]) if label in m.buttons][-1]
        self.press(label, user=CHAT[name], message=message)
        return message

    def file(self, name, ending):
        def find():
            return [f for f in self.files if f.chat == CHAT[name] and f.name.endswith(ending)]

        return self.wait_until(find, PATIENCE)[0].data


@pytest.fixture
def folder():
    shutil.unpack_archive(HERE / "data.zip", Config().data_dir)
    return Config().data_dir


@pytest.fixture
def chats(folder, world):
    world.publish_many(FACT, count=3)
    world.replies |= {"Conclusion": CONCLUSION, "Verdict": {"reason": "", "verdict": "supported"}}
    with Chats() as server:
        yield server


@pytest.fixture
def quiet(chats):
    """Without the runs under way, so that every call to the world is the test's own."""
    for name in UNDER_WAY:
        sql("DELETE FROM jobs WHERE conversation = ?", key(name))
    return chats


def key(name):
    return f"telegram:{CHAT[name]}"


def rows(folder):
    with closing(sqlite3.connect(folder / "twosource.db")) as db:
        names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in names}


def assert_versioned_and_relative(folder):
    for table, columns in JSON_COLUMNS.items():
        for column in columns:
            unversioned = f"{column} NOT NULL AND json_extract({column}, '$.version') IS NULL"
            assert sql(f"SELECT {column} FROM {table} WHERE {unversioned}") == []
    assert sql("SELECT version FROM journal UNION SELECT version FROM pages") == [(1,)]
    for table, found in rows(folder).items():
        for place in ("/srv/twosource", str(folder)):
            assert place not in str(found), table


def test_no_row_and_no_part_of_a_report_is_lost(folder):
    before, released = rows(folder), dict(sql("SELECT id, report FROM runs WHERE report NOT NULL"))
    assert "/srv/twosource" in str(before["runs"]) and "/srv/twosource" in str(before["journal"])
    with open_database(folder) as db:
        reports = {
            run_id: stored.report(db, report)
            for run_id, report in sql("SELECT id, report FROM runs WHERE report NOT NULL")
        }
    after = rows(folder)
    del before["migrations"]
    assert {name: len(after[name]) for name in before} == {n: len(r) for n, r in before.items()}
    assert_versioned_and_relative(folder)
    attachments = [path for report in reports.values() for path in report.attachments]
    assert sorted(path.suffix for path in attachments) == [".csv", ".png", ".xlsx"]
    assert all(path.is_relative_to(folder.resolve()) and path.is_file() for path in attachments)
    for run_id, text in released.items():
        now = reports[run_id].model_dump(mode="json", exclude_unset=True, exclude={"answered"})
        assert now | {"attachments": []} == json.loads(text) | {"attachments": []}


def test_the_unsent_reply_goes_out_and_the_runs_under_way_end_with_answers(chats, world, folder):
    [(drawn,)] = sql(
        "SELECT json_extract(result, '$.code') FROM journal JOIN runs ON runs.id = run_id"
        " WHERE conversation = ? AND kind = 'code' AND result LIKE '%.png%'",
        key("sheet_open"),
    )
    [chart] = (folder / "files").glob(f"{folder_name('sheet_open')}/charts/*.png")
    program = "print(deals.groupby('source').won.mean())"
    world.replies["any"] = analyst(("run_python", program), ("save_chart", drawn))
    with chats.bot(world):
        for name in ("unsent", "short_open", "deep_open"):
            assert "Proof" in chats.new(name, FACT).buttons
        chats.new("sheet_open", FINDING)
        assert chats.file("sheet_open", chart.name) == chart.read_bytes()
        chats.wait_until(lambda: not sql("SELECT 1 FROM jobs WHERE state IN ('open', 'answered')"))
    for name in ("unsent", *UNDER_WAY):
        progress = [m for m in chats.sent(CHAT[name]) if m.text.startswith("“")][-1]
        assert progress.deleted and progress.id < 1000
    assert world.calls("Split") == []
    assert_versioned_and_relative(folder)


def folder_name(name):
    return hashlib.sha256(key(name).encode()).hexdigest()[:16]


def analyst(*steps):
    """An honest model that, given the analyst's tools, runs these programs in turn."""
    left = list(steps)

    def reply(call):
        if left and "save_chart" in str(call.tools):
            tool, code = left.pop(0)
            return Answer(tool_calls=[(tool, {"code": code})])
        return honest(call)

    return reply


@pytest.mark.parametrize("name", ["short", "deep"])
def test_a_report_gives_proof_exports_and_a_follow_up(quiet, world, name):
    [(run_id, markdown)] = sql(
        "SELECT id, json_extract(report, '$.markdown') FROM runs WHERE conversation = ?", key(name)
    )
    world.replies["FollowUp"] = {"follows_up": True, "question": QUESTION}
    world.hits.clear()  # so that only the old report's pages can give the answer
    with quiet.bot(world):
        quiet.push(name, "Proof")
        assert FACT in quiet.new(name, FACT).bold
        assert FACT in quiet.ask(name, "/proof 1", FACT).bold
        for kind in ("md", "html", "docx"):
            quiet.say(f"/export {kind}", user=CHAT[name])
        assert quiet.file(name, ".md").decode() == f"{markdown}\n"
        page = quiet.file(name, ".html").decode()
        assert FACT in page and "site0.example" in page
        assert b"2,460" in ZipFile(BytesIO(quiet.file(name, ".docx"))).read("word/document.xml")
        assert world.model.calls == []
        assert quiet.ask(name, "And how long is it, again?", FACT).links
    assert sql("SELECT follows FROM runs WHERE follows NOT NULL") == [(run_id,)]


def test_a_spreadsheet_report_exports_and_its_table_is_still_there(quiet, world):
    world.replies["FollowUp"] = {"follows_up": True, "question": "Win rate by source?"}
    world.replies["any"] = analyst(("run_python", "print(deals.groupby('source').won.mean())"))
    with quiet.bot(world):
        quiet.say("/export html", user=CHAT["sheet"])
        assert FINDING in quiet.file("sheet", ".html").decode()
        quiet.ask("sheet", "And once more?", FINDING)
    assert any(re.search(r"referral +0\.5", output) for output in world.tool_outputs())


def test_a_kept_file_is_a_source_for_the_next_question(quiet, world):
    with quiet.bot(world):
        answer = quiet.ask("kept", "What do oats cost?", "4 euros a kilo")
    assert "oats.txt" in answer.text


@pytest.mark.parametrize(
    ("name", "angle"), [("plan", "by surveyors"), ("edited", "by its builders"), ("team", "masons")]
)
def test_start_runs_the_plan_that_was_shown(quiet, world, name, angle):
    with quiet.bot(world):
        shown = quiet.push(name, "Start")
        quiet.new(name, FACT)
    [(details,)] = sql("SELECT details FROM plans")
    briefs = [brief["question"] for brief in json.loads(details)["plan"]["briefs"]]
    assert briefs == re.findall(r"(?m)^• (.*)", shown.text)
    assert angle in shown.text and any(angle in query for query in world.search.queries)
    assert world.calls("Split") == world.calls("TeamPlan") == []


def test_after_a_failed_edit_start_runs_the_plain_plan_that_was_shown_then(quiet, world):
    sql(
        "UPDATE journal SET failure = 'timeout', result = 'No reply.' WHERE label = 'splitter'"
        " AND result LIKE '%by its builders%'"
    )
    with quiet.bot(world):
        quiet.push("edited", "Start")
        quiet.new("edited", FACT)
    [(details,)] = sql("SELECT details FROM plans")
    assert json.loads(details)["plan"]["briefs"][0]["question"] == f"{QUESTION} (primary sources)"
    assert world.calls("Split") == []


def test_a_waiting_plan_takes_one_more_edit(quiet, world):
    with quiet.bot(world):
        quiet.push("edited", "Edit")
        quiet.new("edited", "what to change")
        quiet.ask("edited", "Only official figures", "It will cost at most")
    [call] = world.calls("Split")
    assert "by its builders" in call.user and "change: Only official figures" in call.user


def test_notes_audience_customers_and_leads_carry_on(quiet, world, folder):
    shown = sql("SELECT number, domain FROM companies WHERE state = 'lead' ORDER BY number")
    world.replies.clear()
    with quiet.bot(leadworld.populate(world)):
        quiet.ask("leads", "/notes oat", "Note 1: We sell oat milk in Austria")
        quiet.ask("leads", "/audience", "20-200 staff")
        quiet.ask("leads", "/proof 1", "online shop in Austria")
        quiet.ask("leads", "/more 50", "1 on your customer list")
        listed = csv.DictReader(StringIO(quiet.file("leads", "leads.csv").decode("utf-8-sig")))
    leads = [(int(row["Number"]), row["Company domain name"]) for row in listed]
    assert leads[: len(shown)] == shown and len(leads) > len(shown) > 0
    assert not {"kornblume.example", "bergtee.example"} & {domain for _, domain in leads}
    assert_versioned_and_relative(folder)
