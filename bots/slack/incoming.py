"""Which Slack events are meant for the bot, and what they say."""

import re
from collections.abc import Mapping
from typing import Any

from twosource.bots.channel import Attachment, Incoming, Place, Press

_FROM_PEOPLE = (None, "file_share", "thread_broadcast")
_MENTION = re.compile(r"<(?:@|!(?:here|channel|everyone|subteam))")


def read(body: Mapping[str, Any], me: str) -> Incoming | None:
    """Read any payload of Socket Mode. None if it is not for the bot."""
    if "event" in body:
        return read_event(body, me)
    if "command" in body:
        return read_command(body)
    if body.get("type") == "block_actions" and "response_url" in body:
        return read_press(body)
    return None


def read_event(body: Mapping[str, Any], me: str) -> Incoming | None:
    event = body["event"]
    if event.get("type") not in ("message", "app_mention") or "user" not in event:
        return None
    if event.get("subtype") not in _FROM_PEOPLE or event.get("bot_id") or event.get("edited"):
        return None
    words, mentions = re.subn(rf"<@{me}(?:\|[^>]*)?>[,:]? ?", "", event.get("text") or "")
    private = event.get("channel_type") == "im"
    addressed = bool(private or mentions or event["type"] == "app_mention")
    if not (addressed or event.get("thread_ts")):
        return None
    files = event.get("files") or []
    # In a shared channel the envelope names our workspace, whoever wrote.
    ours = None if body.get("is_ext_shared_channel") else body.get("team_id")
    uploader = (
        files[0].get("user_team") if files and files[0].get("user") == event["user"] else None
    )
    chat = event["channel"]
    return Incoming(
        key=f"slack:{chat}:{event['ts']}",
        conversation=f"slack:{chat}",
        place=Place(chat, thread=event.get("thread_ts") or event["ts"]),
        sender=event["user"],
        text="\n".join([_as_typed(words), *_shared_posts(event)]).strip(),
        private=private,
        first_word_commands=True,
        workspace=event.get("user_team") or event.get("team") or uploader or ours,
        addressed=addressed,
        mentions_others=bool(_MENTION.search(words)),
        attachments=tuple(map(_attachment, files)),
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


def read_press(body: Mapping[str, Any]) -> Incoming:
    chat, action, container = body["channel"]["id"], body["actions"][0], body["container"]
    inside = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
    lasting = not container.get("is_ephemeral")  # only a lasting message can start a thread
    return Incoming(
        key=f"slack:{chat}:press:{action['action_ts']}",
        conversation=f"slack:{chat}",
        place=Place(chat, thread=inside or (container["message_ts"] if lasting else None)),
        sender=body["user"]["id"],
        text="",
        private=lasting and chat.startswith("D"),
        workspace=body["user"].get("team_id"),
        aside=Place(chat, thread=inside, hook=body["response_url"]),
        press=Press(action["action_id"].partition(":")[0], action.get("value", "")),
    )


def _attachment(file: Mapping[str, Any]) -> Attachment:
    is_voice = file.get("subtype") == "slack_audio" or file.get("mimetype", "").startswith("audio/")
    return Attachment(file["id"], file.get("name") or "file", file.get("size") or 0, is_voice)


def _shared_posts(event: Mapping[str, Any]) -> list[str]:
    """Return the words of forwarded messages. Previews of links come in the same list."""
    posts = event.get("attachments") or []
    return [_as_typed(post.get("text") or "") for post in posts if post.get("is_share")]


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
