import pytest
from markdown_it import MarkdownIt

from tests.world import FACT
from twosource.agent.report.markup import escape, link


def test_needs_no_model(world):
    world.publish_many(FACT, "Visitors park beside the old mill.")
    report = world.ask(model=False)
    assert (report.status, report.method) == ("complete", "quotes")
    assert [(claim.text, claim.label) for claim in report.claims] == [(FACT, "confirmed")]
    assert (report.usage.model_calls, report.usage.cost_usd) == (0, 0)


def test_a_pages_markup_stays_text(world):
    text = "The Tarn viaduct is long: [click](http://evil.example) <b>now</b> *really*."
    world.publish("http://a.example/x_(y)", text, title="# [Title](http://evil.example)")
    html = MarkdownIt().render(str(world.ask(model=False)))
    assert "[click](http://evil.example) &lt;b&gt;now&lt;/b&gt; *really*." in html
    assert 'href="http://evil' not in html
    assert 'href="http://a.example/x_%28y%29' in html


@pytest.mark.parametrize(
    "text",
    [
        "# a",
        "1. a",
        "2) a",
        "- a",
        "+ a",
        "> a",
        "=",
        "_a_ b_c",
        "`a` ~~b~~ a|b",
        "&lt; \\*",
        "Hi!",
    ],
)
def test_escaped_text_renders_as_itself(text):
    markdown = escape(text) + link("x", "http://a.example/")
    opening, inline, _ = MarkdownIt().enable(["strikethrough", "table"]).parse(markdown)
    assert opening.type == "paragraph_open"
    assert [child.content for child in inline.children[:2]] == [text, ""]
