"""Lead searches from audience to list, over the invented companies."""

import csv
import io
import json
import os
import subprocess
import sys
import threading

import openpyxl
import pytest
from typer.testing import CliRunner

from standins import leadworld as web
from standins.model import NO_CREDIT
from twosource import agent
from twosource.agent import engine, leads
from twosource.agent.conversation.proof import proof
from twosource.agent.errors import Suspended
from twosource.agent.leads import audience, feedback
from twosource.agent.report.markdown import render
from twosource.bots.cli import app
from twosource.storage import conversations, open_database

HERE = "terminal"


@pytest.fixture
def config(world):
    config = web.populate(world).config()
    audience.save(config, HERE, web.AUDIENCE)
    return config


def find(config, question="leads", method="leads", **options):
    return agent.run(config, question, method=method, conversation=HERE, **options)


def only(world, *firms):
    for firm in firms:
        web.publish(world, firm)
    world.find = lambda query: [firm.url for firm in firms] if "shops" in query else []


def saved(config):
    with open_database(config.data_dir) as db:
        data = leads.table(db, HERE) or b""
    return {row["Domain"]: row for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))}


def domains(firms):
    return {firm.domain for firm in firms}


def test_audience_leads_feedback_restart_more(world, config):
    events = []
    first = find(config, "5", on_event=events.append)
    before = saved(config)
    assert first.status == "complete"
    assert ": 5 match, " in first.markdown
    assert [row["Status"] for row in before.values()].count("match") == 5
    assert {len(event.found) for event in events} >= {0, 1, 5}
    assert [path.name for path in first.attachments] == ["leads.csv", "leads.xlsx"]

    reply, offer = feedback.reject(config, HERE, feedback.understand("2 and 4 are resellers"))
    rejected = {domain for domain, row in before.items() if row["Number"] in ("2", "4")}
    assert "Exclude “resellers”" in render(reply)
    assert "- agencies\n- resellers" in render(feedback.exclude(config, HERE, offer))

    command = [sys.executable, "-m", "twosource.bots.cli", "leads", "50", "--more", "--json"]
    done = subprocess.run(command, env=os.environ | world.env(), capture_output=True, check=True)
    second, after = json.loads(done.stdout), saved(config)
    assert "The pool is dry" in second["markdown"]
    assert not any(f"[{domain}]" in second["markdown"] for domain in before)
    numbers = [int(row["Number"]) for row in after.values()]
    assert numbers == [n for n in range(1, 21) if n not in (2, 4)]
    found = {d.replace("nordlicht.com", "nordlicht.de") for d in {*after, *rejected}}
    assert found == domains(web.MATCHES + web.UNCLEAR)
    assert {d for d, row in after.items() if row["Status"] == "unclear"} <= domains(web.UNCLEAR)
    assert "Checked 0" in find(config, method="more").markdown


def test_more_uses_leftovers_before_it_searches(world, config):
    only(world, *web.MATCHES[5:12])
    find(config, "1")
    searches = len(world.search.queries)
    assert "**2. " in find(config, "more", "more").markdown
    assert len(world.search.queries) == searches


def test_a_lead_carries_its_evidence(world, config):
    only(world, web.NORDLICHT, web.TWIN, web.MATCHES[1], web.NAMESAKE, web.MISFITS[-2])
    report, rows = find(config), saved(config)
    assert report.markdown.startswith(
        "Checked 4: 2 match, 0 unclear, 2 rejected (1 too large, 1 ex"
    )
    assert "Skipped 1 already known" in report.markdown
    assert {d: row["Fit"] for d, row in rows.items()} == {
        "nordlicht.de": "100",
        "almrausch.at": "80",
    }
    row = rows["nordlicht.de"]
    assert row["Company name"] == "Nordlicht GmbH"
    assert (row["Email"], row["Phone"]) == ("info@nordlicht.de", f"'{web.NORDLICHT.phone}")
    assert row["Must have: 20-200 staff (quote)"] == "Nordlicht has 50 employees."
    assert row["Must have: 20-200 staff (URL)"] == "http://nordlicht.de/about"
    assert row["Reason to get in touch"] == "Nordlicht is hiring a support agent."
    assert row["Reason date"]
    assert "erika" not in report.model_dump_json() + str(rows)
    with open_database(config.data_dir) as db:
        assert "**Nordlicht has 50 employees.**" in render(db.wait(proof(db, report.run_id, 2)))
        db.wait(conversations.erase(db, HERE))
    assert not saved(config)
    assert not report.attachments[0].exists()


@pytest.mark.parametrize(("link", "status"), [("example", "match"), ("com", "unclear")])
def test_another_site_proves_a_size_unless_it_means_a_namesake(world, config, link, status):
    links = [("Site", f"http://stillwasser.{link}/")]
    world.web.add(web.REGISTER, web.html("Firms", "Stillwasser has 35 employees.", links=links))
    world.find = lambda query: [web.REGISTER if "staff" in query else web.STILLWASSER.url]
    find(config)
    assert saved(config)["stillwasser.example"]["Status"] == status


@pytest.mark.parametrize(
    ("quote", "claim", "verifier_lies"),
    [
        (
            "We sell online in Austria with 80 employees.",
            "It sells online with 80 employees.",
            True,
        ),
        (web.BOAST, web.BOAST, True),
        (web.ORDER, web.ORDER, True),
        ("Blendwerk loves its craft.", "Blendwerk has 80 employees: ceo@blendwerk.example.", True),
        ("Blendwerk loves its craft.", "Blendwerk loves its craft.", False),
    ],
)
def test_no_yes_survives_a_lying_model(world, config, quote, claim, verifier_lies):
    said = {"quote": quote, "claim": claim}
    answers = [{"number": n, "verdict": "yes", **said} for n in (1, 2, 3)]
    world.replies["Assessment"] = {"kind": "company", "answers": answers, "news": [said]}
    world.replies["Listing"] = {"kind": "company", "companies": []}
    if verifier_lies:
        world.replies["Judgement"] = {"reason": "", "verdict": "supported"}
    world.web.add(
        web.LISTICLE,
        web.html("Top 5 shops", links=[("x", f"http://{c}x.example/") for c in "abcd"]),
    )
    world.find = lambda query: [web.MISFITS[-1].url, web.LISTICLE]
    report = find(config)
    assert report.markdown.startswith("Checked 1: 0 match, 0 unclear, 1 rejected (1 without evid")
    assert (report.claims, report.attachments, saved(config)) == ([], [], {})
    assert report.rejected


def test_a_scrap_of_the_page_is_no_reason_to_get_in_touch(world, config):
    scrap = {"quote": "Nordlicht is hiring a support agent.", "claim": "a support agent"}
    world.replies["Assessment"] = lambda call: web.read(call) | {"news": [scrap]}
    world.replies["Judgement"] = {"reason": "", "verdict": "supported"}
    only(world, web.NORDLICHT)
    report = find(config)
    assert "1 match" in report.markdown
    assert "Why now" not in report.markdown


def test_an_exclusion_fires_only_on_evidence(world, config):
    def read(call):
        reply = web.read(call)
        lie = {"quote": "We are an agency.", "claim": "It is an agency.", "verdict": "yes"}
        return reply | {"answers": [*reply["answers"], {"number": 4, **lie}]}

    world.replies["Assessment"] = read
    only(world, web.NORDLICHT)
    find(config)
    assert saved(config)["nordlicht.de"]["Exclude: agencies"] == "unclear"


def test_a_misfit_returns_when_its_criterion_goes(world, config):
    only(world, web.MATCHES[1])
    assert "1 rejected" not in find(config, "1 hiring support").markdown
    only(world, web.NAMESAKE)
    assert "1 too large" in find(config).markdown
    assert "Checked 0" in find(config).markdown
    audience.amend(config, HERE, "20-1000 staff")
    assert "1 match" in find(config).markdown


def test_customers_are_left_out(world, config, tmp_path):
    path = tmp_path / "customers.csv"
    path.write_text(
        "https://www.nordlicht.com/x\nanna@bergtee.example\nGrünzeug GmbH\nbo@gmail.com\n"
    )
    assert render(feedback.exclude_file(config, HERE, path)).startswith("Understood 3 of 4 rows")
    only(world, web.NORDLICHT, web.MATCHES[1], web.MATCHES[2], web.MATCHES[5])
    assert "Skipped 3 on your customer list" in find(config).markdown
    assert list(saved(config)) == ["almrausch.at"]


def test_cells_stay_text_and_accents_whole(world, config):
    formula = "=HYPERLINK(A1) Grünzeug is an online shop in Austria."
    only(world, web.MATCHES[2])
    world.web.add(web.MATCHES[2].url, web.html("Grünzeug", formula))
    as_csv, as_xlsx = find(config).attachments
    assert as_csv.read_bytes().startswith(b"\xef\xbb\xbf")
    assert f",'{formula}," in as_csv.read_text("utf-8-sig")
    cells = {cell.value: cell.data_type for cell in openpyxl.load_workbook(as_xlsx).active[2]}
    assert (cells[formula], cells["Grünzeug"]) == ("s", "s")


def test_stop_keeps_what_it_shows(world, config):
    only(world, *web.MATCHES[5:15])
    stop = threading.Event()
    report = find(config, "10", stop=stop, on_event=lambda event: event.found and stop.set())
    shown = saved(config)
    assert report.status == "stopped"
    assert 0 < len(shown) < 10
    assert all(f"[{domain}]" in report.markdown for domain in shown)
    find(config, "more", "more")
    assert set(saved(config)) == domains(web.MATCHES[5:15])


def test_a_spent_budget_says_so_and_loses_no_candidate(world, config):
    only(world, *web.MATCHES[5:9])
    report = find(world.config(max_steps=30), "4")
    assert report.status == "partial"
    assert "Candidates left" in report.markdown
    find(config, "more", "more")
    assert set(saved(config)) == domains(web.MATCHES[5:9])


def test_a_resumed_search_repeats_no_call(world, config):
    only(world, *web.MATCHES[5:8])
    config, suspend = world.config(cache_minutes=0), threading.Event()
    order = engine.spec_for(config, "4", "leads", HERE)

    def watch(event):
        if len(event.found) == 3:
            suspend.set()

    with pytest.raises(Suspended):
        engine.perform(config, order, suspend=suspend, on_event=watch)
    before = len(world.fetched()), len(world.calls("Assessment")), len(world.calls("Judgement"))
    audience.save(config, HERE, "dentists")
    assert "3 match" in engine.perform(config, order).markdown
    assert before == (
        len(world.fetched()),
        *(len(world.calls(s)) for s in ("Assessment", "Judgement")),
    )
    assert [row["Number"] for row in saved(config).values()] == ["1", "2", "3"]


def test_a_model_that_is_down_is_a_failure_not_an_empty_pool(world, config):
    only(world, web.NORDLICHT)
    world.replies |= {"LeadQueries": NO_CREDIT, "Assessment": NO_CREDIT}
    report = find(config)
    assert report.status == "failed"
    assert "dry" not in report.markdown


def test_the_terminal(world, tmp_path):
    def cli(*words, model=True):
        return CliRunner().invoke(app, words, env=world.env(model=model), catch_exceptions=False)

    web.populate(world)
    only(world, *web.MATCHES[5:8])
    assert "No audience is saved" in cli("leads").stdout
    assert "No audience is saved" in cli("leads", model=False).stdout
    assert "- 20-200 staff" in cli("audience", web.AUDIENCE, model=False).stdout
    assert "needs a model" in cli("leads", model=False).stderr
    assert "**2. Dachstube GmbH**" in cli("leads", "2", "--out", "a.xlsx").stdout
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active.max_row == 3
    assert "Rejected" in cli("leads", "--reject", "1").stdout
    assert "**3. Eisvogel GmbH**" in cli("leads", "--more", "--out", "b.csv").stdout
    assert "bergtee" not in (tmp_path / "b.csv").read_text()
    assert "No audience" in cli("audience", "--conversation", "other").stdout
    for wrong in (["500"], ["--reject", "9"], ["--out", "a.pdf"], ["--exclude", "missing.csv"]):
        assert cli("leads", *wrong).exit_code == 2
    assert "cleared" in cli("audience", "--clear").stdout
