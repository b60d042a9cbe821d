"""Lead searches from audience to list, over the invented companies."""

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
from twosource.agent import engine
from twosource.agent.conversation.proof import proof
from twosource.agent.errors import Suspended
from twosource.agent.report.markdown import render
from twosource.bots.cli import app
from twosource.storage import conversations, open_database


def domains(firms):
    return {firm.domain for firm in firms}


def test_audience_leads_feedback_restart_more(world, desk):
    events = []
    first = desk.run("5", on_event=events.append)
    before = desk.rows()
    assert first.status == "complete"
    assert ": 5 match, " in first.markdown
    assert [row["Status"] for row in before.values()].count("match") == 5
    assert {len(event.found) for event in events} >= {0, 1, 5}
    assert [path.name for path in first.attachments] == ["leads.csv", "leads.xlsx"]

    world.replies["Feedback"] = {"reject": [2, 4], "reason": "resellers", "kind": "resellers"}
    rejected = {domain for domain, row in before.items() if row["Number"] in ("2", "4")}
    assert "Exclude “resellers”" in desk.do("lead_feedback", "2 and 4 are resellers")
    assert "Exclude: resellers" in desk.do("change_audience", desk.response.offer.action.text)

    command = [sys.executable, "-m", "twosource.bots.cli", "leads", "50", "--more", "--json"]
    done = subprocess.run(command, env=os.environ | world.env(), capture_output=True, check=True)
    second, after = json.loads(done.stdout), desk.rows()
    assert "The pool is dry" in second["markdown"]
    assert not any(f"[{domain}]" in second["markdown"] for domain in before)
    numbers = [int(row["Number"]) for row in after.values()]
    found = {d.replace("nordlicht.com", "nordlicht.de") for d in {*after, *rejected}}
    assert found == domains(web.MATCHES + web.UNCLEAR)
    assert numbers == [n for n in range(1, 21) if n not in (2, 4)]
    assert {d for d, row in after.items() if row["Status"] == "unclear"} <= domains(web.UNCLEAR)
    assert "Checked 0" in desk.run(method="more").markdown


def test_more_uses_leftovers_before_it_searches(world, desk):
    desk.only(*web.MATCHES[5:12])
    desk.run("1")
    searches = len(world.search.queries)
    assert "**2. " in desk.run("more", "more").markdown
    assert len(world.search.queries) == searches


def test_a_lead_carries_its_evidence(world, desk):
    desk.only(web.NORDLICHT, web.TWIN, web.MATCHES[1], web.NAMESAKE, web.MISFITS[-2])
    report, rows = desk.run(), desk.rows()
    assert report.markdown.startswith(
        "Checked 4: 2 match, 0 unclear, 2 rejected (1 excluded as “agencies”, 1 too"
    )
    assert "Skipped 1 already known" in report.markdown
    assert {d: row["Fit"] for d, row in rows.items()} == {
        "nordlicht.de": "100",
        "almrausch.at": "80",
    }
    row = rows["nordlicht.de"]
    phone = web.NORDLICHT.phone.replace(" ", "")
    assert (row["Email"], row["Phone"]) == ("info@nordlicht.de", f"'{phone}")
    short = desk.rows(is_short=True)["nordlicht.de"]
    assert [short[name] for name in ("Company name", "Legal name", "Description")] == [
        *("Nordlicht", "Nordlicht GmbH", "online shop")
    ]
    assert [short[name] for name in ("Street address", "City", "Number of employees")] == [
        *("Hauptplatz 4", "Graz", "50")
    ]
    assert short["Contact page"] == "http://nordlicht.de/contact"
    evidence = openpyxl.load_workbook(io.BytesIO(desk.file("leads.xlsx", True)))["Evidence"]
    assert ("Size", "50 employees", "Nordlicht has 50 employees.") in [
        r[2:5] for r in evidence.values
    ]
    assert "agencies: no sign of it" in report.markdown
    assert len(world.calls("CompanyReading")) == len(world.calls("Supported")) == 4
    assert row["Must have: 20-200 staff (quote)"] == "Nordlicht has 50 employees."
    assert row["Must have: 20-200 staff (URL)"] == "http://nordlicht.de/about"
    assert row["Reason to get in touch"] == "Nordlicht is hiring a support agent."
    assert row["Reason date"]
    assert "erika" not in report.model_dump_json() + str(rows)
    with open_database(desk.config.data_dir) as db:
        assert "**Nordlicht has 50 employees.**" in render(db.wait(proof(db, report.run_id, 2)))
        db.wait(conversations.erase(db, "terminal"))
    assert not desk.rows()
    assert not report.attachments[0].exists()


@pytest.mark.parametrize(("link", "status"), [("example", "match"), ("com", "unclear")])
def test_another_site_proves_a_size_unless_it_means_a_namesake(world, desk, link, status):
    links = [("Site", f"http://stillwasser.{link}/")]
    world.web.add(web.REGISTER, web.html("Firms", "Stillwasser has 35 employees.", links=links))
    world.find = lambda query: [web.REGISTER if "staff" in query else web.STILLWASSER.url]
    desk.run()
    assert desk.rows()["stillwasser.example"]["Status"] == status


@pytest.mark.parametrize(
    ("quote", "verifier_lies"),
    [("We sell online in Austria with 80 employees.", True), (web.ORDER, True), (web.BOAST, False)],
)
def test_no_yes_survives_a_lying_model(world, desk, quote, verifier_lies):
    answers = [
        {"number": n, "verdict": "yes", "quotes": [quote], "amount": "80"} for n in (1, 2, 3)
    ]
    world.replies["CompanyReading"] = {"kind": "company", "answers": answers}
    world.replies["Supported"] = {"supported": list(range(30)) if verifier_lies else []}
    desk.only(web.MISFITS[-1])
    report = desk.run()
    assert report.markdown.startswith("Checked 1: 0 match, 0 unclear, 1 rejected (1 without evid")
    assert (report.claims, report.attachments, desk.rows()) == ([], [], {})
    assert report.rejected


def test_no_name_or_contact_survives_a_lying_model(world, desk):
    real = "Nordlicht is an online shop in Austria."
    lies = {
        "name": "Zorblax",
        "legal_name": "Zorblax AG",
        "does": {"text": "sells 9,000 boats, see zorblax.example", "quote": real},
        "address": {"street": "Zorblax Street 1", "city": "Graz"},
        "size": "75 employees",
        "person": "Zora Blax",
        "role": "Owner",
        "signal": {"text": "Zorblax raised money.", "quote": "Zorblax raised a lot of money."},
    }
    world.replies["CompanyReading"] = lambda call: web.read(call) | lies
    world.replies["Supported"] = {"supported": list(range(30))}
    desk.only(web.NORDLICHT)
    said = desk.run().markdown + str(desk.rows(is_short=True))
    assert "1 match" in said
    assert not any(lie in said.lower() for lie in ("zor", "75 ", "9,000"))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"verdict": "suspected", "reason": "it lists client brands"}, "it lists client brands"),
        ({"verdict": "yes", "quotes": ["We are an agency."]}, "its pages hint at it"),
    ],
)
def test_a_suspicion_sets_a_company_aside_until_it_is_kept(world, desk, answer, reason):
    def read(call):
        reply = web.read(call)
        return reply | {"answers": [*reply["answers"], {"number": 4, **answer}]}

    world.replies |= {"CompanyReading": read, "Feedback": {"reject": [], "keep": [1]}}
    desk.only(web.NORDLICHT)
    said = desk.run().markdown
    assert "0 match, 0 unclear, 1 possibly excluded" in said and reason in said
    assert not desk.rows()
    desk.do("lead_feedback", "keep 1")
    assert desk.rows()["nordlicht.de"]["Status"] == "kept"


def test_the_list_follows_the_audience_from_stored_pages(world, desk):
    desk.only(web.NAMESAKE, web.MATCHES[2])
    assert "1 match, 0 unclear, 1 rejected (1 too large)" in desk.run().markdown
    fetched, searched = len(world.fetched()), len(world.search.queries)
    assert "Companies to judge on what is new: 2" in desk.do("change_audience", "500-1000 staff")
    assert desk.response.offer.action.kind == "update_leads"
    desk.config = world.config(cache_minutes=0)
    said = desk.run("update", "update").markdown
    assert "2. Almrausch" in said and "too small" in said
    assert list(desk.rows()) == ["almrausch.com"]
    assert (len(world.fetched()), len(world.search.queries)) == (fetched, searched)
    assert "1. 500-1000 staff\n<page" in world.calls("CompanyReading")[-1].user
    desk.do("undo")
    assert [row["Number"] for row in desk.rows().values()] == ["1"]


def test_dropping_an_exclusion_brings_its_companies_back_with_no_call(world, desk):
    desk.only(web.MISFITS[-2])
    assert "1 excluded as “agencies”" in desk.run().markdown
    drop = {"words": "agencies are fine", "kind": "drop", "replaces": 4}
    world.replies["AudienceReading"] = {"criteria": [drop]}
    assert "Back on it: Werbestube" in desk.do("change_audience", "agencies are fine")
    assert desk.rows()["werbestube.example"]["Status"] == "match"


def test_a_condition_holds_for_its_search_only(world, desk):
    desk.only(web.MATCHES[1], web.NORDLICHT)
    assert "1 match, 1 unclear" in desk.run("leads 5 hiring now").markdown
    assert {row["Status"] for row in desk.rows().values()} == {"match"}


def test_only_shortlisted_hits_are_read_and_no_more_than_needed(world, desk):
    desk.only(*web.MATCHES[5:10])
    world.replies["Shortlist"] = {"companies": [4, 2, 1]}
    desk.run("2")
    read = {url.split("/")[2] for url in world.fetched()}
    assert read == set(desk.rows()) == domains([web.MATCHES[8], web.MATCHES[6]])


def test_the_page_that_found_a_company_counts_when_its_home_page_fails(world, desk):
    lines = ("Solitaer is an online shop in Austria.", "Solitaer has 30 employees.")
    links = [("Us", "https://www.linkedin.com/company/solitaer/posts")]
    world.web.add(url := "http://solitaer.example/blog/1", web.html("Blog", *lines, links=links))
    world.find = lambda query: [url]
    desk.run()
    row = desk.rows(is_short=True)["solitaer.example"]
    assert row["Status"] == "match"
    assert row["LinkedIn company page"] == "https://www.linkedin.com/company/solitaer"


def test_the_newest_dated_signal_leads_and_an_old_one_is_none(world, desk):
    days = {"Altwerk": "May 2019", "Mittelwerk": "3 June 2025", "Neuwerk": "9 January 2026"}
    firms = [web.Firm(n, says=(f"{n} is hiring since {day}.",)) for n, day in days.items()]
    desk.only(*firms)
    desk.config = world.config(today="2026-03-01")
    desk.run()
    found = [(row["Company name"], row["Reason date"]) for row in desk.rows().values()]
    assert found == [("Neuwerk", "2026-01-09"), ("Mittelwerk", "2025-06-03"), ("Altwerk", "")]


def test_customers_are_left_out(world, desk, tmp_path):
    path = tmp_path / "customers.csv"
    path.write_text(
        "https://www.nordlicht.com/x\nanna@bergtee.example\nGrünzeug GmbH\nbo@gmail.com\n"
    )
    assert desk.do("customers", "", path).startswith("Understood 3 of 4 rows")
    desk.only(web.NORDLICHT, web.MATCHES[1], web.MATCHES[2], web.MATCHES[5])
    assert "Skipped 3 on your customer list" in desk.run().markdown
    assert list(desk.rows()) == ["almrausch.at"]


def test_cells_stay_text_and_accents_whole(world, desk):
    formula = "=HYPERLINK(A1) Grünzeug is an online shop in Austria."
    desk.only(web.MATCHES[2])
    world.web.add(web.MATCHES[2].url, web.html("Grünzeug", formula))
    as_csv, as_xlsx = desk.run().attachments
    assert as_csv.read_bytes().startswith(b"\xef\xbb\xbf")
    assert f",'{formula}," in as_csv.read_text("utf-8-sig")
    cells = {cell.value: cell.data_type for cell in openpyxl.load_workbook(as_xlsx).active[2]}
    assert (cells[formula], cells["Grünzeug"]) == ("s", "s")


def test_stop_keeps_what_it_shows(world, desk):
    desk.only(*web.MATCHES[5:15])
    stop = threading.Event()
    report = desk.run("10", stop=stop, on_event=lambda event: event.found and stop.set())
    shown = desk.rows()
    assert report.status == "stopped"
    assert 0 < len(shown) < 10
    assert all(f"[{domain}]" in report.markdown for domain in shown)
    desk.run("more", "more")
    assert set(desk.rows()) == domains(web.MATCHES[5:15])


def test_a_spent_budget_says_so_and_loses_no_candidate(world, desk):
    desk.only(*web.MATCHES[5:9])
    usual, desk.config = desk.config, world.config(max_steps=26)
    report, desk.config = desk.run("4"), usual
    assert report.status == "partial"
    assert "Candidates left" in report.markdown
    desk.run("more", "more")
    assert set(desk.rows()) == domains(web.MATCHES[5:9])


def test_a_resumed_search_repeats_no_call(world, desk):
    desk.only(*web.MATCHES[5:8])
    config, suspend = world.config(cache_minutes=0), threading.Event()
    order = engine.spec_for(config, "4", "leads", "terminal")

    def watch(event):
        if len(event.found) == 3:
            suspend.set()

    with pytest.raises(Suspended):
        engine.perform(config, order, suspend=suspend, on_event=watch)
    before = len(world.fetched()), len(world.calls("CompanyReading")), len(world.calls("Supported"))
    desk.do("change_audience", "ideally vegan")
    assert "3 match" in engine.perform(config, order).markdown
    assert before == (
        len(world.fetched()),
        *(len(world.calls(s)) for s in ("CompanyReading", "Supported")),
    )
    assert [row["Number"] for row in desk.rows().values()] == ["1", "2", "3"]


def test_a_model_that_is_down_is_a_failure_not_an_empty_pool(world, desk):
    desk.only(web.NORDLICHT)
    world.replies |= {"LeadQueries": NO_CREDIT, "CompanyReading": NO_CREDIT}
    report = desk.run()
    assert report.status == "failed"
    assert "dry" not in report.markdown


def test_the_terminal(world, blank, tmp_path):
    def cli(*words, model=True):
        return CliRunner().invoke(app, words, env=world.env(model=model), catch_exceptions=False)

    blank.only(*web.MATCHES[5:8])
    assert "No audience is saved" in cli("leads").stdout
    assert "No audience is saved" in cli("leads", model=False).stdout
    assert "- 20-200 staff" in cli("audience", web.AUDIENCE, model=False).stdout
    assert "needs a model" in cli("leads", model=False).stderr
    assert "**2. Dachstube**" in cli("leads", "2", "--out", "a.xlsx").stdout
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active.max_row == 3
    assert "Rejected" in cli("leads", "--reject", "1").stdout
    assert "**3. Eisvogel**" in cli("leads", "--more", "--out", "b.csv").stdout
    assert "bergtee" not in (tmp_path / "b.csv").read_text()
    calls = len(world.model.calls)
    assert cli("leads", "--no-search", "--crm", "--out", "c.xlsx", model=False).exit_code == 0
    assert openpyxl.load_workbook(tmp_path / "c.xlsx").sheetnames == ["Leads", "Evidence"]
    assert "Rejected" in cli("leads", "--reject", "2 is a reseller", model=False).stdout
    assert len(world.model.calls) == calls
    assert "No audience" in cli("audience", "--conversation", "other").stdout
    for wrong in (
        ["500"],
        ["--reject", "9"],
        ["--crm"],
        ["--update", "--email", "3"],
        ["--out", "a.pdf"],
        ["--exclude", "missing.csv"],
    ):
        assert cli("leads", *wrong).exit_code == 2
    assert "cleared" in cli("audience", "--clear").stdout
