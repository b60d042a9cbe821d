"""Which Slack events are meant for the bot, and what they say."""

import re
from collections.abc import Mapping
from typing import Any

from twosource.bots.channel import Incoming, Place

_FROM_PEOPLE = (None, "file_share", "thread_broadcast")


def read_event(body: Mapping[str, Any], me: str) -> Incoming | None:
    event = body["event"]
    if event.get("type") not in ("message", "app_mention") or "user" not in event:
        return None
    if event.get("subtype") not in _FROM_PEOPLE or event.get("bot_id") or event.get("edited"):
        return None
    words, mentions = re.subn(rf"<@{me}(?:\|[^>]*)?>[,:]? ?", "", event.get("text") or "")
    private = event.get("channel_type") == "im"
    if not (private or mentions or event["type"] == "app_mention"):
        return None
    # In a shared channel the envelope names our workspace, whoever wrote.
    ours = None if body.get("is_ext_shared_channel") else body.get("team_id")
    chat = event["channel"]
    return Incoming(
        key=f"slack:{chat}:{event['ts']}",
        conversation=f"slack:{chat}",
        place=Place(chat, thread=event.get("thread_ts") or event["ts"]),
        sender=event["user"],
        text=_as_typed(words),
        private=private,
        first_word_commands=True,
        workspace=event.get("user_team") or event.get("team") or ours,
    )


def read_command(body: Mapping[str, Any]) -> Incoming:
    chat = body["channel_id"]
    return Incoming(
        key=f"slack:{chat}:{body.get('trigger_id') or body['response_url']}",
        conversation=f"slack:{chat}",
        place=Place(chat),
        sender=body["user_id"],
        text=_as_typed(body.get("text") or ""),
        private=False,
        command="research",
        first_word_commands=True,
        workspace=body.get("team_id"),
        aside=Place(chat, hook=body["response_url"]),
    )


def _as_typed(words: str) -> str:
    words = re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", _reference, words)
    return words.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _reference(match: re.Match[str]) -> str:
    target, label = match[1], match[2]
    if target[0] in "@#!":
        sign = "#" if target[0] == "#" else "@"
        return sign + (label or target[1:]).removeprefix(sign)
    if not label:
        return target
    linked_by_slack = target in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}")
    return label if linked_by_slack else f"{label} ({target})"
