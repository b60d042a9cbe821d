"""What a Slack message holds: its words, pasted tables, files and forwarded messages."""

import csv
import hashlib
import io
import mimetypes
import re
from collections.abc import Iterator, Mapping
from typing import Any

from twosource.bots.channel import Attachment

Post = Mapping[str, Any]  # a message, or one of its attachments
Table = list[list[str]]

TABLE_CHARS = 4000  # longer tables become files, since a question has a limit

_LINES = ("rich_text", "rich_text_list")  # the nodes whose elements each take a line


def as_typed(words: str) -> str:
    """Turn Slack's markup for links, mentions and entities back into what was typed."""
    words = re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", _reference, words)
    return words.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def pasted(message: Post) -> tuple[str, list[Attachment]]:
    """Return the tables that were pasted into a message: as text, or as CSV files if long."""
    tables = list(_tables(message))
    words = "\n\n".join(map(_table_text, tables))
    return (words, []) if len(words) <= TABLE_CHARS else ("", list(map(_table_file, tables)))


def files(post: Post, *, quoted: bool = False) -> list[Attachment]:
    """Return a post's files, less those that were deleted or that the plan hides."""
    found = post.get("files") or []
    gone = ("tombstone", "hidden_by_limit")
    return [_attachment(file, quoted) for file in found if file.get("mode") not in gone]


def forwarded(message: Post) -> tuple[str, list[Attachment]]:
    """Return the words and files of the messages that this one forwards or links to."""
    shares = [quote(post) for post in message.get("attachments") or [] if _is_share(post)]
    words = "\n\n".join(words for words, _ in shares if words)
    return words, [file for _, found in shares for file in found]


def quote(post: Post) -> tuple[str, list[Attachment]]:
    """Return all the words and files of someone else's message."""
    originals = [each.get("message") or {} for each in post.get("message_blocks") or []]
    blocks = [block for each in (post, *originals) for block in each.get("blocks") or []]
    prose = "\n".join(_words(block) for block in blocks if block.get("type") != "table").strip()
    typed = as_typed(post.get("text") or "")
    is_summary = bool(prose) and any(b.get("type") not in ("rich_text", "table") for b in blocks)
    tables = [_table_text(table) for each in (post, *originals) for table in _tables(each)]
    inner_words, inner_files = forwarded(post)
    lines = (prose if is_summary else typed or prose, *tables, inner_words)
    return "\n".join(filter(None, lines)), files(post, quoted=True) + inner_files


def _is_share(post: Post) -> bool:
    """Tell a Slack message from the preview of a web page, which comes in the same list."""
    return bool(post.get("is_share") or post.get("is_msg_unfurl"))


def _tables(message: Post) -> Iterator[Table]:
    holders = (message, *(each for each in message.get("attachments") or [] if not _is_share(each)))
    for block in (block for holder in holders for block in holder.get("blocks") or []):
        if block.get("type") == "table":
            yield [[_words(cell).strip() for cell in row] for row in block.get("rows") or []]


def _table_text(table: Table) -> str:
    return "\n".join(" | ".join(" ".join(cell.split()) for cell in row) for row in table)


def _table_file(table: Table) -> Attachment:
    csv.writer(text := io.StringIO()).writerows(table)
    data = text.getvalue().encode(errors="replace")
    name = hashlib.sha256(data).hexdigest()
    return Attachment(name, "pasted-table.csv", len(data), content=data.decode())


def _words(node: object) -> str:
    """Flatten a block, a cell or rich text, with links written out."""
    if not isinstance(node, Mapping):
        return ""
    kind, text = node.get("type"), node.get("text")
    match kind:
        case "actions" | "context_actions":
            return ""
        case "mrkdwn":
            return as_typed(text or "")
        case "link":
            return f"{text} ({node['url']})" if text and text != node["url"] else str(node["url"])
        case "user":
            return f"@{node['user_id']}"
        case "channel":
            return f"#{node['channel_id']}"
        case "emoji":
            return f":{node['name']}:"
    if isinstance(text, str):
        return text
    if elements := node.get("elements"):
        return ("\n" if kind in _LINES else " " * (kind == "context")).join(map(_words, elements))
    inner = "\n".join(filter(None, map(_words, (text, *node.get("fields", ())))))
    return inner or str(node.get("value", ""))


def _attachment(file: Post, quoted: bool) -> Attachment:
    kind, name = file.get("mimetype") or "", file.get("name") or "file"
    if kind.startswith("image/") and not mimetypes.guess_type(name)[0]:
        name += mimetypes.guess_extension(kind) or ""
    is_voice = file.get("subtype") == "slack_audio" or kind.startswith("audio/")
    return Attachment(file["id"], name, file.get("size") or 0, is_voice, quoted)


def _reference(match: re.Match[str]) -> str:
    target, label = match[1], match[2]
    if target[0] in "@#!":
        sign = "#" if target[0] == "#" else "@"
        return sign + (label or target[1:]).removeprefix(sign)
    if not label:
        return target
    linked_by_slack = target in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}")
    return label if linked_by_slack else f"{label} ({target})"
