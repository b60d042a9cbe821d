"""Watches in chat, on a clock that the test moves."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from standins import watchworld
from standins.slack import CHANNEL, Slack
from standins.telegram import BOT, GROUP, USER, Telegram
from standins.watchworld import PRICING, price, publish
from standins.web import article
from standins.world import FACT, QUESTION, filler
from tests.bots.harness import closed_jobs, running, sql, visible, wait_until_closed
from tests.replies import agrees
from twosource.agent.engine import perform
from twosource.agent.watches import schedule

PATIENCE = 60
WISH = f"Tell me on Mondays when Pro changes at {PRICING}, we have 12 seats"
SERVE = """
from twosource.agent import Config
from twosource.bots.serve import serve
serve(Config())
"""
MONDAYS = "0 9 * * 1"


class Clock:
    def __init__(self):
        self.now = datetime(2026, 2, 25, 12, tzinfo=UTC)

    def set(self, text):
        self.now = datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    moved = Clock()
    monkeypatch.setattr(schedule, "now", lambda: moved.now)
    return moved


@pytest.fixture(params=[Telegram, Slack])
def chat(request):
    with request.param() as server:
        yield server


def say(chat, /, text, words, **options):
    """The first message with these words that follows. In Slack a command is a first word."""
    before = len(chat.messages)
    if isinstance(chat, Telegram):
        chat.say(text, **options)
    else:
        chat.dm(text.removeprefix("/"), **options)
    return chat.wait_until(
        lambda: next((m for m in chat.messages[before:] if words in visible(m.text)), None),
        PATIENCE,
    )


def after_run(chat, act, *arguments):
    """What the bot posts in the one run that follows the act."""
    jobs, posts = closed_jobs(), len(chat.messages)
    act(*arguments)
    wait_until_closed(chat, jobs + 1, PATIENCE)
    assert closed_jobs() == jobs + 1
    return "\n".join(visible(m.text) for m in chat.messages[posts:] if not m.deleted)


def add(chat, /, command=f"/watch {PRICING} {MONDAYS}", **options):
    return after_run(chat, lambda: say(chat, command, "I will watch this", **options))


def keyless(world, chat):
    return running(chat.env | watchworld.populate(world).env(model=False), perform, timezone="UTC")


def watches():
    return sql("SELECT number, state FROM watches WHERE state != 'removed'")


def next_run():
    return sql("SELECT next_run FROM watches")[0][0]


def test_five_weeks_of_a_price(world, chat, clock):
    env = chat.env | watchworld.populate(world).env()
    world.replies["Routing"] = {"action": "watch"}
    world.replies["Wish"] = {"do": "add", "subject": f"Pro at {PRICING}", "cron": MONDAYS}
    world.replies["Verdicts"] = agrees
    zone = "Europe/Berlin"
    if isinstance(chat, Slack):  # which tells a person's own
        chat.users["U1"], zone = {"tz": zone}, "UTC"

    with running(env, perform, timezone=zone):
        said = add(chat, WISH)
        for part in ("09:00 on Monday (Europe/Berlin)", "Next run: 2026-03-02 09:00", "$5"):
            assert part in said
        assert price(39) in said

        calls, fetches = len(world.model.calls), len(world.fetched())
        assert after_run(chat, clock.set, "2026-03-02 08:00") == ""
        assert (len(world.model.calls), len(world.fetched())) == (calls, fetches + 1)

        banner = "Join our spring webinar and meet the team behind the product."
        publish(world, 39, banner, updated="2026-03-08")
        assert after_run(chat, clock.set, "2026-03-09 08:00") == ""
        assert banner in world.calls("Picks")[0].user

        publish(world, 45, banner)
        world.publish("http://news.example/acme", "At Acme, the Pro plan price is now €45 a seat.")
        said = after_run(chat, clock.set, "2026-03-16 08:00")
        assert "from €39 to €45 a seat a month. For your 12 seats, that is €864 more a year" in said
        assert f"Before (2026-03-09): “{price(39)}”" in said
        assert f"Now: “{price(45)}”" in said
        assert "✓ €45: two independent sources" in said

        world.web.add(PRICING, "Down", status=503)
        said = after_run(chat, clock.set, "2026-03-23 08:00")
        assert "could not read" in said
        assert "last read on 2026-03-16" in said
        assert next_run() == "2026-03-30T07:00:00+00:00"  # summer time has begun

    publish(world, 49, banner)
    clock.set("2026-03-30 06:59")
    with running(env, perform, timezone=zone):
        assert "Next run: 2026-03-30 09:00" in say(chat, "/watches", "Watch 1").text
        assert "from €45 to €49" in after_run(chat, clock.set, "2026-03-30 07:00")
    assert next_run() == "2026-04-06T07:00:00+00:00"
    assert closed_jobs() == 6


def test_after_weeks_of_downtime_it_catches_up_once(world, telegram, clock):
    with keyless(world, telegram):
        add(telegram)
    publish(world, 45)
    clock.set("2026-04-22 15:00")
    with running(telegram.env | world.env(model=False), perform):
        wait_until_closed(telegram, 2, PATIENCE)
        assert "Next run: 2026-04-27 09:00" in say(telegram, "/watches", "Schedule").text
    assert closed_jobs() == 2
    assert sum(price(45) in message.text for message in telegram.messages) == 1


@pytest.mark.parametrize("stage", ["reading", "posting"])
def test_a_run_that_a_restart_cuts_short_reports_once(world, telegram, clock, stage):
    with keyless(world, telegram):
        add(telegram)
        fetches = len(world.fetched())
        if stage == "reading":
            world.web.add(PRICING, "Late", delay=3, status=503)
            clock.set("2026-03-02 09:00")
            telegram.wait_until(lambda: len(world.fetched()) > fetches)
        else:
            publish(world, 45)
            telegram.fail("sendMessage", 502, "Bad Gateway", times=1000)
            clock.set("2026-03-02 09:00")
            telegram.wait_until(lambda: telegram.refused)
    telegram._faults.clear()
    publish(world, 45)
    with running(telegram.env | world.env(model=False), perform):
        wait_until_closed(telegram, 2, PATIENCE)
        after_run(telegram, clock.set, "2026-03-09 09:00")
    assert sum(price(45) in message.text for message in telegram.messages) == 1


def test_a_run_whose_process_is_killed_reports_once(world, telegram):
    with keyless(world, telegram):
        add(telegram)
    sql("UPDATE watches SET next_run = '2000-01-01T00:00:00+00:00'")
    world.web.add(PRICING, "Late", delay=5, status=503)
    fetches, env = len(world.fetched()), telegram.env | world.env(model=False)
    with subprocess.Popen([sys.executable, "-c", SERVE], env=os.environ | env) as process:
        try:
            telegram.wait_until(lambda: len(world.fetched()) > fetches, PATIENCE)
        finally:
            process.kill()
    publish(world, 45)
    with running(env, perform):
        wait_until_closed(telegram, 2, PATIENCE)
    assert sql("SELECT count(*) FROM jobs") == [(2,)]
    assert sum(price(45) in message.text for message in telegram.messages) == 1


def test_an_outage_is_told_once_and_then_pauses_the_watch(world, chat, clock):
    with keyless(world, chat):
        add(chat)
        world.web.add(PRICING, "Gone", status=404)
        assert "last read on 2026-02-25" in after_run(chat, clock.set, "2026-03-02 09:00")
        assert after_run(chat, clock.set, "2026-03-09 09:00") == ""
        assert "I have paused it" in after_run(chat, clock.set, "2026-03-16 09:00")
        assert watches() == [(1, "paused")]
        publish(world, 45)
        say(chat, "/watch resume 1", "Next run: 2026-03-23")
        said = after_run(chat, clock.set, "2026-03-23 09:00")
    assert f"Before (2026-02-25): “{price(39)}”" in said


def test_it_is_run_changed_paused_and_removed_by_commands(world, chat):
    with keyless(world, chat):
        add(chat)
        say(chat, f"/watch {PRICING} {MONDAYS}", "I am watching this already")
        assert "Nothing has changed" in after_run(chat, say, chat, "/watch run 1", "")
        say(chat, "/watch 1 30 7 * * *", "Next run: 2026-02-26 07:30")
        say(chat, "/watch 1 */5 * * * *", "once an hour at most")
        say(chat, "/watch pause 1", "Paused")
        say(chat, "/watch remove 7", "Choose from 1.")
        say(chat, "/watch remove 1", "Watch 1 is removed")
        say(chat, "/watches", "There are no watches here")
        assert "Watch 2" in add(chat)


def test_only_its_owner_or_an_admin_changes_it(world, telegram):
    telegram.admins = {3}
    with keyless(world, telegram):
        add(telegram, chat=GROUP)
        say(telegram, "/watches", "Watch 1", user=2, chat=GROUP)
        for verb in ("run", "pause", "remove"):
            say(telegram, f"/watch {verb} 1", "Only its owner or an admin", user=2, chat=GROUP)
        say(telegram, "/watch remove 1", "is removed", user=3, chat=GROUP)


def test_an_answer_is_watched_from_its_stored_facts(world, chat, clock):
    world.publish("http://a.example/", FACT)
    with keyless(world, chat):
        after_run(chat, say, chat, QUESTION, "2,460")
        searches = len(world.search.requests)
        say(chat, "/watch this", "I will watch this")
        sql("DELETE FROM runs")  # as retention does
        sql("DELETE FROM pages")
        world.publish("http://a.example/", FACT, "Our café has a new menu for the summer season.")
        assert after_run(chat, clock.set, "2026-02-26 09:00") == ""
        world.publish("http://a.example/", FACT.replace("2,460", "2,510"))
        said = after_run(chat, clock.set, "2026-02-27 09:00")
    assert FACT in said
    assert "is 2,510 metres long" in said
    assert len(world.search.requests) == searches


@pytest.mark.parametrize("who", [USER, BOT["id"]])
def test_it_ends_when_its_owner_or_the_bot_leaves_a_group(world, telegram, clock, who):
    with keyless(world, telegram):
        add(telegram, chat=GROUP)
        telegram.gone.add((GROUP, who))
        clock.now += timedelta(weeks=1)
        telegram.wait_for("so it has ended", chat=USER)
    assert (watches(), closed_jobs()) == ([], 1)


def test_it_ends_when_its_owner_is_no_longer_allowed(world, telegram, clock):
    with keyless(world, telegram):
        add(telegram)
    clock.now += timedelta(weeks=1)
    with running(telegram.env, telegram_allow="77"):
        telegram.wait_until(lambda: not watches())
    assert closed_jobs() == 1


@pytest.mark.parametrize("cause", ["deactivated", "removed"])
def test_in_slack_it_ends_too_but_not_for_an_outage(world, slack, clock, cause):
    with keyless(world, slack):
        after_run(slack, slack.mention, f"watch {PRICING} {MONDAYS}")
        slack.fail("users.info", 503, "service_unavailable", times=3)
        publish(world, 45)
        assert price(45) in after_run(slack, clock.set, "2026-03-02 09:00")
        assert slack.messages[-1].thread is None
        if cause == "removed":
            slack.joined.remove(CHANNEL)
        else:
            slack.users["U1"] = {"deleted": True}
        clock.now += timedelta(weeks=1)
        slack.wait_until(lambda: not watches())
    assert closed_jobs() == 2


def start_slow_run(world, chat, clock):
    fetches = len(world.fetched())
    world.web.add(PRICING, article("Acme pricing", price(45), filler(PRICING)), delay=3)
    clock.set("2026-03-02 09:00")
    chat.wait_until(lambda: len(world.fetched()) > fetches)


def test_forget_all_removes_it_even_during_a_run(world, telegram, clock):
    with keyless(world, telegram):
        add(telegram)
        [label] = [each for each in say(telegram, "/forget all", "?").buttons if "Delete" in each]
        start_slow_run(world, telegram, clock)
        telegram.press(label)
        telegram.wait_until(lambda: not sql("SELECT * FROM watches"))
    assert sql("SELECT * FROM runs") == sql("SELECT * FROM jobs") == []


def test_removed_during_its_run_it_reports_nothing(world, chat, clock):
    with keyless(world, chat):
        add(chat)
        start_slow_run(world, chat, clock)
        said = after_run(chat, say, chat, "/watch remove 1", "is removed")
    assert said == f"Watch 1 is removed. ({PRICING})"


def test_two_that_are_due_at_once_both_report_within_a_small_daily_cap(world, telegram, clock):
    env, urls = telegram.env | watchworld.populate(world).env(), (PRICING, f"{PRICING}/teams")
    with running(env, perform, timezone="UTC", daily_user_usd=0.3):
        for url in urls:
            publish(world, url=url)
            add(telegram, f"/watch {url} {MONDAYS}")
            world.web.add(url, article("Acme pricing", price(45), filler(url)), delay=1)
        clock.set("2026-03-02 09:00")
        wait_until_closed(telegram, 4, PATIENCE)
    assert sum(price(45) in message.text for message in telegram.messages) == 2


def test_a_scheduled_report_has_proof_and_is_not_watched_twice(world, chat, clock):
    with keyless(world, chat):
        add(chat)
        publish(world, 45)
        after_run(chat, clock.set, "2026-03-02 09:00")
        say(chat, "/proof", price(45))
        say(chat, "/watch this", "I am watching this already")


def test_it_follows_a_group_that_becomes_a_supergroup(world, telegram, clock):
    with keyless(world, telegram):
        add(telegram, chat=-55)
        telegram.migrate(-55, GROUP)
        telegram.wait_until(lambda: sql("SELECT conversation FROM watches") != [("telegram:-55",)])
        publish(world, 45)
        clock.now += timedelta(weeks=1)
        telegram.wait_for(price(45), chat=GROUP, timeout=PATIENCE)
