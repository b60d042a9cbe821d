"""Which Slack events are meant for the bot, and what they say."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from twosource.bots.channel import DOWN, UP, Incoming, Place, Press
from twosource.bots.slack import content
from twosource.bots.slack.formatting import FEEDBACK

SHORTCUT = "fact_check"  # its callback_id in the manifest
_FROM_PEOPLE = (None, "file_share", "thread_broadcast")
_MENTION = re.compile(r"<(?:@|!(?:here|channel|everyone|subteam))")
_VERDICTS = {"+1": UP, "thumbsup": UP, "-1": DOWN, "thumbsdown": DOWN}
_THUMBS = {UP: "👍", DOWN: "👎"}


def read(body: Mapping[str, Any], me: str) -> Incoming | None:
    """Read any payload of Socket Mode. None if it is not for the bot."""
    if "event" in body:
        return read_event(body, me)
    if "command" in body:
        return read_command(body)
    if body.get("type") == "block_actions" and "response_url" in body:
        return read_press(body)
    if body.get("type") == "message_action" and body.get("callback_id") == SHORTCUT:
        return read_shortcut(body)
    return None


def read_event(body: Mapping[str, Any], me: str) -> Incoming | None:
    event = body["event"]
    match event.get("type"):
        case "message" if event.get("subtype") == "message_changed":
            return _read_change(body, me)
        case "message" | "app_mention":
            return _read_message(body, event, me)
        case "reaction_added" if event.get("item_user") == me != event["user"]:
            return _read_reaction(body)
        case "app_home_opened" if event.get("tab") == "messages":
            key = f"slack:welcome:{event['user']}"
            return replace(_notice(body, event["channel"], "welcome"), key=key)
        case "member_joined_channel" if event["user"] == me:
            joined = _notice(body, event["channel"], "joined")
            return replace(joined, sender=event.get("inviter") or me, workspace=body.get("team_id"))
        case "agent_session_stopped":
            return _notice(body, event["channel"], "stop", event.get("thread_ts"))
    return None


def _notice(
    body: Mapping[str, Any], chat: str, command: str | None, thread: str | None = None
) -> Incoming:
    """Read an event that is no message."""
    event = body["event"]
    return Incoming(
        key=f"slack:{chat}:{event['type']}:{event.get('event_ts') or body['event_id']}",
        conversation=f"slack:{chat}",
        place=Place(chat, thread),
        sender=event["user"],
        text="",
        private=chat.startswith("D"),
        command=command,
        first_word_commands=True,
        workspace=_home(body),
    )


def _home(body: Mapping[str, Any]) -> str | None:
    """Return the envelope's workspace, unless the channel is shared: then it is always ours."""
    return None if body.get("is_ext_shared_channel") else body.get("team_id")


def _read_reaction(body: Mapping[str, Any]) -> Incoming | None:
    item, name = body["event"]["item"], body["event"]["reaction"].partition("::")[0]  # no skin tone
    if item.get("type") != "message" or name not in _VERDICTS:
        return None
    notice = _notice(body, item["channel"], None, item["ts"])
    press = Press(_VERDICTS[name], message_id=item["ts"])
    return replace(notice, press=press, replies_to=item["ts"], addressed=False)


def _read_change(body: Mapping[str, Any], me: str) -> Incoming | None:
    """Read an edit. A link's preview or a new reply changes a message too, but not its words."""
    event = body["event"]
    new, old = event.get("message") or {}, event.get("previous_message") or {}
    if not new.get("edited") or new.get("text") == old.get("text"):
        return None
    where = {name: event.get(name) for name in ("type", "channel", "channel_type")}
    return _read_message(body, new | where, me)


def _read_message(body: Mapping[str, Any], event: Mapping[str, Any], me: str) -> Incoming | None:
    if "user" not in event or event.get("subtype") not in _FROM_PEOPLE or event.get("bot_id"):
        return None
    words, mentions = re.subn(rf"<@{me}(?:\|[^>]*)?>[,:]? ?", "", event.get("text") or "")
    if thumb := re.fullmatch(r"\s*:([^:]+):(?::skin-tone-\d:)?\s*", words):
        words = _THUMBS.get(_VERDICTS.get(thumb[1], ""), words)
    private = event.get("channel_type") == "im"
    addressed = bool(private or mentions or event["type"] == "app_mention")
    if not (addressed or event.get("thread_ts", event["ts"]) != event["ts"]):
        return None
    files = event.get("files") or []
    uploader = (
        files[0].get("user_team") if files and files[0].get("user") == event["user"] else None
    )
    chat, edit = event["channel"], event.get("edited")
    version = f"edit:{edit['ts']}:" if edit else ""
    tables, table_files = content.pasted(event)
    quoted, quoted_files = content.forwarded(event)
    return Incoming(
        key=f"slack:{chat}:{version}{event['ts']}",
        conversation=f"slack:{chat}",
        place=Place(chat, thread=event.get("thread_ts") or event["ts"]),
        sender=event["user"],
        text=f"{content.as_typed(words)}\n{tables}".strip(),
        private=private,
        first_word_commands=True,
        workspace=event.get("user_team") or event.get("team") or uploader or _home(body),
        addressed=addressed,
        mentions_others=bool(_MENTION.search(words)),
        message_id=event["ts"],
        attachments=(*content.files(event), *table_files, *quoted_files),
        quoted=quoted,
        edited=bool(edit),
    )


def read_command(body: Mapping[str, Any]) -> Incoming:
    chat = body["channel_id"]
    return Incoming(
        key=f"slack:{chat}:{body.get('trigger_id') or body['response_url']}",
        conversation=f"slack:{chat}",
        place=Place(chat),
        sender=body["user_id"],
        text=content.as_typed(body.get("text") or ""),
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
    name, value = action["action_id"].partition(":")[0], action.get("value", "")
    if name == FEEDBACK:
        name, _, value = value.partition(":")
    return Incoming(
        key=f"slack:{chat}:press:{action['action_ts']}",
        conversation=f"slack:{chat}",
        place=Place(chat, thread=inside or (container["message_ts"] if lasting else None)),
        sender=body["user"]["id"],
        text="",
        private=lasting and chat.startswith("D"),
        workspace=body["user"].get("team_id"),
        aside=Place(chat, thread=inside, hook=body["response_url"]),
        press=Press(name, value, container["message_ts"] if lasting else None),
    )


def read_shortcut(body: Mapping[str, Any]) -> Incoming:
    """Read "Fact-check" from a message's menu. The answer goes to that message's thread."""
    chat, message = body["channel"]["id"], body["message"]
    quoted, files = content.quote(message)
    return Incoming(
        key=f"slack:{chat}:{body['trigger_id']}",
        conversation=f"slack:{chat}",
        place=Place(chat, thread=message.get("thread_ts") or message["ts"]),
        sender=body["user"]["id"],
        text="",
        private=False,
        command="check",
        first_word_commands=True,
        workspace=body["user"].get("team_id"),
        aside=Place(chat, thread=message.get("thread_ts"), hook=body["response_url"]),
        attachments=tuple(files),
        quoted=quoted,
    )
