from tests.bots.harness import bold, mark, table, text_of
from twosource.agent.report.document import Quotation, line, link, paragraph
from twosource.bots.channel import tables
from twosource.bots.channel.text import LONGEST_LINK, Span, unstyled


def words(text):
    return "".join(span.text for span in text)


def test_a_table_becomes_a_labelled_block_for_each_row():
    price = line("$9 ", mark(1, "https://a.example/"))
    plans = table(["Plan", "Price", ""], ["Pro", price, "x"], ["Free", "", ""])
    shown = tables.rewrite(
        text_of(paragraph("Before"), plans, paragraph("After")), tables.as_blocks
    )
    assert words(shown) == "Before\n\nPlan: Pro\nPrice: $9 [1]\nx\n\nPlan: Free\n\nAfter"
    assert [span.text for span in shown if span.bold] == ["Pro", "Free"]
    assert Span("[1]", url="https://a.example/") in shown


def test_neighbouring_tables_and_a_lone_header_keep_their_words():
    text = text_of(table(["a", "b"]), table(["c"], ["d | e"]))
    assert words(tables.rewrite(text, tables.as_blocks)) == "a · b\n\nc: d | e"


def test_a_quote_is_still_marked_in_plain_text():
    said = Quotation(spans=line("one ", bold("two")))
    text = text_of(paragraph("It says:"), said, paragraph("So."))
    assert words(span for span in text if span.quote) == "one two"
    assert words(unstyled(text)) == "It says:\n\n> one two\n\nSo."


def test_a_fragment_too_long_for_any_message_leaves_a_link_to_the_page():
    text = text_of(paragraph(link("1", f"https://a.example/p#:~:text={'x' * LONGEST_LINK}")))
    assert text == [Span("1", url="https://a.example/p")]
