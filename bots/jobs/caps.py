"""Daily caps, for each person and in all. A run's budget is set aside first, so they hold."""

import asyncio
import math
from datetime import UTC, date, datetime

from twosource.agent import Config, UsageError
from twosource.agent.report.layout import dollars
from twosource.agent.text.languages import ENGLISH, phrase
from twosource.storage import Database, spending

LEAST_USD = 0.02  # with less, a run would end before it found anything


class Caps:
    def __init__(self, config: Config, db: Database) -> None:
        self._config = config
        self._db = db
        self._turn = asyncio.Lock()

    async def check(self, person: str, language: str, *, with_held: bool = False) -> None:
        """Raise UsageError if a cap is spent. `with_held` counts running questions' budgets too."""
        await self._left(person, language, with_held=with_held)

    async def allow(self, person: str) -> bool:
        """Tell whether the person may still cause a model call."""
        try:
            await self.check(person, ENGLISH)
        except UsageError:
            return False
        return True

    async def add_transcription(self, run_id: str, person: str, usd: float) -> None:
        """Count what hearing a voice note cost."""
        await spending.add_transcription(self._db, run_id, _today(), person, usd)

    async def add_message(
        self, call_id: str, person: str, usd: float | None, transcription_usd: float
    ) -> None:
        """Count what hearing and understanding a message cost."""
        await spending.add_message(self._db, call_id, _today(), person, usd, transcription_usd)

    async def grant(self, run_id: str, person: str, wanted: float, language: str) -> float:
        """Set aside a run's budget and return it. A resumed run keeps the one that it had."""
        async with self._turn:
            if (held := await spending.held(self._db, run_id)) is not None:
                return held
            budget = min(wanted, await self._left(person, language, with_held=True))
            await spending.hold(self._db, run_id, _today(), person, budget)
            return budget

    async def describe(self, person: str, language: str) -> str:
        config, today = self._config, _today()
        own = await spending.total(self._db, today, person)
        everyone = await spending.total(self._db, today)
        month = await spending.total(self._db, today.replace(day=1))
        return phrase(
            language,
            "usage",
            own=_amount(language, own, config.daily_user_usd, config.daily_user_runs),
            everyone=_amount(language, everyone, config.daily_usd, config.daily_runs),
            month=_amount(language, month),
        )

    async def _left(self, person: str, language: str, *, with_held: bool) -> float:
        config = self._config
        budget = math.inf
        for key, who, usd, runs, prefix in (
            (
                "cap_own",
                person,
                config.daily_user_usd,
                config.daily_user_runs,
                "TWOSOURCE_DAILY_USER",
            ),
            ("cap_shared", None, config.daily_usd, config.daily_runs, "TWOSOURCE_DAILY"),
        ):
            total = await spending.total(self._db, _today(), who)
            left = usd - total.cost_usd - (total.held_usd if with_held else 0)
            if left < min(LEAST_USD, config.budget_usd, usd):
                raise _refusal(language, key, f"${usd:.2f}", f"{prefix}_USD")
            if total.unpriced >= runs:
                raise _refusal(language, key, _runs(language, runs), f"{prefix}_RUNS")
            budget = min(budget, left)
        return budget


def _refusal(language: str, key: str, cap: str, setting: str) -> UsageError:
    reached, resets = (
        phrase(language, key, cap=cap),
        phrase(language, "cap_resets", setting=setting),
    )
    return UsageError(f"{reached} {resets}")


def _amount(language: str, total: spending.Total, usd: float = 0, runs: int = 0) -> str:
    cost, unpriced = dollars(total.cost_usd), str(total.unpriced)
    if usd:
        cost = phrase(language, "usage_of", used=cost, cap=f"${usd:.2f}")
    if runs:
        unpriced = phrase(language, "usage_of", used=unpriced, cap=runs)
    words = f"{_runs(language, total.runs)}, {cost}"
    if total.unpriced:
        words += f" ({phrase(language, 'usage_unpriced', count=unpriced)})"
    return words


def _runs(language: str, count: int) -> str:
    return phrase(language, "usage_runs_one" if count == 1 else "usage_runs", count=count)


def _today() -> date:
    return datetime.now(UTC).date()
