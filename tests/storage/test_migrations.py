"""Chat rows in the form that release 0.1 stored."""

import json
import shutil

from standins.telegram import USER, Telegram
from tests.bots.harness import running, sql
from twosource.agent import Config
from twosource.storage import Database, conversations
from twosource.storage.migrations import MIGRATIONS

KEY, PLACE = f"telegram:{USER}", {"chat": str(USER), "thread": None, "reply_to": None, "hook": None}
ENDINGS = {
    "": None,
    "Done.": "complete",
    "Done, in part.": "partial",
    "Nothing found.": "nothing_found",
    "Stopped.": "stopped",
    "Failed.": "failed",
    "Planned. Nothing is researched until you press Start.": "planned",
}


def test_jobs_replies_and_kept_files_open_also_from_a_moved_folder(tmp_path):
    released = MIGRATIONS[: [migration.name for migration in MIGRATIONS].index("leads") + 1]
    db = Database(tmp_path / "old" / "twosource.db", released)
    (file := conversations.folder(db, KEY) / "abc" / "a.txt").parent.mkdir(parents=True)
    file.write_text("Oats")
    job = (
        "INSERT INTO jobs (id, conversation, platform, sender, details, state, created_at)"
        " VALUES (?, ?, 'telegram', ?, ?, ?, strftime('%Y-%m-%dT%H:%M:%S+00:00'))"
    )
    statements = [conversations.ensure(KEY)]
    for number, ending in enumerate(ENDINGS):
        details = json.dumps(
            {"question": "größe", "place": PLACE, "private": True, "ending": ending}
        )
        statements.append((job, (number, KEY, USER, details, "closed" if ending else "open")))
    letter = json.dumps({"place": PLACE, "parts": [{"text": [{"text": "Unsent"}]}]})
    statements += [
        ("INSERT INTO outbox VALUES (1, ?, 'telegram', ?, ?, NULL)", (KEY, USER, letter)),
        ("INSERT INTO kept_files VALUES (?, ?, 'abc/a.txt')", (KEY, USER)),
    ]
    db.wait(db.write(*statements))
    db.close()
    shutil.move(tmp_path / "old", Config().data_dir)

    with Telegram() as telegram, running(telegram.env) as research:
        telegram.wait_for("Unsent")
        telegram.wait_for("Answer to größe")
        telegram.say("price?")
        telegram.wait_for("Answer to price?")
    assert [path.read_text() for path in research.orders[1].files] == ["Oats"]
    stored = [json.loads(details) for (details,) in sql("SELECT details FROM jobs ORDER BY rowid")]
    assert [each["ending"] for each in stored[1:-1]] == list(ENDINGS.values())[1:]
    assert {each["version"] for each in stored} == {2}
