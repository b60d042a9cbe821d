"""Research methods. Each is a short function from a run to a checked answer."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from twosource import skills
from twosource.agent.config import Config
from twosource.agent.conversation.actions import LEAD_METHODS
from twosource.agent.deep.planning import WaitingPlan
from twosource.agent.errors import UsageError
from twosource.agent.methods.check import check
from twosource.agent.methods.data import data
from twosource.agent.methods.graph import follow
from twosource.agent.methods.quick import quick
from twosource.agent.methods.quotes import quotes
from twosource.agent.methods.rework import rework
from twosource.agent.methods.solo import auto, solo
from twosource.agent.methods.team import team
from twosource.agent.report.answer import Answer
from twosource.agent.runtime.frozen import factor
from twosource.agent.runtime.run import Run
from twosource.skills import graph

Method = Callable[[Run], Answer | WaitingPlan]


def _when_used(module: str, name: str) -> Method:
    """Return a method that a plain question should not have to load."""
    return lambda run: getattr(import_module(f"{__name__}.{module}"), name)(run)


METHODS: dict[str, Method] = {
    "auto": auto,
    "quick": quick,
    "solo": solo,
    "team": team,
    "quotes": quotes,
    "check": check,
    "rework": rework,
    "leads": _when_used("leads", "leads"),
    "more": _when_used("leads", "leads"),
    "update": _when_used("leads", "update"),
    "qualify": _when_used("leads", "qualify"),
    "column": _when_used("enrich", "column"),
    "outreach": _when_used("enrich", "email"),
    "data": data,
    "watch": _when_used("watch", "watch"),
}
ALIASES = {"angles": "research-report"}
KEYLESS = ("quotes", "check", "watch")


def choose(config: Config, name: str | None, has_tables: bool = False) -> str:
    """Return the method to run. Raises UsageError for one that does not exist or cannot work."""
    has_tables = has_tables and name != "qualify"  # whose table is a list of companies
    if has_tables and name not in (None, "auto", "data"):
        raise UsageError("A spreadsheet needs the data method: ask about it on its own.")
    if has_tables or name == "data":
        if not config.has_model:
            raise UsageError("A spreadsheet needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL.")
        return "data"
    if name in (None, "auto"):
        return "auto" if config.has_model else "quotes"
    name = config.deep_method if name == "deep" else str(name)
    find(config, name)
    if name in LEAD_METHODS and not config.has_model:
        raise UsageError("A lead search needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL.")
    if name not in KEYLESS and not config.has_model:
        raise UsageError(
            f"The {name} method needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL, "
            "or use the quotes method."
        )
    return name


def find(config: Config, name: str) -> Method:
    """Return a method in code, or else in a skill file. Raises UsageError."""
    if name in METHODS:
        return METHODS[name]
    library = skills.load(config.skills_dir)
    files = {each: skill for each, skill in library.skills.items() if skill.is_method}
    if (skill := files.get(name) or files.get(ALIASES.get(name, ""))) is None:
        known = ", ".join([*METHODS, *ALIASES, *files])
        hints = [warning for warning in library.warnings if name in warning]
        raise UsageError(
            " ".join([f"There is no method {name[:40]!r}: choose from {known}.", *hints])
        )
    try:
        return partial(follow, graph.parse(skill))
    except graph.GraphError as error:
        raise UsageError(str(error)) from None


def budget_for(config: Config, name: str | None) -> float:
    """Return the most that a run by this method may cost. Raises UsageError for a wrong method."""
    return config.budget_usd * factor(config, "budget_usd", is_deep(choose(config, name)))


def is_deep(name: str) -> bool:
    return name in ("team", *LEAD_METHODS) or name not in METHODS
