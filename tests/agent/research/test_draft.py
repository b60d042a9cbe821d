"""What code keeps of a writer's draft."""

import pytest

from standins.web import article
from standins.world import FACT, filler
from tests.replies import agrees, block, sentence, sorts, writes
from twosource.agent.research.draft import MOST_ROWS


@pytest.fixture
def world(world):
    world.replies["Verdicts"] = agrees
    return world


def answer(world, blocks):
    world.replies["Draft"] = lambda call: {"answered": "yes", "blocks": blocks(call)}
    return world.ask(method="quick")


def test_code_in_a_statement_is_shown_as_its_quote_has_it(world):
    text = "The Tarn viaduct tool reads sys.argv[1] and takes **kwargs."
    world.publish_many(text, count=1)
    world.replies["Draft"] = writes((f"{text} [1]", "argv"))
    report = world.ask("What does the Tarn viaduct tool read?", "quick")
    assert (report.method, [claim.text for claim in report.claims]) == ("quick", [text])


@pytest.mark.parametrize(("count", "answered"), [(18, "yes"), (MOST_ROWS + 1, "partly")])
def test_a_table_is_whole_or_says_that_it_was_cut(world, count, answered):
    world.publish_many(FACT, count=1)

    def table(call):
        cells = [sentence(call, ("2,460 metres", FACT))]
        rows = [{"name": "Span " + "a" * n, "cells": cells} for n in range(1, count + 1)]
        return [{"kind": "table", "columns": ["Length"], "rows": rows}]

    report = answer(world, table)
    assert (report.markdown.count("| Span a"), report.answered) == (min(count, MOST_ROWS), answered)
    assert ("a part of it was left out" in report.markdown) == (answered == "partly")


@pytest.mark.parametrize(("heading", "stays"), [("All 2,460 metres", 1), ("All 900 metres", 0)])
def test_a_heading_may_have_a_figure_that_its_section_cites(world, heading, stays):
    world.publish_many(FACT, count=1)
    report = answer(world, lambda c: [block(c, heading, kind="heading"), block(c, (FACT, FACT))])
    assert report.markdown.count(heading) == stays


def test_a_company_that_a_title_names_like_a_site_is_no_link(world):
    html = article("Bridges", FACT, filler(1)).replace("<title>", "<title>monday.com on ")
    world.web.add("http://a.example/", html)
    world.hits.append("http://a.example/")
    world.replies["Draft"] = writes((FACT, FACT), gaps=["What monday.com charges"])
    assert world.ask(method="quick").gaps == ["What monday.com charges"]


def test_a_disputed_sentence_in_a_heading_becomes_a_paragraph(world):
    world.publish_many(FACT, count=1)
    world.publish_many(FACT.replace("2,460", "2,940"), count=1)
    world.replies["Sorting"] = sorts(("2,460 metres", "2,460"), ("2,940 metres", "2,940"))
    report = answer(world, lambda call: [block(call, "Length", (FACT, FACT), kind="heading")])
    assert (report.claims[0].text, report.claims[0].label) == (FACT, "disputed")


def test_a_sentence_is_printed_once(world):
    world.publish_many(FACT, count=2)
    report = answer(world, lambda call: [block(call, (FACT, FACT)), block(call, (FACT, FACT))])
    assert report.markdown.count(FACT) == 1
