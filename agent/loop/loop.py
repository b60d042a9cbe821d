"""The one tool loop. It goes on until a round brings nothing new, or a limit is reached."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from twosource.agent.config import Tier
from twosource.agent.loop.tools.desk import Desk, NothingFound, Refusal
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.loop.transcript import Round, Transcript
from twosource.agent.runtime.parallel import each
from twosource.agent.runtime.roles import fitted
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Request, ToolCall, prices, shapes

REPLY_TOKENS = 1000
MOST_READS, MOST_WRITES = 6, 12  # in one round
CHARS_A_TOKEN = 3
OUTPUT_SHARE = 0.4  # of the context, for one round's tool output
NUDGE = "Use the tools to close what is still open. If nothing is, reply DONE."
CUT = "\n[Cut to fit. Ask for less in one round.]"


class Outcome(NamedTuple):
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Loop:
    role: str
    tier: Tier
    tools: Mapping[str, type[Tool]]
    most_rounds: int

    def work(self, desk: Desk, opening: Callable[[], Sequence[Message]]) -> str:
        """Leaves its results on the desk, and returns the model's last words, if it had any.

        Raises ServiceError if the model fails, or BudgetSpent.
        """
        transcript = Transcript(opening)
        may_retry = True
        for number in range(self.most_rounds):
            asked = self._ask(desk, transcript)
            if not asked.tool_calls:
                if number:
                    return asked.text
                transcript.add(Round(asked, (Message(role="user", text=NUDGE),)))
                continue
            known = desk.knowledge
            outcomes = self._use_tools(desk, asked.tool_calls)
            transcript.add(self._round(asked, outcomes))
            desk.run.progress()
            if desk.knowledge > known:
                may_retry = True
            elif may_retry and any(outcome.failed for outcome in outcomes):
                may_retry = False  # the model gets one chance to try another way
            else:
                break
        return ""

    def _ask(self, desk: Desk, transcript: Transcript) -> Message:
        run = desk.run

        def request() -> Request:
            return Request(
                model=run.config.model_for(self.tier),
                messages=transcript.messages(),
                max_output_tokens=REPLY_TOKENS,
                tools=tuple(tool.shape() for tool in self.tools.values()),
            )

        def attempt(room: float) -> Message:
            most = run.config.context_tokens * room - REPLY_TOKENS
            while prices.prompt_tokens(request()) > most and transcript.shrink():
                pass
            return run.gateway.complete(self.role, request()).message

        return fitted(run, attempt)

    def _use_tools(self, desk: Desk, calls: Sequence[ToolCall]) -> list[Outcome]:
        """Reading tools run at once, and then writing tools in order."""
        writes = [
            i for i, c in enumerate(calls) if c.name in self.tools and self.tools[c.name].writes
        ]
        reads = [i for i in range(len(calls)) if i not in writes][:MOST_READS]
        config, room = desk.run.config, desk.run.room
        share = config.context_tokens * room * OUTPUT_SHARE * CHARS_A_TOKEN / max(len(reads), 1)
        desk.chars = int(min(share, config.passage_chars))
        done = dict(zip(reads, each(lambda i: self._use(desk, calls[i]), reads), strict=True))
        done |= {i: self._use(desk, calls[i]) for i in writes[:MOST_WRITES]}
        skipped = Outcome("Error: too many calls in one round.", failed=True)
        return [done.get(i, skipped) for i in range(len(calls))]

    def _use(self, desk: Desk, call: ToolCall) -> Outcome:
        if (kind := self.tools.get(call.name)) is None:
            return Outcome(f"Error: no such tool. There are: {', '.join(self.tools)}.", failed=True)
        try:
            tool = shapes.parse(call.arguments or "{}", kind)
        except ValueError as fault:
            return Outcome(f"Error in the arguments: {fault}", failed=True)
        try:
            text = tool.use(desk)
        except NothingFound as nothing:
            return Outcome(str(nothing), failed=True)
        except (Refusal, ServiceError) as error:
            return Outcome(f"Error: {error}", failed=True)
        most = desk.chars * 5 // 4
        return Outcome(text if tool.keep_whole or len(text) <= most else text[:most] + CUT)

    def _round(self, asked: Message, outcomes: list[Outcome]) -> Round:
        answers = tuple(
            Message(role="tool", text=outcome.text, tool_call_id=call.id)
            for call, outcome in zip(asked.tool_calls, outcomes, strict=True)
        )
        kinds = ((call.id, self.tools.get(call.name)) for call in asked.tool_calls)
        return Round(asked, answers, frozenset(id_ for id_, k in kinds if k and k.keep_whole))
