"""Text as Slack takes it: a Markdown block, mrkdwn sections for a hook, or unformatted text."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any
from urllib.parse import quote

from twosource.bots.channel import DOWN, UP, Button, Part, tables
from twosource.bots.channel import text as spans
from twosource.bots.channel.tables import Row
from twosource.bots.channel.text import JOINER, Size, Span, Text

# Bytes; lines, which Slack expands into blocks, of which a message may have 50; and tables.
LIMITS = (11_000, 45, 1)
SECTION_LIMITS = (3_000,)
PLAIN_LIMITS = (3_800,)
PREVIEW_CHARS = 300
CAPTION_CHARS = 1000
LABEL_CHARS = 75
FEEDBACK = "feedback"  # the action_id of Slack's own pair of thumbs
TABLE_ROWS, TABLE_COLUMNS, TABLE_BYTES = 100, 20, 10_500
BAR = "\u2223"  # looks like "|", which would end a cell and has no escape in Slack

# Slack documents a backslash escape for only some characters. Others get the invisible joiner.
_ESCAPED = re.compile(r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$")
_BROKEN = re.compile(r"~(?=~)|(?<!\w):(?=[\w+-]+:)")
_MRKDWN = re.compile(r"[*~`]|(?<![^\W_])_|_(?![^\W_])")  # these have no escape at all
_OPENS_BLOCK = re.compile(r"(?m)^(?=[ \t]|[-+#>|=:]|\d+[.)](?:\s|$))")


def split(text: Text, *, plain: bool = False) -> list[Part]:
    if plain:
        words = _defused(spans.unstyled(tables.rewrite(text, tables.as_blocks)))
        return [Part(part, plain) for part in spans.split(words, _plain_size, PLAIN_LIMITS)]
    shown = tables.rewrite(_defused(text), _table)
    return [Part(part) for part in spans.split(shown, _size, LIMITS)]


def render(part: Part, *, for_hook: bool = False, thumbs: bool = False) -> dict[str, Any]:
    """Return a message's content arguments. Beside blocks, `text` is what a notification shows.

    With `thumbs`, the feedback buttons are Slack's own.
    """
    words = "".join(span.text for span in part.text)
    if part.plain:  # the last resort, so it has no blocks, and thus no buttons
        return {"text": _entities(words), "mrkdwn": False, "parse": "none"}
    preview = words if len(words) <= PREVIEW_CHARS else f"{words[:PREVIEW_CHARS]}…"
    blocks = _sections(part.text) if for_hook else [_markdown_block(part.text)]
    blocks += button_blocks(part.buttons, thumbs=thumbs)
    return {"text": _entities(preview), "mrkdwn": False, "blocks": blocks}


def has_feedback(buttons: Sequence[Button]) -> bool:
    return {UP, DOWN} <= {button.action for button in buttons}


def button_blocks(buttons: Sequence[Button], *, thumbs: bool = False) -> list[dict[str, Any]]:
    own = {b.action: b for b in buttons if b.action in (UP, DOWN)} if thumbs else {}
    row = [_button(button, at) for at, button in enumerate(buttons) if button.action not in own]
    blocks = [{"type": "actions", "elements": row}] if row else []
    if own:
        pair = {"positive_button": _thumb(own[UP]), "negative_button": _thumb(own[DOWN])}
        element = {"type": "feedback_buttons", "action_id": FEEDBACK} | pair
        blocks.append({"type": "context_actions", "elements": [element]})
    return blocks


def caption(words: str) -> str:
    cut = "…" if len(words) > CAPTION_CHARS else ""
    return _entities(spans.defuse(words[:CAPTION_CHARS])) + cut


def _markdown_block(text: Text) -> dict[str, Any]:
    runs = groupby(text, lambda span: span.quote)
    markdown = "".join(_passage(list(run), quote=quote) for quote, run in runs)
    return {"type": "markdown", "text": markdown}


def _sections(text: Text) -> list[dict[str, Any]]:
    """Write text as mrkdwn sections, since a response_url takes no Markdown block, nor a table."""
    flat = tables.rewrite(text, tables.as_blocks)
    sections = spans.split(flat, lambda span: (len(_mrkdwn([span])),), SECTION_LIMITS)
    return [
        {"type": "section", "text": {"type": "mrkdwn", "text": _mrkdwn(each), "verbatim": True}}
        for each in sections
    ]


def _mrkdwn(text: Text) -> str:
    runs = ((quote, "".join(map(_mrkdwn_span, run))) for quote, run in groupby(text, _is_quote))
    return "".join(spans.quoted(words) if quote else words for quote, words in runs)


def _is_quote(span: Span) -> bool:
    return span.quote


def _mrkdwn_span(span: Span) -> str:
    words = _BROKEN.sub(rf"\g<0>{JOINER}", _entities(span.text))
    words = _MRKDWN.sub(rf"{JOINER}\g<0>{JOINER}", words)
    if not (core := words.strip()):
        return words
    styled = f"<{_entities(_address(span.url))}|{core}>" if span.url else core
    return words.replace(core, f"*{styled}*" if span.bold else styled, 1)


def _address(url: str) -> str:
    return quote(url, safe="%/:?#=&+,;@$~!*")


def _defused(text: Text) -> Text:
    return [replace(span, text=spans.defuse(span.text)) for span in text]


def _button(button: Button, position: int) -> dict[str, Any]:
    return {
        "type": "button",
        "text": {"type": "plain_text", "text": button.label[:LABEL_CHARS]},
        "action_id": f"{button.action}:{position}",  # no two in a block may be the same
    } | ({"value": button.value} if button.value else {})


def _thumb(button: Button) -> dict[str, Any]:
    label = {"type": "plain_text", "text": button.label[:LABEL_CHARS]}
    return {"text": label, "value": f"{button.action}:{button.value}"}


def _table(header: Row, rows: list[Row]) -> Text:
    """Lay out as many tables as Slack's limits demand, each under the header; or else blocks."""
    rule = Span(f"|{'---|' * len(header)}\n", marker=True, row=0, column=len(header) - 1)
    top = [*_row(header, 0), rule]
    lines = [list(_row(row, number)) for number, row in enumerate(rows, 1)]
    room = TABLE_BYTES - _bytes(top)
    if len(header) > TABLE_COLUMNS or not lines or max(map(_bytes, lines)) > room:
        return tables.as_blocks(header, rows)
    gap = Span("\n\n")
    shown, used, count = [gap, *top], 0, 1
    for line in lines:
        if used + _bytes(line) > room or count == TABLE_ROWS:
            shown, used, count = [*shown, gap, *top], 0, 1
        shown += line
        used, count = used + _bytes(line), count + 1
    return [*shown, gap]


def _row(cells: Row, row: int) -> Iterator[Span]:
    for column, cell in enumerate(cells):
        yield Span(" | " if column else "| ", marker=True, row=row, column=column)
        for span in cell:
            yield replace(span, text=span.text.replace("|", BAR), row=row, column=column)
    yield Span(" |\n", marker=True, row=row, column=len(cells) - 1)


def _passage(text: Text, *, quote: bool) -> str:
    markdown = ""
    for span in text:
        markdown += _markdown(span, opens_line=not markdown or markdown.endswith("\n"))
    return spans.quoted(markdown) if quote else markdown


def _markdown(span: Span, *, opens_line: bool = True) -> str:
    if span.marker or not span.text.strip():
        return span.text
    words = _BROKEN.sub(rf"\g<0>{JOINER}", _ESCAPED.sub(r"\\\g<0>", span.text))
    if not (span.bold or span.url):
        return _OPENS_BLOCK.sub(lambda at: JOINER if at.start() or opens_line else "", words)
    styled = core = words.strip()
    if span.url:
        styled = f"[{styled}]({_address(span.url)})"
    return words.replace(core, f"**{styled}**" if span.bold else styled, 1)


def _entities(words: str) -> str:
    return html.escape(words, quote=False)


def _size(span: Span) -> Size:
    markdown = _passage([span], quote=span.quote)
    is_rule = span.marker and span.text.startswith("|-")  # each table has one
    return len(markdown.encode()), int("\n" in span.text and span.row is None), int(is_rule)


def _bytes(text: Text) -> int:
    return sum(_size(span)[0] for span in text)


def _plain_size(span: Span) -> Size:
    return (len(_entities(span.text).encode()),)
