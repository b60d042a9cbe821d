"""Feedback, added columns, emails and the user's own list."""

import pytest

from standins import leadworld as web
from twosource import agent

QUESTION = "which booking software do they use?"
CALENDO = {"value": "Calendo", "quote": "booked with Calendo"}
BOOKS = web.Firm("Buchwerk", says=("Appointments are booked with Calendo.",), hiring=True)


@pytest.fixture
def listed(desk):
    desk.only(BOOKS, *web.MATCHES[5:7])
    desk.run("3")
    return desk


def test_feedback_rejects_and_marks_and_is_undone_whole(world, listed):
    world.replies["Feedback"] = {"reject": [1, 2], "like": [1], "contacted": [3], "kind": "spies"}
    before = listed.rows(is_short=True)
    said = listed.do("lead_feedback", "drop the tea shop, more like Buchwerk, contacted 3")
    assert "off the list: 2 (Bergtee)." in said and "spies" not in said
    assert [row["Note"] for row in listed.rows(is_short=True).values()] == ["liked", "contacted"]
    listed.run("more", "more")
    assert "Most wanted are those like: online shop" in world.calls("LeadQueries")[-1].user
    listed.do("undo")
    assert listed.rows(is_short=True) == before


def test_a_contacted_lead_stays_so_is_an_example_and_can_be_dropped(world, listed):
    for said in ({"contacted": [1]}, {"keep": [1]}, {"reject": [2], "contacted": [2]}):
        world.replies["Feedback"] = {"reject": []} | said
        listed.do("lead_feedback", "a remark")
    assert [(r["Number"], r["Note"]) for r in listed.rows(is_short=True).values()] == [
        *(("1", "contacted"), ("3", ""))
    ]
    listed.run("more", "more")
    assert "Most wanted are those like: online shop" in world.calls("LeadQueries")[-1].user


def test_feedback_on_no_lead_changes_nothing(world, listed):
    for said in ({"reject": [1, 9]}, {"reject": []}, "no JSON"):
        world.replies["Feedback"] = said
        with pytest.raises(agent.UsageError):
            listed.do("lead_feedback", "these are no good")
    assert len(listed.rows()) == 3


def test_a_customer_is_known_by_its_checked_name_and_can_be_undone(world, desk, tmp_path):
    desk.only(web.Firm("Tarnwerk", domain="best-boots.example"), web.MATCHES[5])
    (path := tmp_path / "ours.csv").write_text("Company\nTarnwerk\nBergtee GmbH\n")
    desk.do("customers", "", path)
    desk.do("undo")
    desk.run("2")
    assert "off the list: 1 (Tarnwerk), 2 (Bergtee)" in desk.do("customers", "", path)
    assert not desk.rows()


def test_a_column_has_a_quote_for_each_cell(world, listed):
    world.replies["ColumnValue"] = CALENDO
    world.replies["Supported"] = {"supported": [1]}
    fetched = len(world.fetched())
    report = listed.run(f"column {QUESTION}", "column")
    assert "an answer for 1 of 3 leads" in report.markdown
    assert [row[QUESTION] for row in listed.rows(is_short=True).values()] == ["Calendo", "", ""]
    assert listed.rows()[BOOKS.domain][f"{QUESTION} (quote)"] == BOOKS.says[0]
    assert len(world.fetched()) == fetched


@pytest.mark.parametrize(("reply", "status"), [(CALENDO, "complete"), ("no JSON", "partial")])
def test_a_column_is_filled_for_later_leads_and_a_failure_loses_none(world, desk, reply, status):
    desk.only(web.MATCHES[5], BOOKS, web.MISFITS[1])
    desk.run("1")
    world.replies["ColumnValue"] = {"value": ""}
    desk.run(f"column {QUESTION}", "column")
    world.replies["ColumnValue"] = reply
    world.replies["Supported"] = {"supported": list(range(30))}
    assert desk.run("more 5", "more").status == status
    cells = [row[QUESTION] for row in desk.rows(is_short=True).values()]
    assert cells == ["", "Calendo" if reply is CALENDO else ""]
    assert not any(web.MISFITS[1].domain in call.user for call in world.calls("ColumnValue"))


def test_an_email_says_only_what_the_facts_and_the_offer_hold(world, listed):
    sentences = {
        "I saw that you are hiring a support agent.": list(range(9)),
        "We sell helpdesk software.": [],
        "It cuts costs by 40%.": [],
        "You are losing customers.": [],
    }
    body = [{"text": text, "facts": facts} for text, facts in sentences.items()]
    world.replies["Email"] = {"subject": "Your support team", "paragraphs": [body]}
    world.replies["EmailCheck"] = {"sound": [1, 2, 3]}
    report = listed.run("outreach write to Buchwerk", "outreach")
    assert "info@buchwerk.example" in report.markdown and "Nothing is sent" in report.markdown
    assert (
        "> I saw that you are hiring a support agent. We sell helpdesk software.\n"
        in report.markdown
    )
    assert [each.text for each in report.rejected] == list(sentences)[2:]
    with pytest.raises(agent.UsageError, match="no lead 9"):
        listed.run("outreach 9", "outreach")


@pytest.mark.parametrize(("more", "is_kept"), [(0, True), (1, False)])
def test_a_subject_rests_on_the_facts_that_the_email_cites(world, listed, more, is_kept):
    subject = f"A helpdesk for {BOOKS.staff + more} employees"
    body = [{"text": "I saw that you are hiring.", "facts": list(range(9))}]
    world.replies["Email"] = {"subject": subject, "paragraphs": [body]}
    world.replies["EmailCheck"] = {"sound": [1, 2]}
    assert (f"Subject: {subject}" in listed.run("outreach 1", "outreach").markdown) == is_kept


def test_the_users_own_list_is_judged_and_never_searched_for(world, desk, tmp_path):
    (path := tmp_path / "fair.csv").write_text(
        "Company,Website\nBergtee,bergtee.example\nRiesenrad,riesenrad.example\n"
        "Nebelhorn,nebelhorn.example\nGeheim GmbH,\n"
    )
    report = desk.run("qualify", "qualify", files=[path])
    statuses = [(row["Company name"], row["Status"]) for row in desk.rows(is_short=True).values()]
    assert statuses == [("Bergtee", "match"), ("Nebelhorn", "unclear"), ("Riesenrad", "no fit")]
    assert "Geheim GmbH" in report.notices[0]
    assert world.search.queries == []


def test_the_users_own_list_has_an_answer_for_companies_met_before(world, desk):
    desk.only(web.NORDLICHT, web.MATCHES[5], web.MATCHES[6], web.MISFITS[1])
    desk.run()
    desk.do("reject_leads", desk.rows()["dachstube.example"]["Number"])
    readings = len(world.calls("CompanyReading"))
    given = "nordlicht.com, http://bergtee.example, http://dachstube.example, "
    said = desk.run(f"qualify http://{given}{web.MISFITS[1].url}", "qualify").markdown
    assert said.startswith("Checked 3: 2 match, 0 unclear, 1 rejected (1 too large).")
    assert "Skipped 1 that you rejected (dachstube.example)" in said
    assert list(desk.rows()) == ["nordlicht.de", "bergtee.example", "knappvorbei.example"]
    assert len(world.calls("CompanyReading")) == readings


def test_more_looks_again_at_hits_that_a_dropped_criterion_ruled_out(world, desk):
    desk.only(web.MATCHES[5])
    world.replies["Shortlist"] = lambda call: {"companies": [] if "agencies" in call.user else [1]}
    assert "The pool is dry" in desk.run().markdown
    sortings = len(world.calls("Shortlist"))
    desk.do("change_audience", "no resellers")
    desk.run("more", "more")
    assert len(world.calls("Shortlist")) == sortings and not desk.rows()
    desk.do("save_audience", web.AUDIENCE.replace("agencies", "resellers"))
    desk.run("more", "more")
    assert list(desk.rows()) == ["bergtee.example"]
