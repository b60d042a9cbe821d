"""Commands about watches."""

import asyncio
from contextlib import suppress

from twosource.agent import UsageError, assistant
from twosource.agent.watches import managing
from twosource.agent.watches.managing import Asker, Manager
from twosource.agent.watches.schedule import known_zone
from twosource.agent.watches.wishes import Wish
from twosource.bots.channel import ChatError
from twosource.bots.channel.text import of_document
from twosource.bots.commands import research, situation
from twosource.bots.commands.request import Request
from twosource.bots.jobs.answers import Reply
from twosource.bots.jobs.scheduler import Destination, runs_of


async def watch(request: Request) -> None:
    """Do what the words after the command say."""
    answered = (await situation.of(request)).answered
    follows = answered and answered.id
    said = request.words.model_copy(update={"text": request.intent.text, "follows": follows})
    async with request.billed() as (config, bill):
        wish = await asyncio.to_thread(assistant.watch_wish, config, said, bill)
    await _grant(request, wish, follows, said.text)


async def list_watches(request: Request) -> None:
    await _grant(request, Wish(do="list"))


async def watch_answer(request: Request) -> None:
    """Watch the answer whose button was pressed."""
    job = await request.pressed_job()
    await _grant(request, Wish(do="add", of="answer"), job and job.id)


async def _grant(request: Request, wish: Wish, follows: str | None = None, said: str = "") -> None:
    message, channel, zone = request.message, request.outbox.channel, ""
    if wish.do == "add":
        with suppress(ChatError):  # the first run will tell
            if not (message.private or await channel.reaches(message.place, message.sender)):
                raise UsageError(request.phrase("watch_needs_invitation"))
            zone = await channel.time_zone(message.sender)
    to = Destination(private=message.private, workspace=message.workspace)
    asker = Asker(
        conversation=message.conversation,
        language=request.language,
        follows=follows,
        said=said,
        sender=message.sender,
        is_admin=wish.do not in ("add", "list") and await request.is_from_admin(),
        zone=known_zone(zone),
        platform=channel.name,
        destination=to.model_dump_json(),
    )
    manager = Manager(request.config, request.db, asker, request.handled)
    document, to_run, removed = await manager.grant(wish)
    if removed:
        await request.runner.stop([job.id for job in await runs_of(request.db, removed)])
    if document:
        await request.answer(Reply(of_document(document)))
    if to_run and await runs_of(request.db, to_run):
        raise UsageError(request.phrase("watch_busy"))
    if to_run:
        await research.enqueue(request, managing.spec_for(request.config, to_run))
