"""A tool loop's turns, trimmed to fit a small context window."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from twosource.integrations.llm import Message

TRIMMED = "[Old output removed. Call the tool again if you need it.]"


class Round(NamedTuple):
    asked: Message  # the model's turn
    answers: tuple[Message, ...]
    precious: frozenset[str | None] = frozenset()  # the calls whose output goes last


class Transcript:
    """`opening` is rendered again when whole rounds go, so that it can say what they found."""

    def __init__(self, opening: Callable[[], Sequence[Message]]) -> None:
        self._render = opening
        self._opening = opening()
        self._rounds: list[Round] = []

    def add(self, round_: Round) -> None:
        self._rounds.append(round_)

    def messages(self) -> tuple[Message, ...]:
        turns = (turn for each in self._rounds for turn in (each.asked, *each.answers))
        return (*self._opening, *turns)

    def shrink(self) -> bool:
        """Give up the least useful part. False when only the opening and the last round remain."""
        old = range(len(self._rounds) - 1)
        if any(self._trim(i, spare=self._rounds[i].precious) for i in old):
            return True
        if not old:
            return False
        self._rounds.pop(next((i for i in old if not self._rounds[i].precious), 0))
        self._opening = self._render()
        return True

    def _trim(self, index: int, spare: frozenset[str | None]) -> bool:
        before = self._rounds[index]
        answers = tuple(
            answer.model_copy(update={"text": TRIMMED})
            if len(answer.text) > len(TRIMMED) * 3 and answer.tool_call_id not in spare
            else answer
            for answer in before.answers
        )
        self._rounds[index] = before._replace(answers=answers)
        return answers != before.answers
