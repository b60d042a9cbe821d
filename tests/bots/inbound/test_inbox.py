"""An update is stored before the platform is told, and stays stored until it is handled."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from standins.slack import dm_of
from standins.telegram import USER
from standins.world import FACT, QUESTION, honest
from tests.bots.harness import running, sql, wait_until_closed
from tests.command import COMMAND
from twosource.agent import Config
from twosource.bots.cli import health


@contextmanager
def locked():
    with closing(sqlite3.connect(Config().data_dir / "twosource.db", timeout=10)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def test_with_a_locked_database_nothing_is_confirmed_and_all_goes_on_afterwards(telegram, slack):
    with running(telegram.env | slack.env) as research:
        slack.dm("slow one", user="U2")
        progress = slack.wait_for("Researching")
        slack.wait_until(lambda: research.asked)
        slack.lifelike, slack.retry_seconds = True, (0, 1, 1, 1)
        with locked():
            telegram.say("two")
            telegram.say("a stranger's", user=66)
            slack.dm("three")
            slack.command("four")
            telegram.wait_for("cannot start on this yet")
            slack.wait_for("cannot start on this yet", chat=dm_of("U1"))
            assert slack.wait_for("cannot start on this yet", chat="C1").ephemeral
            slack.wait_until(lambda: "Paused" in progress.text)
            slack.wait_until(lambda: "database is locked" in (health.trouble() or ""))
            assert len(telegram.unconfirmed) == 2
            assert not any(delivery.acknowledged for delivery in slack.deliveries)
            assert telegram.sent(66) == []
        research.release.set()
        telegram.wait_for("Answer to two")
        for words in ("slow one", "three", "four"):
            slack.wait_for(f"Answer to {words}")
        slack.wait_until(lambda: slack.deliveries[0].acknowledged and not telegram.unconfirmed)
        slack.wait_until(lambda: health.trouble() is None and progress.deleted)
    assert sql("SELECT count(*) FROM jobs") == [(4,)]
    assert sum("cannot start" in m.text for m in telegram.messages + slack.messages) == 3


def test_a_shutdown_during_an_outage_leaves_the_question_with_telegram(telegram):
    with running(telegram.env) as research:
        telegram.say("slow one")
        telegram.wait_until(lambda: research.asked)
        (lock := locked()).__enter__()
        telegram.say("two")
        telegram.wait_for("cannot start on this yet")
    lock.__exit__(None, None, None)
    with running(telegram.env) as research:
        research.release.set()
        telegram.wait_for("Answer to slow one")
        telegram.wait_for("Answer to two")


@pytest.mark.skipif(sys.platform != "linux", reason="it limits a running process's file size")
def test_a_real_run_waits_out_a_disk_that_takes_no_writes(telegram, world):
    world.publish_many(FACT, count=2)
    before, filled = resource.getrlimit(resource.RLIMIT_FSIZE), []

    def fill_the_disk(call):
        if not filled:
            filled.append(resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (2048, before[1])))
        return honest(call)

    world.replies["any"] = fill_the_disk
    env = os.environ | telegram.env | world.env()
    with subprocess.Popen([*COMMAND, "serve"], env=env, stderr=subprocess.DEVNULL) as child:
        try:
            telegram.say(QUESTION)
            telegram.wait_for("Paused", timeout=90)
            telegram.wait_until(lambda: "cannot be written" in (health.trouble() or ""), 30)
            resource.prlimit(child.pid, resource.RLIMIT_FSIZE, before)
            telegram.wait_for("2,460", timeout=90)
            telegram.wait_until(lambda: health.trouble() is None, 30)
        finally:
            child.kill()


def test_the_pieces_of_a_paste_are_joined_across_a_restart(telegram):
    with running(telegram.env) as first:
        telegram.say("word " * 750)
        telegram.wait_until(lambda: not telegram.unconfirmed)
    telegram.say("the end?")
    with running(telegram.env) as second:
        wait_until_closed(telegram)
        telegram.wait_until(lambda: not sql("SELECT 1 FROM updates"))
    [(_, question)] = first.asked + second.asked
    assert question.split() == ["word"] * 750 + ["the", "end?"]


def test_the_last_piece_of_a_paste_delivered_again_is_no_question_of_its_own(telegram):
    with running(telegram.env):
        telegram.say("word " * 750)
        last = telegram.say("the end?")
        wait_until_closed(telegram)
    telegram.deliver(update_id=2, message=last)
    with running(telegram.env) as research:
        telegram.say("next")
        telegram.wait_for("Answer to next")
    assert [question for _, question in research.asked] == ["next"]


@pytest.mark.parametrize(("replays", "reply"), [(4, "Answer to this"), (5, "given it up")])
def test_a_stored_update_is_handled_at_the_start_unless_it_keeps_crashing(telegram, replays, reply):
    with running(telegram.env):
        pass
    chat = {"id": USER, "type": "private"}
    sender = {"id": USER, "is_bot": False, "first_name": "User"}
    message = {"message_id": 90, "date": 1, "chat": chat, "from": sender, "text": "this"}
    payload = json.dumps({"update_id": 90, "message": message})
    sql("INSERT INTO updates VALUES (1, 'telegram', 'key', ?, ?)", payload, replays)
    with running(telegram.env):
        telegram.wait_for(reply)
        telegram.wait_until(lambda: not sql("SELECT 1 FROM updates"))
