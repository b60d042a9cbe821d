"""When a watch runs: a cron expression, read on the clock of a time zone."""

from datetime import UTC, datetime
from functools import cache
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import BaseModel

from twosource.agent.config import Config
from twosource.agent.errors import UsageError

DAILY = "0 9 * * *"
LONGEST_CRON = 100
NOT_CRON = (
    "“{cron}” is no schedule ({why}). Give minute, hour, day, month and weekday: "
    "“0 9 * * 1” is 09:00 on Mondays."
)
TOO_OFTEN = "A watch runs once an hour at most."
_zones = cache(available_timezones)  # each call would open every zone's file


def now() -> datetime:
    return datetime.now(UTC)


def known_zone(name: str) -> str:
    """Return a time zone's name, or nothing if there is no such zone."""
    return name if name and name in _zones() else ""


def usual_zone(config: Config) -> str:
    from tzlocal import get_localzone_name

    return config.timezone or get_localzone_name() or "UTC"


class Schedule(BaseModel, frozen=True):
    cron: str
    zone: str

    @classmethod
    def checked(cls, cron: str, zone: str) -> Self:
        """Raises UsageError for an expression that is wrong, never comes, or comes too often."""
        cron = " ".join(cron.split())
        try:
            if len(cron.split()) != 5 or len(cron) > LONGEST_CRON:
                raise CronSimError("it needs five short fields")
            times = CronSim(cron, now())
            next(times)
        except (CronSimError, StopIteration) as error:
            why = str(error).lower() or "that day never comes"
            raise UsageError(NOT_CRON.format(cron=cron[:LONGEST_CRON], why=why)) from None
        if len(times.minutes) > 1:
            raise UsageError(TOO_OFTEN)
        return cls(cron=cron, zone=zone)

    def next_run(self) -> datetime:
        """Return the first time after now, so that any number of missed runs count as one."""
        start = now()
        times = CronSim(self.cron, start.astimezone(ZoneInfo(self.zone)))
        return next(each for each in times if each.timestamp() > start.timestamp())

    def on_its_clock(self, when: datetime) -> str:
        return f"{when.astimezone(ZoneInfo(self.zone)):%Y-%m-%d %H:%M}"

    def __str__(self) -> str:
        return f"{CronSim(self.cron, now()).explain()} ({self.zone})"
