import re

import pytest

from standins.world import finding
from twosource.agent.evidence.statements import Mark, Rival, Statement, Trust
from twosource.agent.report.answer import Answer, Prose
from twosource.agent.report.citations import Citations
from twosource.agent.report.layout import Outcome, lay_out
from twosource.agent.report.markdown import render
from twosource.agent.schema import Usage
from twosource.agent.text import languages


def said(value, label="unconfirmed", site="a"):
    text = f"It is {value}."
    quote = finding(text, f"http://{site}.example/").quote
    return Statement(text, (quote,), label, (Mark(len(text) - 1, label),))


def shown(*statements, language="en", status="complete", notices=(), given=None, **answer):
    answer = Answer((Prose("paragraph", statements),), **{"answered": "yes"} | answer)
    outcome = Outcome(language, status, notices, (), Usage())
    text = render(lay_out(answer, Citations(answer.claims, given or {}), outcome))
    return re.sub(r"\[(\[\d+\])\]\(\S+?\)", r"\1", text)


def test_only_the_exceptions_are_marked_and_the_legend_names_only_those():
    text = shown(said(11, "confirmed"), said(12))
    assert text.startswith("It is 11. [1] It is 12†. [1]\n\n† unconfirmed: one source\n\n")
    assert not {"†", "‡", "✓"} & set(shown(said(11, "confirmed")))


def test_where_most_values_have_one_source_that_is_said_once():
    lone = [said(n) for n in range(11, 15)]
    assert "†" not in shown(*lone)
    assert "Take the figures and names here as unconfirmed: most rest on one source." in shown(
        *lone
    )
    text = shown(*lone, said(15, "confirmed"), said(16, "disputed"))
    assert all(each in text for each in ("15✓", "16‡", "without ✓ as unconfirmed"))


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        ("differs", "One other page says 12 [2]."),
        ("older", "Earlier it was given as 12 [2]."),
        ("newer", "More recently it is given as 12 [2]."),
        ("scope", "For a different scope: “It is 12.” [2]."),
        ("doubt", "Set aside: 12 [2]."),
    ],
)
def test_a_rival_follows_the_value_asked(relation, words):
    ours, rival = said(11, "confirmed"), Rival(relation, "12", said(12, site="b"))
    text = shown(ours, trust=(Trust(ours, "11", "confirmed", rivals=(rival,)),))
    assert f"\n\n✓ 11: two independent sources. {words}\n\n" in text
    assert "b.example" in text.partition("Sources")[2]


def test_a_follow_up_keeps_the_numbers_given():
    text = shown(said(11, site="b"), said(12), given={"http://a.example/": 4})
    assert text.startswith("It is 11†. [5] It is 12†. [4]")


def test_a_failure_shows_its_reason_and_nothing_else():
    assert shown(said(11), status="failed", notices=["The key is wrong."]) == "The key is wrong."


@pytest.mark.parametrize("language", sorted(set(languages.known()) - {"en"}))
def test_no_english_is_left_in_another_languages_report(language):
    ours, rival = said(11), Rival("differs", "12", said(12, site="b"))
    trust = (Trust(ours, "11", "disputed", rivals=(rival,)),)
    text = shown(ours, language=language, status="stopped", trust=trust, gaps=("?",), answered="no")
    assert not re.search(
        r"disagree|unconfirmed|other page|Not found|Stopped|directly|unknown", text
    )


@pytest.mark.parametrize(
    ("label", "words"), [("unconfirmed", "one source"), ("disputed", "disagree")]
)
def test_no_legend_repeats_the_line_for_the_value_asked(label, words):
    ours = said(11, label).replace(marks=())
    text = shown(ours, said(12, label), trust=(Trust(ours, "11", label),))
    assert text.count(words) == 1


def test_a_message_that_is_ready_to_send_is_bare():
    ours = said(11)
    answer = Answer((Prose("message", (ours,)),), "yes", (Trust(ours, "11", "unconfirmed"),))
    outcome = Outcome("en", "complete", (), (), Usage())
    document = lay_out(answer.ready_to_send(), Citations(answer.claims, {}), outcome)
    assert render(document).split("\n\n")[:-1] == ["> It is 11."]
    mixed = answer.replace(parts=(*answer.parts, Prose("paragraph", (said(12),))))
    assert mixed.ready_to_send() == mixed


@pytest.mark.parametrize(("is_report", "is_named"), [(True, True), (False, False)])
def test_a_reports_opening_names_a_rival_that_only_a_later_section_gives(is_report, is_named):
    ours, theirs = said(11, "disputed"), said(12, "disputed", site="b")
    heading = Prose("heading", (Statement("Other views", (), "inferred"),))
    parts = (Prose("paragraph", (ours,)), heading, Prose("paragraph", (theirs,)))
    standing = Trust(ours, "11", "disputed", rivals=(Rival("differs", "12", theirs, True),))
    answer = Answer(parts, "yes", (standing,), is_report=is_report)
    outcome = Outcome("en", "complete", (), (), Usage())
    text = render(lay_out(answer, Citations(answer.claims, {}), outcome))
    assert ("sources disagree. One other page says 12" in text) == is_named


@pytest.mark.parametrize(
    ("label", "is_told", "footer"),
    [
        ("confirmed", True, "**Sources**"),
        ("confirmed", False, "One other page says 12 [2]."),
        ("disputed", True, "Sources disagree."),
        ("unconfirmed", True, "† Unconfirmed, one source only."),
    ],
)
def test_a_stance_gets_no_tick_or_double_dagger_that_names_nothing(label, is_told, footer):
    ours = said("fine", label).replace(marks=())
    rival = Rival("differs", "12", said(12, site="b"), is_told)
    text = shown(ours, trust=(Trust(ours, "", label, rivals=(rival,)),))
    assert text.split("\n\n")[1] == footer


def test_a_mark_keeps_its_legend_if_no_line_opens_with_it():
    ours = said("fine", "disputed").replace(marks=())
    text = shown(ours, said(12, "disputed"), trust=(Trust(ours, "", "disputed"),))
    assert "‡ sources disagree" in text


def test_no_legend_repeats_the_mark_of_a_doubt_or_of_a_side_dispute():
    ours, side = said(11).replace(marks=()), said(13, "disputed")
    rivals = (Rival("differs", "14", said(14, site="b")),)
    trust = (
        Trust(ours, "11", "unconfirmed", is_withheld=True),
        Trust(side, "13", "disputed", rivals=rivals, asked=False),
    )
    lines = shown(ours, said(12), side, trust=trust).splitlines()
    assert [each[:4] for each in lines if each.startswith(("†", "‡"))] == ["† 11", "‡ 13"]


@pytest.mark.parametrize("is_told", [True, False])
def test_a_report_has_no_line_for_a_stance_under_its_opening(is_told):
    ours = said("wise", "disputed").replace(marks=())
    rival = Rival("differs", "", said("folly", "disputed", site="b"), is_told)
    standing = (Trust(ours, "", "disputed", rivals=(rival,)),)
    opening, _, closing = shown(ours, trust=standing, is_report=True).partition("\n\n")
    assert (opening, closing.startswith(("## ", "**Sources"))) == ("It is wise. [1]", True)
    assert ("It is wise. [1] One other page says “It is folly.”" in closing) != is_told
    assert "Sources disagree" in shown(ours, trust=standing)


@pytest.mark.parametrize("named", ["Norvane", "Norvane 365", "Norvane's 2027"])
def test_a_report_ticks_amounts_and_never_names(named):
    lone, name = [said(n) for n in range(11, 15)], said(named, "confirmed")
    text = shown(*lone, name, said("$15", "confirmed"), is_report=True)
    assert f"It is {named}. [1] It is $15✓." in text
    assert "✓" not in shown(*lone, name, is_report=True)
    assert "Norvane†" in shown(said("Norvane"), is_report=True)
