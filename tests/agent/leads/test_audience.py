"""An audience as a model reads it and code checks it, and as the simple rules read it."""

import pytest

from standins import leadworld as web
from standins.model import NO_CREDIT
from twosource import agent
from twosource.agent.leads import short_form

NOTE = "We sell rotas to pest control, cleaning or HVAC firms with 5 to 50 vans. Not a fit: chains"
TRADES = {"words": "pest control, cleaning or HVAC firms", "kind": "must", "text": "trade firm"}
VANS = {"words": "5 to 50 vans", "kind": "must", "text": "5-50 vans", "low": 5, "high": 50}
CHAINS = {"words": "chains", "kind": "exclude", "text": "chains"}


def reads(desk, *criteria, **more):
    desk.world.replies["AudienceReading"] = {"criteria": criteria, **more}


def test_each_part_is_tied_to_the_notes_words(blank):
    invented = {"words": "in Texas", "kind": "must", "text": "based in Texas"}
    wrong = VANS | {"text": "5-500 vans", "high": 500}
    reads(blank, TRADES, wrong, CHAINS, invented, offer="rotas", buyer="CEO", examples=["Acme"])
    said = blank.do("save_audience", NOTE)
    assert "trade firm (from “pest control, cleaning or HVAC firms”)" in said
    assert "- 5 to 50 vans\n" in said and "You sell: rotas" in said
    assert not any(word in said for word in ("Texas", "500", "CEO", "Acme", "simple rules"))


@pytest.mark.parametrize(
    ("size", "low", "high", "count"),
    [
        ("under 50 staff", None, 49, "1 too large"),
        ("more than fifty staff", 51, None, "1 too small"),
        ("under 50 staff", None, 5, "1 match"),  # no range, so the scripted yes stands
    ],
)
def test_a_bound_may_be_next_to_the_written_number(blank, size, low, high, count):
    reads(blank, {"words": size, "kind": "must", "text": size, "low": low, "high": high})
    blank.do("save_audience", size)
    blank.only(web.Firm("Halbwerk", staff=50))
    assert count in blank.run("1").markdown


def test_an_amendment_is_an_edit_with_a_difference_and_undo(blank):
    reads(blank, TRADES, VANS, CHAINS)
    before = blank.do("save_audience", NOTE).removeprefix("Audience saved.\n\n")
    bigger = {"words": "up to 80", "kind": "must", "text": "5-80 vans", "replaces": 2}
    reads(blank, bigger, {"words": "never said", "kind": "drop", "replaces": 3})
    removed, rest = blank.do("change_audience", "up to 80").split("Added")
    assert "5-50 vans" in removed and "5-80 vans" in rest
    assert "Exclude: chains" in rest.partition("Unchanged")[2]
    blank.do("undo")
    assert blank.do("show_audience") == before
    reads(blank)
    with pytest.raises(agent.UsageError, match="Nothing was changed"):
        blank.do("change_audience", "hmm")


def test_what_the_rules_read_is_read_by_a_model_on_first_use(blank):
    blank.world.replies["AudienceReading"] = NO_CREDIT
    assert "simple rules, since the model failed" in blank.do("save_audience", NOTE)
    reads(blank, TRADES, CHAINS)
    blank.only()
    assert (
        "I read your audience like this:\n\n**Must have**\n\n- trade firm" in blank.run().markdown
    )
    calls = len(blank.world.calls("AudienceReading"))
    assert "trade firm" in blank.do("show_audience")
    assert len(blank.world.calls("AudienceReading")) == calls


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (
            "DACH online shops, 20-200 staff, hiring support, no agencies",
            "must DACH online shops|must 20-200 staff|must hiring support|exclude agencies",
        ),
        ("shops in Germany, Austria or Italy", "must shops in Germany, Austria or Italy"),
        (
            "no more than 1,000 staff; Shopify is a plus",
            "must no more than 1,000 staff|nice Shopify",
        ),
        ("We sell desks to schools, 20-200 staff", "must schools|must 20-200 staff"),
        ("fashion, beauty or sports shops", "must fashion, beauty or sports shops"),
        ("shops, no labs, gyms and bars", "must shops|exclude labs|exclude gyms and bars"),
        ("shops in Graz and no agencies", "must shops in Graz|exclude agencies"),
        ("no labs, gyms, or bars, vets", "exclude labs|exclude gyms|exclude bars|must vets"),
        (
            "# Ours\nWe sell desks. We sell to schools.\n## Exclude\n- gyms",
            "must schools|exclude gyms",
        ),
    ],
)
def test_the_short_form(note, expected):
    assert [f"{each.kind} {each.text}" for each in short_form.parse(note)] == expected.split("|")


@pytest.mark.parametrize(
    ("change", "there", "gone"),
    [
        ("also no resellers", "- agencies\n- resellers", "also"),
        ("drop the hiring requirement", "- 20-200 staff", "hiring"),
        ("Austrian instead of DACH", "- Austrian shops", "DACH"),
        ("50-500 employees", "- 50-500 employees", "20-200"),
        ("make hiring optional", "**Nice to have**\n\n- hiring support", "optional"),
    ],
)
def test_amending_by_rules(keyless, change, there, gone):
    note = "DACH shops, 20-200 staff, hiring support, no agencies"
    assert "simple rules" in keyless.do("save_audience", note)
    keyless.do("change_audience", change)
    shown = keyless.do("show_audience")
    assert there in shown and gone not in shown


def test_a_new_audience_quotes_the_one_it_replaces(keyless):
    assert "replaces" not in keyless.do("save_audience", "dentists in Graz")
    assert "It replaces: dentists in Graz" in keyless.do("save_audience", "engagement trends")


@pytest.mark.parametrize(
    ("kind", "text"),
    [("save_audience", "no labs"), ("save_audience", "x" * 5000), ("change_audience", "drop vets")],
)
def test_a_wrong_audience_leaves_the_saved_one(keyless, kind, text):
    keyless.do("save_audience", "dentists, no chains")
    before = keyless.do("show_audience")
    with pytest.raises(agent.UsageError):
        keyless.do(kind, text)
    assert keyless.do("show_audience") == before
