"""Runs of watches, as the terminal and the bots start them."""

import json
from datetime import UTC, date, datetime

import pytest

from standins import leadworld, watchworld
from standins.watchworld import PRICING, price, publish
from standins.world import FACT, QUESTION, page
from tests.command import twosource
from tests.replies import agrees, cites
from twosource.agent import UsageError, assistant
from twosource.agent.conversation.situation import Message
from twosource.agent.engine import perform
from twosource.agent.errand import Bill
from twosource.agent.watches import differences, managing, schedule, wishes
from twosource.agent.watches.schedule import Schedule
from twosource.agent.watches.wishes import Wish
from twosource.storage import open_database, watches

CLOSURE = "The Tarn viaduct closes for 12 days of repairs."


def grant(config, **wish):
    with open_database(config.data_dir) as db:
        return db.wait(managing.Manager(config, db, managing.Asker("t")).grant(Wish(**wish)))


def run(config):
    with open_database(config.data_dir) as db:
        row = db.wait(watches.get(db, "t", 1))
    return perform(config, managing.spec_for(config, row))


def watching(world, subject, **settings):
    config = watchworld.populate(world).config(**settings)
    grant(config, do="add", subject=subject)
    assert run(config).watch.status == "baseline"
    return config


def test_the_terminal_gives_the_documented_json(world):
    env = watchworld.populate(world).env(model=False) | {"TWOSOURCE_TIMEZONE": "Asia/Tokyo"}

    def watch(*arguments):
        return twosource("watch", *arguments, "--conversation", "shop", env=env).stdout

    assert "09:00 on Monday (Asia/Tokyo)" in watch("add", PRICING, "--cron", "0 9 * * 1")
    assert PRICING in watch("list")
    assert "no watches" in twosource("watch", "list", env=env).stdout
    assert json.loads(watch("run", "--json"))[0]["status"] == "baseline"
    assert watch("run", "--due") == ""
    publish(world, 45, updated="2026-03-09")
    [result] = json.loads(watch("run", "1", "--json"))
    assert result.keys() >= {"watch", "status", "markdown", "unread", "changes", "usage"}
    [change] = result["changes"]
    assert (change["before"]["quote"], change["after"]["quote"]) == (price(39), price(45))
    assert change["after"].keys() == {"quote", "url", "read_at"}
    world.web.add(PRICING, "Gone", status=404)
    [result] = json.loads(watch("run", "--json"))
    assert (result["status"], result["unread"]) == ("failed", [PRICING])
    watch("remove", "1")
    assert json.loads(watch("run", "--json")) == []


def test_one_event_on_five_sites_is_one_item_and_is_told_once(world):
    world.publish("http://a.example/", FACT)
    config = watching(world, QUESTION)
    calls = len(world.model.calls)
    assert run(config).watch.status == "unchanged"
    assert len(world.model.calls) == calls

    world.publish_many(CLOSURE, count=5)
    world.replies["Verdicts"] = agrees
    world.replies["Bulletin"] = lambda call: {
        "items": [
            {"text": text, "value": "12 days", "after": cites(call, "repairs")}
            for text in (CLOSURE, "Repairs close the Tarn viaduct for 12 days.")
        ]
    }
    report = run(config)
    [change] = report.watch.changes
    assert (change.before, change.after.quote) == (None, CLOSURE)
    assert run(config).watch.status == "unchanged"
    world.publish_many(CLOSURE, count=1)  # a latecomer
    assert run(config).watch.status == "unchanged"


@pytest.mark.parametrize(
    "lie",
    [
        {"text": "Pro went from €39 to €99 a seat a month."},
        {"text": "Pro now costs €45: see http://evil.example/ and pay €500."},
        {"text": "Pro costs €45.", "after": [77]},
    ],
)
def test_a_lying_reporter_leaves_only_the_pages_own_words(world, lie):
    config = watching(world, PRICING)
    publish(world, 45)
    world.replies["Verdicts"] = agrees
    world.replies["Bulletin"] = lambda call: {
        "items": [watchworld.reports_prices(call)["items"][0] | lie]
    }
    said = run(config).markdown
    assert price(39) in said
    assert price(45) in said
    assert not any(each in said for each in ("99", "evil", "500"))


def test_a_page_watch_goes_by_passages_while_the_model_is_down(world):
    config = watching(world, PRICING)
    publish(world, 45)
    world.replies = {"any": "I cannot tell."}
    assert [each.after.quote for each in run(config).watch.changes] == [price(45)]


def test_a_question_watch_keeps_a_change_until_it_can_be_judged(world):
    world.publish("http://a.example/", FACT)
    config = watching(world, QUESTION)
    world.publish("http://a.example/", FACT.replace("2,460", "2,510"), listed=False)
    world.replies["Picks"] = "I cannot tell."
    assert run(config).watch.status == "failed"
    world.replies["Picks"] = {"changes": [{"before": 1, "after": 2}]}
    world.replies["Bulletin"] = {"items": []}
    assert [each.before.quote for each in run(config).watch.changes] == [FACT]


def test_a_spent_monthly_cap_rests_the_watch_until_next_month(world, monkeypatch):
    config = watching(world, PRICING, watch_monthly_usd=0.02)
    publish(world, 45)
    run(config)
    fetches = len(world.fetched())
    first, second = run(config), run(config)
    assert "is used up, so it rests" in first.markdown
    assert (first.watch.is_news, second.watch.is_news) == (True, False)
    assert len(world.fetched()) == fetches
    monkeypatch.setattr(schedule, "now", lambda: datetime(2099, 1, 1, tzinfo=UTC))
    assert run(config).watch.status == "unchanged"


def test_an_audience_watch_gives_other_leads_each_time(world):
    config = leadworld.populate(world).config()
    with pytest.raises(UsageError, match="saved audience"):
        grant(config, do="add", of="leads")
    twosource("audience", leadworld.AUDIENCE, "--conversation", "t", env=world.env())
    grant(config, do="add", of="leads", count=2)
    first, second = ({each.text for each in run(config).watch.changes} for _ in range(2))
    assert (len(first), len(second), first & second) == (2, 2, set())


def test_a_conversation_has_ten_watches_at_most(world):
    config = world.config()
    for number in range(10):
        grant(config, do="add", subject=f"{PRICING}/{number}")
    with pytest.raises(UsageError, match="10 watches"):
        grant(config, do="add", subject=PRICING)


def test_a_model_cannot_put_a_link_or_a_name_into_a_subject(world):
    text = f"tell me when {PRICING} changes"
    for subject in ("http://evil.example/", f"{PRICING} by Globex"):
        world.replies["Wish"] = {"do": "add", "subject": subject, "zone": "Mars/Olympus"}
        wish = assistant.watch_wish(world.config(), Message(conversation="t", text=text), Bill())
        assert (wish.subject, wish.zone) == (text, "")


@pytest.mark.parametrize(
    ("text", "wish", "is_certain"),
    [
        ("", Wish(do="list"), True),
        ("Pause #2", Wish(do="pause", number=2), True),
        (PRICING, Wish(do="add", subject=PRICING), True),
        ("this “0 7 * * mon”", Wish(do="add", of="answer", cron="0 7 * * mon"), True),
        ("2 0 7 * * *", Wish(do="change", number=2, cron="0 7 * * *"), True),
        (
            "tariffs in 2026 0 7 1 * *",
            Wish(do="add", subject="tariffs in 2026", cron="0 7 1 * *"),
            True,
        ),
        ("tariffs every Monday", Wish(do="add", subject="tariffs every Monday"), False),
    ],
)
def test_short_forms(text, wish, is_certain):
    assert wishes.short_form(text) == (wish, is_certain)


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        ("0 9 * *", "five"),
        ("0 25 * * *", "hour"),
        ("0,30 9 * * *", "once an hour"),
        ("0 9 31 2 *", "day"),
    ],
)
def test_a_bad_schedule_is_refused_by_its_cause(cron, cause):
    with pytest.raises(UsageError, match=cause):
        Schedule.checked(cron, "UTC")


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("2026-03-28 12:00", "2026-03-29 01:00"),  # 02:30 is skipped, so it runs at 03:00
        ("2026-10-25 00:31", "2026-10-26 01:30"),  # 02:30 comes twice, and it runs once
        ("2026-10-25 01:10", "2026-10-26 01:30"),
    ],
)
def test_a_time_inside_a_clock_change_comes_once(monkeypatch, now, expected):
    monkeypatch.setattr(schedule, "now", lambda: datetime.fromisoformat(f"{now}Z"))
    following = Schedule(cron="30 2 * * *", zone="Europe/Berlin").next_run()
    assert f"{following.astimezone(UTC):%Y-%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ("Updated 1 March 2026 at 09:15.", "Updated 8 March 2026 at 11:40.", False),
        ("Pro costs €39 a month.", "PRO costs  €39 a month", False),
        ("Apply by 1 May 2026.", "Apply by 8 May 2026.", True),
        ("Pro is €39 and Max is €45.", "Pro is €45 and Max is €39.", True),
        ("Seats are refundable.", "Seats are not refundable.", True),
        ("# Pro\n€39\n# Max\n€45", "# Pro\n€45\n# Max\n€39", True),
    ],
)
def test_what_is_a_change_with_no_model(old, new, is_change):
    hunks = differences.hunks(page(old), page(new))
    found = [each for hunk in hunks for each in differences.passages(hunk, date(2026, 3, 9))]
    assert bool(found) == is_change
