import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.command import twosource
from twosource.agent import Config, UsageError
from twosource.bots.cli import health
from twosource.bots.maintenance import maintaining
from twosource.storage import (
    StorageError,
    backup,
    conversations,
    lock,
    notes,
    open_database,
    retention,
    runs,
    sources,
)

HOLDER = """
import pathlib, sys
from twosource.storage import lock
with lock.hold(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


@pytest.fixture
def db():
    with open_database(Config().data_dir) as db:
        yield db


async def add_run(db, id, days, *texts, finished=True):
    created = datetime.now(UTC) - timedelta(days=days)
    await runs.create(db, runs.RunRow(id, "team", "Why?", "quick", created))
    for text in texts:
        await sources.save(db, id, sources.PageRow(f"http://a.example/{text}", "{}", text))
    if finished:
        await runs.finish(db, id, runs.Ending("complete", "{}", "{}", "{}"), [])


async def test_a_second_serve_is_refused_until_the_first_dies(db):
    command = [sys.executable, "-c", HOLDER, db.path.parent]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(UsageError, match="Another `twosource serve`"):
            await maintaining(Config(), db).__aenter__()
        first.kill()
    async with maintaining(Config(), db):
        assert health.trouble() is None


async def test_health_needs_the_lock_and_a_fresh_heartbeat(db, monkeypatch, tmp_path):
    monkeypatch.delenv("TWOSOURCE_DATA_DIR")
    (tmp_path / ".env").write_text(f'\ufeffexport TWOSOURCE_DATA_DIR="{db.path.parent}"\r\n')
    async with maintaining(Config(), db):
        assert (await asyncio.to_thread(twosource, "health")).returncode == 0
        os.utime(db.path.parent / lock.HEARTBEAT, (0, 0))
        assert "no life" in health.trouble()
    lock.beat(db.path.parent)
    done = twosource("health")
    assert (done.returncode, "No `twosource serve`" in done.stderr) == (1, True)


@pytest.mark.parametrize("command", ["health", "--help"])
def test_quick_commands_do_not_load_the_core(command):
    imports = twosource(command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "twosource.bots.cli" in imports
    assert "twosource.agent" not in imports


@pytest.mark.parametrize(
    ("days", "kept", "texts"),
    [
        (365, {"new", "unfinished"}, {"shared"}),
        (0, {"old", "new", "unfinished"}, {"own", "shared"}),
    ],
)
async def test_retention(db, tmp_path, days, kept, texts):
    await add_run(db, "old", 366, "own", "shared")
    await add_run(db, "new", 364, "shared")
    await add_run(db, "unfinished", 366, finished=False)
    await notes.add(db, "team", "remembered", "We sell pumps")
    files, outside = db.path.parent / "files", tmp_path / "outside"
    old, new = files / "old" / "a.pdf", files / "new" / "b.pdf"
    for file in (old, new, outside / "c.pdf"):
        file.parent.mkdir(parents=True)
        file.touch()
    (files / "link").symlink_to(outside)
    for path in (old, old.parent, outside / "c.pdf"):
        os.utime(path, (0, 0))
    async with maintaining(Config(retention_days=days), db):
        for _ in range(500 if days else 10):
            await asyncio.sleep(0.01)
            if not old.parent.exists():
                break
    assert {row[0] for row in await db.read("SELECT id FROM runs")} == kept
    assert {row[0] for row in await db.read("SELECT text FROM texts")} == texts
    assert (old.exists(), new.exists(), (outside / "c.pdf").exists()) == (not days, True, True)
    assert len(await notes.latest(db, "team", 5)) == 1


async def test_retention_waits_for_an_unanswered_question(db):
    await add_run(db, "r", 10)
    asked = (datetime.now(UTC) - timedelta(days=10)).isoformat()
    (file := conversations.folder(db, "team") / "a.pdf").parent.mkdir(parents=True)
    file.touch()
    os.utime(file, (datetime.fromisoformat(asked).timestamp() - 60,) * 2)
    columns = "id, conversation, platform, sender, details, created_at"
    await db.write(
        (f"INSERT INTO jobs ({columns}) VALUES ('r', 'team', 'slack', 'U1', '{{}}', ?)", (asked,)),
        (
            "INSERT INTO kept_files VALUES ('team', 'U1', ?)",
            (str(file.relative_to(db.path.parent)),),
        ),
    )
    assert await retention.sweep(db, datetime.now(UTC)) == (0, 0)
    assert len(await db.read("SELECT path FROM kept_files")) == 1
    await db.write(("UPDATE jobs SET state = 'closed'", ()))
    assert await retention.sweep(db, datetime.now(UTC)) == (1, 1)
    assert await db.read("SELECT id FROM jobs UNION SELECT path FROM kept_files") == []


async def test_a_backup_in_use_holds_what_was_committed(db, tmp_path):
    await notes.add(db, "team", "remembered", "We sell pumps")
    copy = tmp_path / "restored" / "twosource.db"
    copy.parent.mkdir()
    with closing(sqlite3.connect(db.path)) as writer:
        writer.execute("DELETE FROM notes")  # not committed
        assert twosource("backup", copy).returncode == 0
    assert (copy.stat().st_mode & 0o777, list(copy.parent.iterdir())) == (0o600, [copy])
    with open_database(copy.parent) as restored:
        assert len(await notes.search(restored, "team", "pumps", 5)) == 1


def test_a_backup_overwrites_only_when_told_and_never_the_database(db, tmp_path):
    folder, copy = db.path.parent, tmp_path / "copy.db"
    copy.write_text("older")
    for source, target, replace, reason in [
        (folder, copy, False, "--force"),
        (folder, db.path, True, "itself"),
        (folder, tmp_path / "none" / "a.db", False, "No such file"),
        (tmp_path, copy, True, "no database"),
    ]:
        with pytest.raises(StorageError, match=reason):
            backup.copy(source, target, replace=replace)
    assert copy.read_text() == "older"
    backup.copy(folder, copy, replace=True)
    assert copy.read_bytes().startswith(b"SQLite")
