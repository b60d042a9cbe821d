"""Has the model read plain words, one sender's messages in order, and acts on what it says."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from twosource.agent import Config, assistant
from twosource.agent.conversation.actions import METHODS, SMALL_TALK, Action
from twosource.agent.conversation.questions import validate_question
from twosource.agent.conversation.situation import Message
from twosource.agent.conversation.voice import Unheard
from twosource.agent.runtime.spec import Understanding
from twosource.agent.text import languages
from twosource.bots.channel import Attachment, Incoming
from twosource.bots.commands import intent, plain, plans, situation
from twosource.bots.commands.request import Request
from twosource.bots.commands.situation import Situation
from twosource.bots.jobs import files
from twosource.storage import inbox

Handler = Callable[[Request], Awaitable[None]]

STARTS = (*METHODS, "accept", "start_plan", "change_plan")  # the actions that may start a run


@dataclass(eq=False)
class _Pending:
    done: asyncio.Event
    is_stopped: bool = False


class Interpreter:
    """Reads one platform's plain messages. Nothing else in a chat waits for it."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._threads = asyncio.Semaphore(config.max_runs)
        self._pending: defaultdict[tuple[str, str], list[_Pending]] = defaultdict(list)

    async def can_read(self, request: Request) -> bool:
        """Tell whether a message has plain words, a model to read them, and caps that allow it."""
        message, config = request.message, self._config
        has_words = message.text.strip() or message.quoted or _voices(message)
        is_readable = request.intent.is_plain and (has_words or _has_only_images(message))
        if not (is_readable and config.has_model) or config.mock:
            return False
        if not await request.runner.caps.allow(request.person):
            return False
        return await plans.being_edited(request) is None

    def stop(self, message: Incoming) -> bool:
        """Keep the sender's messages that are still being read from starting a run."""
        pending = self._pending.get((message.conversation, message.sender), [])
        for each in pending:
            each.is_stopped = True
        return bool(pending)

    async def handle(
        self, request: Request, step_aside: Callable[[], None], fall_back: Handler
    ) -> None:
        """Read a message and act on it. If the model fails, `fall_back` gets it."""
        key = request.message.conversation, request.message.sender
        queue = self._pending[key]
        queue.append(ours := _Pending(asyncio.Event()))
        step_aside()
        try:
            while queue[0] is not ours:
                await queue[0].done.wait()
            request, action, said, found = await self._read(request)
            if ours.is_stopped and (action is None or action.kind in STARTS):
                return
            if action is None:
                await fall_back(request)
            elif action.kind in SMALL_TALK and queue[1:] and not request.message.attachments:
                # The thought goes on in the next message, so it is kept and needs no reply.
                await asyncio.to_thread(assistant.act, self._config, action, said)
            elif action := _for_edit(request.message, action, found):
                await plain.carry_out(request.as_command(action.kind), action, said, found)
        finally:
            queue.remove(ours)
            ours.done.set()
            if not queue:
                del self._pending[key]

    async def _read(self, request: Request) -> tuple[Request, Action | None, Message, Situation]:
        call_id, caps = inbox.digest(request.message.key), request.runner.caps
        request, heard_usd = await self._heard(request, call_id)
        if len(request.message.text) > 80:
            validate_question(request.message.text)
        found = await situation.of(request)
        said = await situation.described(request, found)
        if not (said.text or said.context):
            return request, *_about_images(request, said), found
        async with self._threads:
            action, usage = await asyncio.to_thread(
                assistant.understand, self._config, said, call_id
            )
        await caps.add_message(call_id, request.person, usage.cost_usd, heard_usd)
        return request, action, said, found

    async def _heard(self, request: Request, call_id: str) -> tuple[Request, float]:
        """Return the request with its voice notes as words, and what hearing them cost."""
        message, caps, usd = request.message, request.runner.caps, 0.0
        if not (voices := _voices(message)):
            return request, usd
        await caps.check(request.person, request.language, with_held=True)
        words = {False: [message.text], True: [message.quoted]}  # by whether they are quoted
        for voice in voices:
            try:
                heard = await files.transcribe(self._config, request.outbox.channel, voice)
            except Unheard as failure:
                await caps.add_message(call_id, request.person, 0, usd + failure.cost_usd)
                raise
            usd += heard.cost_usd
            words[voice.is_quoted].append(heard.text)
        text, quoted = ("\n".join(words[side]).strip() for side in (False, True))
        rest = tuple(each for each in message.attachments if not each.is_voice)
        message = replace(message, text=text, quoted=quoted, attachments=rest)
        is_heard = len(words[False]) > 1
        return replace(request, message=message, intent=intent.read(message), heard=is_heard), usd


def _voices(message: Incoming) -> list[Attachment]:
    return [each for each in message.attachments if each.is_voice]


def _has_only_images(message: Incoming) -> bool:
    return bool(message.attachments) and all(each.is_image for each in message.attachments)


def _about_images(request: Request, said: Message) -> tuple[Action, Message]:
    """Return the action for images that came with no words: to say what they say."""
    language = request.language
    question = languages.phrase(language, "read_image")
    understood = Understanding(question=question, language=language, scope="summary")
    action = Action(kind="summarise", language=language, understanding=understood)
    return action, said.model_copy(update={"text": question})


def _for_edit(message: Incoming, action: Action, found: Situation) -> Action | None:
    """Return what to do if the message is an edit: ask it again, but change nothing twice."""
    if not message.edited:
        return action
    if action.kind not in METHODS or not action.understanding:
        return None
    running = found.running
    is_its_own = running and running.details.place == message.place
    return action.model_copy(update={"kind": "steer"}) if is_its_own else action
