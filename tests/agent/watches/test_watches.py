"""Runs of watches, as the terminal and the bots start them."""

import json
import threading
from datetime import UTC, date, datetime

import pytest
from aiohttp import web

from standins import leadworld, watchworld
from standins.readers import pdf
from standins.watchworld import PRICING, price, publish
from standins.web import article
from standins.world import FACT, QUESTION, filler, page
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


def stored(config):
    with open_database(config.data_dir) as db:
        return db.wait(watches.get(db, "t", 1))


def run(config, **signals):
    return perform(config, managing.spec_for(config, stored(config)), **signals)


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
    result = run(config).watch
    assert (result.status, result.unread) == ("failed", [])  # or the page would soon be dropped
    world.replies["Picks"] = {"changes": [{"before": 1, "after": 2}]}
    world.replies["Bulletin"] = {"items": []}
    assert [each.before.quote for each in run(config).watch.changes] == [FACT]


@pytest.mark.parametrize("judge", ["no model", "a careless model", "a model"])
@pytest.mark.parametrize("cause", ["notice", "redirect"])
def test_another_text_in_a_pages_place_is_an_outage(world, judge, cause):
    config = watching(world, PRICING, model=judge != "no model")
    notice = "We are upgrading our systems, and will be back soon."
    world.replies["Picks"] = {"changes": []}
    if judge == "a model":  # which also knows one that is as long as the page
        world.replies["Picks"] = {"is_stand_in": True, "changes": [{"before": 3}]}
        notice = " ".join([notice] * 9)
    if cause == "notice":
        world.web.add(PRICING, article("Acme pricing", notice))
    else:
        world.publish("http://acme.example/", notice)
        world.web.add(PRICING, status=302, headers={"Location": "http://acme.example/"})
    report = run(config)
    assert (report.watch.status, report.watch.unread) == ("failed", [PRICING])
    assert "We are upgrading" in report.markdown
    publish(watchworld.populate(world), 45)
    [change] = run(config).watch.changes
    assert (change.before.quote, change.after.quote) == (price(39), price(45))


def test_a_page_that_still_stands_is_no_outage_whatever_the_model_says(world):
    config = watching(world, PRICING)
    publish(world, 39, "Please accept our cookies to go on reading.")
    world.replies["Picks"] = {"is_stand_in": True, "changes": []}
    assert run(config).watch.status == "unchanged"


def test_a_page_is_revalidated_and_a_price_that_comes_back_is_told_again(world):
    config, statuses = watching(world, PRICING, model=False), []

    def serve(amount):
        async def handler(request):
            tag = f'"{amount}"'
            statuses.append(304 if request.headers.get("If-None-Match") == tag else 200)
            text = article("Acme pricing", price(amount), filler(PRICING))
            headers = {"ETag": tag, "Content-Type": "text/html; charset=utf-8"}
            return web.Response(status=statuses[-1], body=text.encode(), headers=headers)

        world.web.handle(PRICING, handler)
        return [each.after.quote for each in run(config).watch.changes]

    assert [serve(each) for each in (45, 45, 39)] == [[price(45)], [], [price(39)]]
    assert statuses == [200, 304, 200]


def test_the_same_changed_words_on_two_pages_are_one_item(world):
    urls = PRICING, "http://acme.example/teams"
    publish(world, url=urls[1])
    config = watching(world, " ".join(urls), model=False)
    for url in urls:
        publish(world, 45, url=url)
    assert [each.after.url for each in run(config).watch.changes] == [PRICING]
    assert run(config).watch.status == "unchanged"


def test_a_changed_row_is_shown_under_its_header(world):
    config = watching(world, PRICING, model=False)
    for amount in (39, 45):
        rows = f"<tr><th>Plan<th>Pro<th>Max<tr><td>Seat<td>€{amount}<td>€79<tr><td>Users<td>5<td>9"
        html = article("Acme pricing", filler(PRICING))
        world.web.add(PRICING, html.replace("</article>", f"<table>{rows}</table></article>"))
        said = run(config).markdown.replace("\\", "")
    assert said.index("| Plan | Pro | Max |") < said.index("| Seat | €39 |") < said.index("€45")


def test_a_price_on_a_card_is_quoted_with_its_plan():
    cards = "# Plans\nPro\n€39\nper seat\n- Forecasts\nMax\n€{}\nper seat\n- Audit log"
    [([before], [after])] = differences.hunks(page(cards.format(79)), page(cards.format(89)))
    assert (before.text, after.text) == ("Max\n€79\nper seat", "Max\n€89\nper seat")


def test_a_scan_among_the_hits_is_no_failure(world):
    world.publish("http://a.example/", FACT)
    config = watching(world, QUESTION)
    world.web.add("http://b.example/scan.pdf", pdf(""), content_type="application/pdf")
    world.hits.append("http://b.example/scan.pdf")
    report = run(config)
    assert "scanned" in report.notices[0]
    assert report.watch.status == "unchanged"


def test_with_no_model_a_question_that_finds_nothing_takes_no_baseline(world):
    config = world.config(model=False)
    grant(config, do="add", subject=QUESTION)
    assert run(config).watch.status == "failed"
    world.publish("http://a.example/", FACT)
    assert run(config).watch.status == "baseline"


def test_stopping_a_run_is_no_failure_of_its_watch(world):
    config, stop = watching(world, PRICING), threading.Event()
    world.web.add(PRICING, "Late", delay=1)
    stop.set()
    assert [run(config, stop=stop).status for _ in range(3)] == ["stopped"] * 3
    assert (stored(config).state, json.loads(stored(config).tally)["failures"]) == ("active", {})


def test_a_leads_run_that_is_cut_short_counts_towards_the_monthly_cap(world):
    config, stop = leadworld.populate(world).config(), threading.Event()
    twosource("audience", leadworld.AUDIENCE, "--conversation", "t", env=world.env())
    grant(config, do="add", of="leads")
    report = run(config, stop=stop, on_event=lambda event: event.cost_usd and stop.set())
    assert report.status == "stopped"
    assert json.loads(stored(config).tally)["spent_usd"] > 0


def test_a_fault_in_every_run_pauses_the_watch(world, monkeypatch):
    config = watching(world, PRICING)
    monkeypatch.setattr(differences, "hunks", lambda *_: 1 / 0)
    assert [run(config).watch.is_news for _ in range(3)] == [True, False, True]
    assert stored(config).state == "paused"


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
        ("The shop opens at 09:00.", "The shop opens at 10:00.", True),
        ("It flies from Rome to Oslo.", "It flies from Oslo to Rome.", True),
        ("| SSO | ✓ | ✗ |", "| SSO | ✓ | ✓ |", True),
        ("| SSO | Yes | No |", "| SSO | No | Yes |", True),
        ("Seats are refundable.", "Seats are not refundable.", True),
        ("# Pro\n€39\n# Max\n€45", "# Pro\n€45\n# Max\n€39", True),
    ],
)
def test_what_is_a_change_with_no_model(old, new, is_change):
    hunks = differences.hunks(page(old), page(new))
    found = [each for hunk in hunks for each in differences.passages(hunk, date(2026, 3, 9))]
    assert bool(found) == is_change
