"""Carries out what a model has understood, through the same handlers as the commands."""

import asyncio
from collections.abc import Awaitable, Callable

from twosource.agent import assistant, validate_question
from twosource.agent.conversation.actions import (
    LEAD_METHODS,
    LEAD_SEARCHES,
    METHODS,
    SMALL_TALK,
    Action,
)
from twosource.agent.conversation.situation import Message
from twosource.bots.commands import leads, manual, memory, plans, reports, research, watches
from twosource.bots.commands.request import Request
from twosource.bots.commands.situation import Situation
from twosource.bots.jobs import answers
from twosource.bots.jobs.job import Job
from twosource.bots.jobs.status import Status
from twosource.storage import ratings

NOTHING = Situation(None, None, None)
COMMANDS: dict[str, Callable[[Request], Awaitable[None]]] = {
    "stop": research.stop,
    "proof": reports.proof,
    "export": reports.export_file,
    "usage": research.usage,
    "help": manual.show_help,
    "customers": leads.exclude_files,
}


async def carry_out(request: Request, action: Action, said: Message, situation: Situation) -> None:
    """Do what an action says. Raises UsageError."""
    kind, plan = action.kind, situation.waiting
    request = request.in_language(action.language)
    await _count_thumb(request, situation)
    if kind == "accept":
        await _take_up(request, action.numbers[0])
    elif kind == "steer" and situation.running:
        await _steer(request, action, said, situation.running)
    elif kind == "status" and situation.running:
        await request.reply(Status("starting").title(action.language))
    elif kind == "forget_all":  # which only asks: its button deletes
        await memory.forget(request.as_command("forget", "all"))
    elif kind == "watch":
        await watches.watch(request.as_command(kind, said.text))
    elif kind in METHODS:
        await _research(request, action, said)
    elif kind in COMMANDS:
        words = "".join(map(str, action.numbers[:1])) if kind == "proof" else action.text
        await COMMANDS[kind](request.as_command(kind, words))
    elif kind == "new":
        await research.set_aside(request)
        await request.reply(request.phrase("afresh"))
    elif plan and kind == "change_plan":
        await plans.change(request, plan, action.text)
    elif plan and kind in ("start_plan", "cancel_plan"):
        await (plans.start if kind == "start_plan" else plans.cancel)(request, plan)
    elif kind in SMALL_TALK:
        await _small_talk(request, action)
    else:
        await request.act(action)


async def accept(request: Request) -> None:
    """Take up the offer whose button was pressed."""
    pressed = request.intent.text[:18]
    await _take_up(request, int(pressed) if pressed.isdecimal() else 0)
    await request.remove_buttons()


async def _take_up(request: Request, offer_id: int) -> None:
    action, said = await assistant.accepted(request.db, request.words, offer_id)
    await carry_out(request, action, said, NOTHING)


async def _research(request: Request, action: Action, said: Message) -> None:
    if action.kind not in LEAD_SEARCHES:
        spec = await assistant.spec_for(request.db, action, said)
        await research.enqueue(request, spec, action.deserves_report)
        return
    if saving := await asyncio.to_thread(assistant.new_audience, request.config, action, said):
        await request.act(saving)
        action = action.model_copy(update={"text": ""})
    await leads.search(request, (await assistant.spec_for(request.db, action, said)).question)


async def _steer(request: Request, action: Action, said: Message, running: Job) -> None:
    """Correct a job in place, so that it keeps its pages. If that cannot be, start another."""
    method, message = running.spec.method, request.message
    words = validate_question(
        said.text if message.edited else f"{running.spec.question}\n{said.text}"
    )

    def change(job: Job) -> None:
        edits = (*job.spec.edits, said.text) if method == "deep" else ()
        context = "\n".join(filter(None, (job.spec.context, said.context * action.uses_material)))
        job.amend(question=words, understanding=action.understanding, edits=edits, context=context)
        job.details.attachments += (each for each in message.attachments if not each.is_quoted)

    if method in (None, "deep") and await request.runner.steer(running.id, change, request.handled):
        await request.outbox.react(message, answers.THUMBS["up"])
        return
    await request.runner.stop([running.id])
    if method in LEAD_METHODS:
        await leads.search(request, words)
    else:
        spec = await assistant.spec_for(request.db, action, said.model_copy(update={"text": words}))
        follows = running.spec.follows if method == "rework" else None
        await research.enqueue(request, spec.replace(method=method, follows=follows))


async def _small_talk(request: Request, action: Action) -> None:
    message = request.message
    if any(not each.is_quoted for each in message.attachments):
        await research.keep_files(request)
    elif action.kind != "thanks":
        await request.act(action)
    elif not await request.outbox.react(message, answers.THUMBS["up"]) and message.private:
        await request.act(action)  # in a group, an answer to "thanks" is noise


async def _count_thumb(request: Request, situation: Situation) -> None:
    """Store a thumb that was sent as a message, whatever its skin tone."""
    text, thumbs = request.message.text.strip(), answers.THUMBS
    if situation.answered and len(text) <= 2 and text[:1] in thumbs.values():
        is_good = text[0] == thumbs["up"]
        await ratings.rate(request.db, situation.answered.id, request.message.sender, is_good)
