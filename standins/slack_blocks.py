"""How Slack checks a message's blocks and shows them."""

import html
import re

from markdown_it import MarkdownIt

from standins.chat import Refusal


def show(message, params):
    """Check a message against the limits, and show it."""
    text, blocks = params.get("text", ""), params.get("blocks")
    if not (text or blocks):
        raise Refusal(200, "no_text")
    if not blocks:
        return message.show(params, html.unescape(text[:40_000]), [], [], find_pings(text))
    kinds = {"markdown": [], "section": [], "actions": [], "context_actions": []}
    for block in blocks:
        _require(block["type"] in kinds and (block.get("text") or block.get("elements")))
        kinds[block["type"]].append(block)
    buttons = buttons_of(kinds["actions"]) | _thumbs(kinds["context_actions"])
    if kinds["section"]:
        _require(len(blocks) <= 50 and not kinds["markdown"])
        return _show_sections(message, params, kinds["section"], buttons)
    markdown = "\n\n".join(block["text"] for block in kinds["markdown"])
    if len(markdown) > 12_000:
        raise Refusal(200, "msg_blocks_too_long")
    # Slack documents escapes for these characters only, so any other backslash stays visible.
    strict = re.sub(
        r"\\(.)", lambda m: m[0] if m[1] in "\\`*_{}[]()#+-.!&" else "\\" + m[0], markdown
    )
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    expanded = sum(token.level == 0 and token.nesting >= 0 for token in parser.parse(strict))
    _require(expanded + len(blocks) - len(kinds["markdown"]) <= 50)
    page = parser.render(strict)
    links = [html.unescape(link) for link in re.findall(r'<a href="([^"]*)"', page)]
    bold = [_words(words) for words in re.findall(r"<strong>(.*?)</strong>", page)]
    quotes = [_words(quote) for quote in _inside("blockquote", page)]
    tables = [
        [[_words(cell) for cell in _inside("t[hd]", row)] for row in _inside("tr", table)]
        for table in _inside("table", page)
    ]
    _require(len(tables) <= 1 and all(len(rows) <= 100 and len(rows[0]) <= 20 for rows in tables))
    pings = find_pings(text) + find_pings(markdown) + find_pings(_words(page))
    extras = {"buttons": buttons, "quotes": quotes, "tables": tables}
    return message.show(params, _words(page), links, bold, pings, **extras)


def _show_sections(message, params, sections, buttons):
    """Show mrkdwn: *bold*, <url|label> and lines that start with ">"."""
    texts = [section["text"] for section in sections]
    _require(all(text["type"] == "mrkdwn" and 1 <= len(text["text"]) <= 3000 for text in texts))
    source = "\n".join(text["text"] for text in texts)
    if len(source) > 13_000:
        raise Refusal(200, "msg_blocks_too_long")
    pings = find_pings(source) + find_pings(params.get("text", ""))
    if not all(text.get("verbatim") for text in texts):
        pings += re.findall(r"@(?:here|channel|everyone)", source)
    link, strong = r"<(https?://[^|>]*)\|([^>]*)>", r"(?<![\w\u2060])\*([^*\n]+)\*(?![\w\u2060])"
    links = [html.unescape(url) for url, _ in re.findall(link, source)]
    source = re.sub(link, r"\2", source)
    bold = [html.unescape(words) for words in re.findall(strong, source)]
    source = re.sub(strong, r"\1", source)
    quoted = re.findall(r"(?m)(?:^> ?.*\n?)+", source)
    quotes = [html.unescape(re.sub(r"(?m)^> ?", "", quote)).strip() for quote in quoted]
    words = html.unescape(re.sub(r"(?m)^> ?", "", source))
    return message.show(params, words, links, bold, pings, buttons=buttons, quotes=quotes)


def buttons_of(blocks):
    for block in blocks:
        ids = [button["action_id"] for button in block["elements"]]
        _require(len(set(ids)) == len(ids) <= 25)
        for button in block["elements"]:
            _require(1 <= len(button["text"]["text"]) <= 75)
            _require(1 <= len(button.get("value", "unset")) <= 2000)
    return {button["text"]["text"]: button for block in blocks for button in block["elements"]}


def _thumbs(blocks):
    thumbs = {}
    for block in blocks:
        _require(len(block["elements"]) <= 5)
        for element in block["elements"]:
            _require(element["type"] == "feedback_buttons")
            for button in (element["positive_button"], element["negative_button"]):
                _require(1 <= len(button["text"]["text"]) <= 75 and len(button["value"]) <= 2000)
                thumbs[button["text"]["text"]] = button | {
                    name: element[name] for name in ("type", "action_id")
                }
    return thumbs


def _require(condition):
    if not condition:
        raise Refusal(200, "invalid_blocks")


def _inside(tag, page):
    return re.findall(rf"(?s)<{tag}>(.*?)</{tag}>", page)


def _words(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page)).strip()


def find_pings(text):
    return re.findall(r"<\\?[!@][^>]*>", text)
