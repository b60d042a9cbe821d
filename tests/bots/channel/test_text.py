from tests.bots.harness import parse
from twosource.bots.channel import tables
from twosource.bots.channel.text import LONGEST_LINK, Span, unstyled


def words(text):
    return "".join(span.text for span in text)


def test_a_table_becomes_a_labelled_block_for_each_row():
    table = "| Plan | Price | |\n|-|-|-|\n| Pro | $9 [[1]](https://a.example/) | x |\n| Free | | |"
    shown = tables.rewrite(parse(f"Before\n\n{table}\n\nAfter"), tables.as_blocks)
    assert words(shown) == "Before\n\nPlan: Pro\nPrice: $9 [1]\nx\n\nPlan: Free\n\nAfter"
    assert [span.text for span in shown if span.bold] == ["Pro", "Free"]
    assert Span("[1]", url="https://a.example/") in shown


def test_neighbouring_tables_and_a_lone_header_keep_their_words():
    text = parse("| a | b |\n|-|-|\n\n| c |\n|-|\n| d \\| e |")
    assert words(tables.rewrite(text, tables.as_blocks)) == "a · b\n\nc: d | e"


def test_a_quote_is_still_marked_in_plain_text():
    text = parse("It says:\n\n> one\n> **two**\n\nSo.")
    assert words(span for span in text if span.quote) == "one\ntwo"
    assert words(unstyled(text)) == "It says:\n\n> one\n> two\n\nSo."


def test_a_fragment_too_long_for_any_message_leaves_a_link_to_the_page():
    text = parse(f"[1](https://a.example/p#:~:text={'x' * LONGEST_LINK})")
    assert text == [Span("1", url="https://a.example/p")]
