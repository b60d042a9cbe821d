"""Routing: one cheap call says what a message asks for, and code checks that it may."""

import re
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from twosource.agent.conversation.actions import (
    CHANGES,
    LEAD_SEARCHES,
    METHODS,
    Action,
    Kind,
    Spoken,
)
from twosource.agent.conversation.situation import Message, State
from twosource.agent.evidence import checks
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.spec import Understanding
from twosource.agent.text import addresses, figures, languages, names, words

CONTEXT_CHARS = 3000
BY_A_NOD: tuple[Kind, ...] = ("accept", "start_plan")  # the changes that an emoji can ask for
NEED_WORDS = (
    "change_plan", "change_audience", "save_audience", "offer_audience", "add_column",
)  # fmt: skip


class Routing(BaseModel, frozen=True):
    action: Spoken
    language: str = ""
    text: str = ""
    numbers: list[int] = []
    follows_up: bool = False
    uses_material: bool = True
    scope: Literal["fact", "broad", "report", "dig"] = "fact"
    queries: list[str] = []


ROUTER = Role("router", "fast", Routing, max_output_tokens=350)


def route(run: Run, message: Message, state: State) -> Action:
    """Return the action for a message. Raises ServiceError if the model fails, or BudgetSpent."""
    context = message.context
    if len(context) > CONTEXT_CHARS:  # a thread's subject is at its start, and its news at its end
        context = f"{context[: CONTEXT_CHARS // 3]}\n[…]\n{context[-CONTEXT_CHARS * 2 // 3 :]}"
    said = ROUTER.ask(run, message=message, state=state, context=context)
    if said.action in CHANGES:
        said = _from_own_words(run, said, message, state)
    return _checked(said, message, state)


def _from_own_words(run: Run, said: Routing, message: Message, state: State) -> Routing:
    """Return what the asker's words ask for alone, with no quoted text or file's name in view."""
    if not message.text:
        return said.model_copy(update={"action": "check" if message.context else "unclear"})
    if message.context or message.file_names:
        alone = message.model_copy(update={"file_names": ("a file",) * len(message.file_names)})
        said = ROUTER.ask(run, message=alone, state=state, context="")
    needs_words = said.action in CHANGES and said.action not in BY_A_NOD
    if needs_words and not any(map(str.isalnum, message.text)):
        return said.model_copy(update={"action": "unclear"})
    return said


def _checked(said: Routing, message: Message, state: State) -> Action:
    kind = _possible(said, message, state)
    language = languages.named(languages.of_text(message.text, said.language)) or languages.ENGLISH
    action = Action(kind=kind, language=language)
    if kind in METHODS and kind not in LEAD_SEARCHES:
        follows = said.action == "rework" or (said.follows_up and kind in ("research", "deep"))
        return action.model_copy(
            update={
                "run_id": message.running_id or message.follows
                if follows or kind in ("rework", "recheck")
                else None,
                "understanding": _understanding(kind, said, message, state, language),
                "deserves_report": said.scope == "report" and kind == "research",
                "uses_material": said.uses_material or kind in ("check", "summarise"),
            }
        )
    if kind == "accept":
        return action.model_copy(update={"numbers": (state.offer_id,)})
    if kind == "ask_what_is_wrong":
        return action.model_copy(update={"run_id": message.follows})
    if kind == "recall":
        return action.model_copy(update={"run_id": state.turns[said.numbers[0] - 1].run_id})
    text = _own_words(said.text, message.text)
    if kind == "export":
        text = "".join(filter(str.isalpha, said.text.lower()))[:10]
    elif kind == "remember":
        text = text or _note(said, message)
    elif kind in ("lead_feedback", "write_email"):
        text = message.text
    elif kind == "customers":
        text = ""
    elif kind in NEED_WORDS:
        text = text or message.text
    is_counted = kind not in ("update_leads", "judge_list", "add_column")
    numbers = _numbers(kind, said, message, state) if is_counted else ()
    return action.model_copy(update={"text": text, "numbers": numbers})


def _possible(said: Routing, message: Message, state: State) -> Kind:
    """Return the model's action, or the nearest one where the conversation does not allow it."""
    kind: Kind = said.action
    has_text = message.context or message.file_names or addresses.urls(message.text)
    lacks: dict[Kind, object] = {
        "steer": not message.running,
        "rework": not (state.has_facts or message.running),
        "recheck": not state.last_question,
        "summarise": not has_text,
        "lead_feedback": not state.leads,
        "recall": not (said.numbers and 1 <= said.numbers[0] <= len(state.turns)),
    }
    if kind == "summarise" and lacks[kind] and state.has_facts:
        return "rework"
    if lacks.get(kind):
        kind = "research"
    if kind == "status" and not message.running:
        return "greeting"
    if kind == "accept" and not (state.offer and state.offer.action):
        kind = "start_plan" if message.has_plan else "unclear"
    if kind in METHODS and not (
        any(map(str.isalnum, message.text)) or has_text or kind == "recheck"
    ):
        return "unclear"
    if kind in ("start_plan", "change_plan", "cancel_plan") and not message.has_plan:
        return "stop" if kind == "cancel_plan" else "unclear"
    if kind == "forget" and not _numbers(kind, said, message, state):
        return "unclear"
    return kind


def _numbers(kind: Kind, said: Routing, message: Message, state: State) -> tuple[int, ...]:
    """Return the numbers that the asker wrote. "Forget that" may also mean a recent note."""
    found = figures.find(message.text)
    written = {int(value) for figure in found for value in figure.values if value == int(value)}
    for low, high in pairwise(found):
        if low.opens_range and low.values and high.values and high.values[0] - low.values[0] < 1000:
            written.update(range(int(low.values[0]), int(high.values[0])))
    if kind == "forget":
        written.update(note.number for note in state.notes)
    return tuple(number for number in dict.fromkeys(said.numbers) if number in written)


def _own_words(cut: str, text: str) -> str:
    """Return the stretch of the asker's text that the model cut out, or nothing."""
    found = re.search(re.escape(cut.strip()), text, re.IGNORECASE)
    return found[0] if found else ""


def _note(said: Routing, message: Message) -> str:
    """Return the quoted text if the asker only points at it, or their message if reworded."""
    if not said.text.strip():
        return message.context
    return message.text if set(words.terms(said.text)) & set(words.terms(message.text)) else ""


def _understanding(
    kind: Kind, said: Routing, message: Message, state: State, language: str
) -> Understanding:
    before = {"steer": message.running, "recheck": state.last_question}.get(kind, "")
    if said.follows_up or said.action == "rework":
        before = before or message.running or state.last_question
    if state.offer and not state.offer.action:
        before = f"{state.offer.said} {before}".strip()
    question = checks.tidy(said.text)
    # The question is searched and its links are read, so it may hold nothing that nobody has said.
    known = "\n".join([message.text, before, state.answer, message.context])
    is_invented = names.stranger(question, known) or checks.veto(question[:700], (), known)
    loses_link = set(addresses.urls(message.text)) - set(addresses.urls(question))
    if kind in ("check", "summarise", "rework") or not (before or message.context):
        question = message.text
    elif is_invented or loses_link or not words.terms(question):
        question = f"{message.text} ({words.keywords(before or message.context)[:300]})".strip()
    return Understanding(
        question=question,
        language=language,
        scope="summary"
        if kind == "summarise"
        else "broad"
        if said.scope == "report"
        else said.scope,
        queries=tuple(said.queries),
    )
