import pytest
from markdown_it import MarkdownIt

from twosource.agent.report.document import Document, link, paragraph
from twosource.agent.report.markdown import render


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
    markdown = render(Document.of(paragraph(text, link("x", "http://a.example/"))))
    opening, inline, _ = MarkdownIt().enable(["strikethrough", "table"]).parse(markdown)
    assert opening.type == "paragraph_open"
    assert [child.content for child in inline.children[:2]] == [text, ""]
