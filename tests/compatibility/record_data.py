"""Have commit 90c4880 write data.zip and chat.json. It runs only on that commit: see README.md."""

import json
import re
import shutil
import sqlite3
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from tests import leadworld
from tests.bots.harness import running
from tests.standins.telegram import Telegram
from tests.world import FACT, QUESTION, World, honest
from twosource.agent.engine import perform

HERE = Path(__file__).parent
SERVER_FOLDER = "/srv/twosource"
CHATS = "leads short deep sheet kept unsent plan edited team short_open deep_open sheet_open"
CHAT = {name: 1001 + number for number, name in enumerate(CHATS.split())}
DEALS = b"source,won\nads,1\nads,0\nads,0\nads,0\nreferral,1\nreferral,0\n"
FINDING = "Referrals won 50% of deals, and ads 25%."
RATES = "rates = deals.groupby('source').won.mean()\n"
PROGRAM = RATES + "print(rates)\nreconcile('deals', deals.source.count(), len(deals))"
CHART = RATES + "rates.plot.bar(title='Win rate by source', xlabel='Source', ylabel='Share won')"


class Users:
    def __init__(self, telegram, folder):
        self.telegram, self.folder = telegram, folder

    def bot(self, world, **settings):
        env = self.telegram.env | world.env(model_api="responses")
        env["TWOSOURCE_TELEGRAM_ALLOW"] = ",".join(map(str, CHAT.values()))
        settings |= {"data_dir": self.folder, "readers": "direct", "reranker": "off"}
        return running(env, perform, **settings)

    def do(self, name, action, *arguments, until=None):
        before = len(self.telegram.messages)
        if action == "press":
            latest = [m for m in self.telegram.sent(CHAT[name]) if arguments[0] in m.buttons][-1]
            self.telegram.press(*arguments, user=CHAT[name], message=latest)
        else:
            getattr(self.telegram, action)(*arguments, user=CHAT[name])
        if until:
            self.telegram.wait_until(
                lambda: any(until in m.text for m in self.telegram.messages[before:]), 180
            )

    def plan(self, name, *edits):
        self.do(name, "say", f"/deep {QUESTION}", until="until you press Start")
        for edit in edits:
            self.do(name, "press", "Edit", until="what to change")
            self.do(name, "say", edit, until="until you press Start")

    def analyse(self, name, world, until=None):
        world.rounds = [[("run_python", {"code": PROGRAM})], [("save_chart", {"code": CHART})]]
        self.do(name, "upload", "deals.csv", DEALS, "Win rate by source?", until=until)


def split(call):
    """Tasks that no other planner would make, and that differ after an edit."""
    angle = "by its builders" if "Keep it, with this change" in call.user else "by surveyors"
    workers = re.findall(r"(?m)^- (\w+):", call.user.partition("<workers>")[2])
    tasks = [
        {"worker": w, "task": f"{QUESTION} Measured {angle} ({w})", "queries": [f"Tarn {angle}"]}
        for w in workers
    ]
    return {"language": "en", "tasks": tasks}


def team(call):
    briefs = [
        {"name": who, "question": f"{QUESTION} Measured by {who}", "queries": [f"Tarn by {who}"]}
        for who in ("pilots", "masons", "walkers")
    ]
    return {"language": "en", "definitions": "", "briefs": briefs}


def find_leads(users):
    with World() as world, users.bot(leadworld.populate(world)):
        users.do("leads", "say", "/remember We sell oat milk in Austria", until="note 1")
        users.do("leads", "say", f"/audience {leadworld.AUDIENCE}", until="Audience saved")
        customers = b"Company\nKornblume GmbH\nBergtee\n"
        users.do("leads", "upload", "ours.csv", customers, "exclude these", until="Understood")
        users.do("leads", "say", "/leads 2", until="Done")


def research(users, world, copy):
    conclusion = {"answerable": True, "finding": FINDING, "numbers": [], "caveats": []}
    verdict = {"reason": "", "verdict": "supported"}
    world.publish_many(FACT, count=3)
    world.replies |= {
        "Split": split,
        "TeamPlan": team,
        "Conclusion": conclusion,
        "Verdict": verdict,
    }
    with users.bot(world, deep_method="team"):
        users.plan("team")
    with users.bot(world):
        users.do("short", "say", QUESTION, until="Done")
        users.plan("deep")
        users.do("deep", "press", "Start", until="Done")
        users.analyse("sheet", world, until="Done")
        users.do("kept", "upload", "oats.txt", b"Oats cost 4 euros a kilo. " * 3, until="I have")
        users.plan("plan")
        users.plan("edited", "Ask the builders")
        users.plan("deep_open", "Ask the builders")

        def is_the_answer(params):
            return int(params["chat_id"]) == CHAT["unsent"] and FACT in params["text"]

        users.telegram.fail("sendMessage", 502, "Bad Gateway", times=9999, when=is_the_answer)
        users.do("unsent", "say", QUESTION)
        users.telegram.wait_until(lambda: users.telegram.refused, 180)

        held, release = [], threading.Event()

        def hold(call):
            held.append(call.shape)
            release.wait()
            return conclusion if call.shape == "Conclusion" else honest(call)

        world.replies |= {"Draft": hold, "Conclusion": hold, "Audit": hold, "SectionDraft": hold}
        for start in (
            lambda: users.analyse("sheet_open", world),
            lambda: users.do("short_open", "say", QUESTION),
            lambda: users.do("deep_open", "press", "Start"),
        ):
            held.clear()
            start()
            users.telegram.wait_until(lambda: held, 180)
        snapshot(users, copy)
        release.set()


def snapshot(users, copy):
    """Copy the folder as a crash would leave it, and say that it was on a server."""
    shutil.copytree(users.folder / "files", copy / "files")
    with (
        closing(sqlite3.connect(users.folder / "twosource.db")) as live,
        closing(sqlite3.connect(copy / "twosource.db", isolation_level=None)) as db,
    ):
        live.backup(db)
        for table, column in (("runs", "report"), ("journal", "result")):
            sql = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
            db.execute(sql, (str(users.folder), SERVER_FOLDER))
        db.execute("VACUUM")
    assert str(users.folder).encode() not in (copy / "twosource.db").read_bytes()
    shutil.make_archive(HERE / "data", "zip", copy)
    messages = [
        {"id": m.id, "chat": m.chat, "thread": m.thread, "text": m.text, "buttons": m.buttons}
        for m in users.telegram.messages
    ]
    chat = json.dumps({"chats": CHAT, "messages": messages}, indent=1, ensure_ascii=False)
    (HERE / "chat.json").write_text(f"{chat}\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Telegram() as telegram:
        users = Users(telegram, Path(scratch, "data").resolve())
        find_leads(users)
        with World() as world:
            research(users, world, Path(scratch, "copy"))
