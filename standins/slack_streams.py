"""Slack's streamed messages, with their chunks, limits and errors."""

import time
from dataclasses import dataclass, field

from standins.chat import Message, Refusal
from standins.slack_blocks import buttons_of, find_pings

STREAM_SECONDS = 300
FIELD_CHARS, MOST_BYTES = 256, 11_000
TASK_STATES = ("pending", "in_progress", "complete", "error")


@dataclass
class Stream:
    message: Message
    title: str = ""
    size: int = 0
    closes_at: float = field(default_factory=lambda: time.monotonic() + STREAM_SECONDS)
    ended: str | None = None  # the error that a further call gets

    @property
    def is_open(self):
        return not self.ended and time.monotonic() < self.closes_at

    def check_open(self):
        if not self.is_open:
            raise Refusal(200, self.ended or "message_not_in_streaming_state")

    def stop(self):
        self.check_open()
        self.ended = "message_not_in_streaming_state"

    def append(self, params):
        self.check_open()
        chunks, message = params.get("chunks") or [], self.message
        if not chunks or not all(map(_is_valid, chunks)):
            raise Refusal(200, "invalid_chunks")
        self.size += len(str(chunks).encode())
        if self.size > MOST_BYTES:
            raise Refusal(200, "msg_too_long")
        buttons = dict(message.buttons)
        for chunk in chunks:
            if chunk["type"] == "plan_update":
                self.title = chunk["title"]
            elif chunk["type"] == "task_update":
                message.tasks[chunk["id"]] = chunk
            else:
                buttons |= buttons_of(chunk["blocks"])
        tasks = (f"{task['title']} {task.get('details', '')}" for task in message.tasks.values())
        text = "\n".join([self.title, *map(str.strip, tasks)])
        message.show(params, text, [], [], find_pings(text), buttons=buttons)


def _is_valid(chunk):
    if any(len(value) > FIELD_CHARS for value in chunk.values() if isinstance(value, str)):
        return False
    match chunk["type"]:
        case "plan_update":
            return bool(chunk.get("title"))
        case "task_update":
            return bool(chunk.get("id") and chunk.get("title")) and chunk["status"] in TASK_STATES
    return chunk["type"] == "blocks" and 1 <= len(chunk["blocks"]) <= 50
