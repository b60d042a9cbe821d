"""Daily caps, for each person and in all. A run's budget is set aside first, so they hold."""

import asyncio
import math
from datetime import UTC, date, datetime

from twosource.agent import Config, UsageError
from twosource.agent.report.layout import dollars
from twosource.storage import Database, spending

LEAST_USD = 0.02  # with less, a run would end before it found anything
REACHED = (
    "{whose} daily cap of {cap} is used up, counting questions still running. "
    "It starts again at midnight UTC, or whoever runs this bot can raise {setting}."
)


class Caps:
    def __init__(self, config: Config, db: Database) -> None:
        self._config = config
        self._db = db
        self._turn = asyncio.Lock()

    async def check(self, person: str, *, with_held: bool = False) -> None:
        """Raise UsageError if a cap is spent. `with_held` counts running questions' budgets too."""
        await self._left(person, with_held=with_held)

    async def add_transcription(self, run_id: str, person: str, usd: float) -> None:
        """Count what hearing a voice note cost."""
        await spending.add_transcription(self._db, run_id, _today(), person, usd)

    async def add_message(
        self, call_id: str, person: str, usd: float | None, transcription_usd: float
    ) -> None:
        """Count what hearing and understanding a message cost."""
        await spending.add_message(self._db, call_id, _today(), person, usd, transcription_usd)

    async def grant(self, run_id: str, person: str, wanted: float) -> float:
        """Set aside a run's budget and return it. A resumed run keeps the one that it had."""
        async with self._turn:
            if (held := await spending.held(self._db, run_id)) is not None:
                return held
            budget = min(wanted, await self._left(person, with_held=True))
            await spending.hold(self._db, run_id, _today(), person, budget)
            return budget

    async def describe(self, person: str) -> str:
        config, today = self._config, _today()
        own = await spending.total(self._db, today, person)
        everyone = await spending.total(self._db, today)
        month = await spending.total(self._db, today.replace(day=1))
        return (
            f"You today: {_amount(own, config.daily_user_usd, config.daily_user_runs)}\n"
            f"Everyone today: {_amount(everyone, config.daily_usd, config.daily_runs)}\n"
            f"Everyone this month: {_amount(month)}\n"
            "Days start at midnight UTC."
        )

    async def _left(self, person: str, *, with_held: bool) -> float:
        config = self._config
        budget = math.inf
        for whose, who, usd, runs, prefix in (
            ("Your", person, config.daily_user_usd, config.daily_user_runs, "TWOSOURCE_DAILY_USER"),
            ("This bot's", None, config.daily_usd, config.daily_runs, "TWOSOURCE_DAILY"),
        ):
            total = await spending.total(self._db, _today(), who)
            left = usd - total.cost_usd - (total.held_usd if with_held else 0)
            if left < min(LEAST_USD, config.budget_usd, usd):
                cap, setting = f"${usd:.2f}", f"{prefix}_USD"
                raise UsageError(REACHED.format(whose=whose, cap=cap, setting=setting))
            if total.unpriced >= runs:
                cap, setting = _runs(runs), f"{prefix}_RUNS"
                raise UsageError(REACHED.format(whose=whose, cap=cap, setting=setting))
            budget = min(budget, left)
        return budget


def _amount(total: spending.Total, usd: float | None = None, runs: int | None = None) -> str:
    words = f"{_runs(total.runs)}, {dollars(total.cost_usd)}" + (f" of ${usd:.2f}" if usd else "")
    if total.unpriced:
        words += f" ({total.unpriced}{f' of {runs}' if runs else ''} with no known price)"
    return words


def _runs(count: int) -> str:
    return f"{count} run{'' if count == 1 else 's'}"


def _today() -> date:
    return datetime.now(UTC).date()
