import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from standins.web import article
from standins.world import FACT, QUESTION, filler
from twosource.integrations.reranker import DEFAULT_MODEL, hub


@pytest.fixture(params=["off", DEFAULT_MODEL])
def ask(request, world):
    """The claims' texts, under each ranker."""
    folder = request.param != "off" and (hub.cached(request.param) or pytest.skip("no model here"))

    def claims(question=QUESTION):
        report = world.ask(question, model=False, reranker=str(folder or "off"), today="2025-02-15")
        assert report.status == ("complete" if report.claims else "nothing_found")
        assert not any("keywords" in notice for notice in report.notices)
        return [claim.text for claim in report.claims]

    return claims


def test_needs_no_model(world):
    world.publish_many(FACT, "Visitors park beside the old mill.")
    report = world.ask(model=False)
    assert (report.status, report.method) == ("complete", "quotes")
    assert [(claim.text, claim.label) for claim in report.claims] == [(FACT, "confirmed")]
    assert (report.usage.model_calls, report.usage.cost_usd) == (0, 0)


def test_only_whole_statements_are_quoted(world, ask):
    world.publish(
        "http://a.example/",
        "How long is the Tarn viaduct, at 7 piers?",
        "The Tarn viaduct is as long as 30 of the …",
        "Tarn viaduct | Long walks | Top 10 | Contact us",
        "The Long Tarn Viaduct In 2024",
        "The Tarn viaduct is long, "
        + "and the long Tarn viaduct is 9 times admired, " * 12
        + "too.",
        FACT,
        FACT,
        title="How long the Tarn viaduct is",
    )
    assert ask() == [FACT]


def test_the_answer_leads_over_an_echo_of_the_question(world, ask):
    world.publish("http://a.example/", "The Tarn viaduct is long.", FACT)
    assert ask()[0] == FACT


def test_a_sentence_that_points_back_gets_its_neighbour(world, ask):
    text = "The Tarn viaduct crosses a gorge. It is 2,460 metres long."
    world.publish("http://a.example/", text)
    assert ask()[0] == text


def test_the_current_page_leads(world, ask):
    old, new = "The current mayor of Tarnau is Ada Roux.", "Ben Okafor is the mayor of Tarnau."
    world.publish("http://a.example/", old, published="2023-02-01")
    world.publish("http://b.example/", new, published="2025-02-01")
    assert ask("Who is the current mayor of Tarnau?")[0] == new


def test_one_site_does_not_fill_the_answer(world, ask):
    parts = ("deck is 2,460", "cable is 180", "pier is 245", "mast is 87", "ramp is 310")
    world.publish("http://a.example/", *(f"The Tarn viaduct {p} metres long." for p in parts))
    other = "Engineers say that the Tarn viaduct is 2.5 kilometres long."
    world.publish("http://b.example/", other)
    assert other in ask()[:3]


@pytest.mark.parametrize(
    "text", ["Bread needs a long rest of 12 hours.", "The Garabit viaduct is 565 metres long."]
)
def test_other_subjects_give_nothing(world, ask, text):
    world.publish_many(text, count=2)
    assert ask() == []


@pytest.mark.parametrize(
    "html",
    [
        "<p>Basic: $5/month</p><p>Pro: $49/month</p>",
        "<table><tr><th>Plan</th><th>Price</th></tr><tr><td>Basic</td><td>$5</td></tr>"
        "<tr><td>Pro</td><td>$49</td></tr></table>",
    ],
)
def test_a_row_or_a_price_line_can_answer(world, ask, html):
    page = article("Acme pricing", "HERE", filler(1)).replace("<p>HERE</p>", html)
    world.web.add("http://a.example/", page)
    world.hits.append("http://a.example/")
    first = ask("How much does Acme Pro cost?")[0]
    assert "$49" in first and "$5" not in first


def test_keywords_serve_with_a_notice_when_the_model_cannot_be_had(world):
    world.publish("http://a.example/", FACT)
    report = world.ask(model=False, reranker="/no/such/folder")
    assert (report.status, report.claims[0].text) == ("complete", FACT)
    assert "TWOSOURCE_RERANKER is not a folder" in report.markdown


def test_other_languages_never_ask_for_the_model(world):
    text = "Die Brücke über den Tarn ist 2.460 Meter lang."
    world.publish("http://a.example/", text)
    report = world.ask("Wie lang ist die Brücke über den Tarn?", model=False, reranker="/no/such")
    assert report.claims[0].text == text
    assert "TWOSOURCE_RERANKER" not in report.markdown


def test_the_rankers_libraries_load_only_when_needed():
    code = "import sys, twosource.agent.runtime.wiring; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "tokenizers", "huggingface_hub"} & set(loaded)


def test_a_pages_markup_stays_text(world):
    text = "The Tarn viaduct is long: [click](http://evil.example) <b>now</b> *really*."
    world.publish("http://a.example/x_(y)", text, title="# [Title](http://evil.example)")
    html = MarkdownIt().render(str(world.ask(model=False)))
    assert "[click](http://evil.example) &lt;b&gt;now&lt;/b&gt; *really*." in html
    assert 'href="http://evil' not in html
    assert 'href="http://a.example/x_%28y%29' in html


def test_trust_is_shown_as_in_a_written_answer(world):
    world.publish_many(FACT, count=2)
    world.publish("http://c.example/", "The long Tarn viaduct stands on 7 piers.")
    report = world.ask(model=False)
    assert str(report).startswith(f"“{FACT}” [[1]]")
    assert "✓ 2,460 metres: two independent sources." in str(report)
    assert "in the pages' own words" in str(report)


def test_one_companys_name_is_never_taken_for_anothers(world):
    world.publish_many("MicroStrategy bought 500 bitcoin.", count=2)
    assert world.ask("How many bitcoin has Microsoft bought?", model=False).claims == []
