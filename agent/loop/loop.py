"""The one tool loop. It goes on until a round brings nothing new, or a limit is reached."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from twosource.agent.config import Tier
from twosource.agent.loop.state import LoopState, NothingFound, Refusal
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.loop.tools.web import WebSearch
from twosource.agent.loop.transcript import Round, Transcript
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import CHARS_A_TOKEN, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure
from twosource.integrations.errors import ServiceError
from twosource.integrations.llm import Message, Request, ToolCall, prices, shapes

REPLY_TOKENS = 1600
MOST_READS, MOST_WRITES = 6, 16  # in one round
MOST_TOKENS = 40_000  # of a larger context: each round pays for all of it again
MOST_PASSAGES = 3  # times TWOSOURCE_PASSAGE_CHARS, for one tool's output
OUTPUT_SHARE = 0.4  # of the context, for one round's tool output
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
    ends_on_saving: bool = False  # a round of nothing but accepted writing calls is the last

    def work(self, state: LoopState, opening: Callable[[], Sequence[Message]]) -> None:
        """Let the model call tools, which leave their results in `state`.

        Raises ServiceError if the model fails, or BudgetSpent.
        """
        transcript = Transcript(opening)
        may_retry = True
        for _ in range(self.most_rounds):
            asked = self._ask(state, transcript)
            if not asked.tool_calls:
                return
            known, state.has_used_tools = state.knowledge, True
            outcomes = self._use_tools(state, asked.tool_calls)
            transcript.add(self._round(asked, outcomes))
            state.queries += self._queries(asked.tool_calls, outcomes)
            state.run.log.progress()
            if self._is_last(asked.tool_calls, outcomes):
                return
            if state.knowledge > known:
                may_retry = True
            elif may_retry and any(outcome.failed for outcome in outcomes):
                may_retry = False  # the model gets one chance to try another way
            else:
                return

    def _queries(self, calls: Sequence[ToolCall], outcomes: list[Outcome]) -> list[str]:
        """Return a round's searches in the model's order, whichever thread was first."""
        return [
            shapes.parse(call.arguments, WebSearch).query
            for call, outcome in zip(calls, outcomes, strict=True)
            if self.tools.get(call.name) is WebSearch and not outcome.text.startswith("Error")
        ]

    def _is_last(self, calls: Sequence[ToolCall], outcomes: list[Outcome]) -> bool:
        is_clean = self.ends_on_saving and not any(outcome.failed for outcome in outcomes)
        return is_clean and all(self.tools[call.name].writes for call in calls)

    def _context_tokens(self, run: Run) -> int:
        return min(
            run.gateway.context_tokens(self.tier), max(MOST_TOKENS, run.config.context_tokens)
        )

    def _ask(self, state: LoopState, transcript: Transcript) -> Message:
        run = state.run

        def request() -> Request:
            return Request(
                model=run.config.model_for(self.tier),
                messages=transcript.messages(),
                max_output_tokens=REPLY_TOKENS,
                tools=tuple(tool.shape() for tool in self.tools.values()),
            )

        def attempt(room: float) -> Message:
            most = self._context_tokens(run) * room - REPLY_TOKENS
            while prices.prompt_tokens(request()) > most and transcript.shrink():
                pass
            return run.gateway.complete(self.role, request()).message

        return shrink_until_fits(run, attempt)

    def _use_tools(self, state: LoopState, calls: Sequence[ToolCall]) -> list[Outcome]:
        """Reading tools run at once, and then writing tools in order."""
        writes = [
            i for i, c in enumerate(calls) if c.name in self.tools and self.tools[c.name].writes
        ]
        reads = [i for i in range(len(calls)) if i not in writes][:MOST_READS]
        run = state.run
        chars = self._context_tokens(run) * run.log.room * OUTPUT_SHARE * CHARS_A_TOKEN
        state.chars = int(min(chars / max(len(reads), 1), run.config.passage_chars * MOST_PASSAGES))
        done = dict(
            zip(reads, parallel_map(lambda i: self._use(state, calls[i]), reads), strict=True)
        )
        done |= {i: self._use(state, calls[i]) for i in writes[:MOST_WRITES]}
        skipped = Outcome("Error: too many calls in one round.", failed=True)
        return [done.get(i, skipped) for i in range(len(calls))]

    def _use(self, state: LoopState, call: ToolCall) -> Outcome:
        if (kind := self.tools.get(call.name)) is None:
            return Outcome(f"Error: no such tool. There are: {', '.join(self.tools)}.", failed=True)
        try:
            tool = shapes.parse(call.arguments or "{}", kind)
        except ValueError as fault:
            return Outcome(f"Error in the arguments: {fault}", failed=True)
        try:
            text = tool.use(state)
        except NothingFound as nothing:
            return Outcome(str(nothing), failed=True)
        except (Refusal, ServiceError) as error:
            if isinstance(error, ServiceError):
                said = f"A page could not be read: {error}" if hasattr(tool, "url") else str(error)
                state.failures.append(Failure(cause=error.cause, message=said))
            return Outcome(f"Error: {error}", failed=True)
        most = state.chars * 5 // 4
        return Outcome(text if tool.keep_whole or len(text) <= most else text[:most] + CUT)

    def _round(self, asked: Message, outcomes: list[Outcome]) -> Round:
        answers = tuple(
            Message(role="tool", text=outcome.text, tool_call_id=call.id)
            for call, outcome in zip(asked.tool_calls, outcomes, strict=True)
        )
        kinds = ((call.id, self.tools.get(call.name)) for call in asked.tool_calls)
        return Round(asked, answers, frozenset(id_ for id_, k in kinds if k and k.keep_whole))
