import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from twosource.storage import Database, StorageError, open_database, runs
from twosource.storage.migrations import MIGRATIONS, Migration

ROW = runs.RunRow("r1", "chat", "Why?", "quick", datetime.now(UTC))
LATER = Migration("later", ("CREATE TABLE later (x)",))


def test_rows_survive_a_new_migration(tmp_path):
    db = Database(tmp_path / "t.db")
    db.wait(runs.create(db, ROW))
    db.close()
    db = Database(tmp_path / "t.db", [*MIGRATIONS, LATER])
    assert db.wait(runs.get(db, "r1")) == ROW
    assert db.wait(db.read("SELECT * FROM later")) == []
    db.close()


def test_a_failed_migration_leaves_nothing_behind(tmp_path):
    with pytest.raises(StorageError):
        Database(tmp_path / "t.db", [*MIGRATIONS, Migration("later", (*LATER.statements, "OOPS"))])
    Database(tmp_path / "t.db", [*MIGRATIONS, LATER]).close()


def test_a_newer_database_is_refused_untouched(tmp_path):
    path = tmp_path / "t.db"
    Database(path, [*MIGRATIONS, LATER]).close()
    before = path.read_bytes()
    with pytest.raises(StorageError, match="newer twosource"):
        Database(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "t.db").write_text("not a database, " * 100)
    with pytest.raises(StorageError, match="TWOSOURCE_DATA_DIR"):
        Database(tmp_path / "t.db")


def test_several_may_create_it_at_once(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: Database(tmp_path / "t.db").close(), range(6)))
    names = sqlite3.connect(tmp_path / "t.db").execute("SELECT name FROM migrations").fetchall()
    assert sorted(names) == sorted((migration.name,) for migration in MIGRATIONS)


async def test_queries_work_from_another_loop_and_fail_alone(tmp_path):
    with open_database(tmp_path) as db, open_database(tmp_path) as same:
        assert same is db
        rows = [ROW, ROW._replace(conversation="other"), ROW._replace(id="r2")]
        done = await asyncio.gather(*(runs.create(db, row) for row in rows), return_exceptions=True)
        assert [type(each) for each in done] == [type(None), sqlite3.IntegrityError, type(None)]
        assert [row["key"] for row in await db.read("SELECT key FROM conversations")] == ["chat"]


async def test_a_bots_query_goes_ahead_of_those_that_runs_are_waiting_on(tmp_path):
    db = Database(tmp_path / "t.db", [LATER])
    slow = (
        "INSERT INTO later WITH RECURSIVE n(i) AS"
        " (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000) SELECT max(i) FROM n"
    )
    with ThreadPoolExecutor(30) as pool:
        writes = [pool.submit(db.wait, db.write((slow, ()))) for _ in range(30)]
        writes[0].result()
        [(done,)] = await db.read("SELECT count(*) FROM later")
    db.close()
    assert done < 25
