"""What a message can ask for, and an offer to do one of those things."""

from typing import Literal

from pydantic import BaseModel

from twosource.agent.runtime.spec import Understanding
from twosource.agent.text import languages

Spoken = Literal[
    "research", "deep", "check", "summarise", "rework", "recall", "recheck", "steer",
    "stop", "status", "start_plan", "change_plan", "cancel_plan",
    "proof", "export", "usage", "help", "new", "undo", "accept", "watch",
    "remember", "notes", "forget", "forget_all",
    "show_audience", "save_audience", "offer_audience", "change_audience", "clear_audience",
    "leads", "more_leads", "update_leads", "judge_list", "add_column", "write_email",
    "lead_feedback", "customers",
    "greeting", "thanks", "ask_what_is_wrong", "unclear", "silence",
]  # fmt: skip
Kind = Spoken | Literal["reject_leads"]  # which takes a command
METHODS: dict[Kind, str | None] = {
    "research": None, "summarise": None, "recheck": None, "steer": None,
    "deep": "deep", "check": "check", "rework": "rework", "leads": "leads", "more_leads": "more",
    "update_leads": "update", "judge_list": "qualify", "add_column": "column",
    "write_email": "outreach",
}  # fmt: skip
LEAD_SEARCHES: tuple[Kind, ...] = (
    "leads", "more_leads", "update_leads", "judge_list", "add_column", "write_email",
)  # fmt: skip
LEAD_METHODS = tuple(str(METHODS[kind]) for kind in LEAD_SEARCHES)
READ_BY_MODEL: tuple[Kind, ...] = (
    "show_audience", "save_audience", "change_audience", "lead_feedback", "reject_leads",
)  # fmt: skip
SMALL_TALK: tuple[Kind, ...] = ("greeting", "thanks", "unclear", "silence")
# These change what is stored or what is running, so only the asker's own words may cause them.
CHANGES: tuple[Kind, ...] = (
    "remember", "forget", "forget_all", "undo", "new", "accept", "watch",
    "save_audience", "offer_audience", "change_audience", "clear_audience",
    *LEAD_SEARCHES, "lead_feedback", "customers",
    "stop", "steer", "start_plan", "change_plan", "cancel_plan",
)  # fmt: skip


class Action(BaseModel, frozen=True):
    """What to do about a message. Code has checked every field."""

    kind: Kind
    language: str = languages.ENGLISH
    text: str = ""  # the asker's own words, or for a note the quoted text that they point at
    numbers: tuple[int, ...] = ()
    run_id: str | None = None  # the run to recall or look at again, or that a new run builds on
    understanding: Understanding | None = None  # for research of any kind
    deserves_report: bool = False  # deep research is worth offering after the answer
    uses_material: bool = True  # it is about the files or the quoted text


class Offer(BaseModel, frozen=True):
    """The bot's last question to someone, which their next words or a button may answer."""

    version: Literal[1] = 1
    said: str  # the words that led to it
    action: Action | None = None  # what a yes does; None if it asked what they meant
