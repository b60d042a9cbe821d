"""Loading the checks' tables while a process's first searches are under way, and not later."""

from functools import cache

from twosource.agent.evidence import injection
from twosource.agent.evidence.independence import site_of
from twosource.agent.text import figures

SAMPLE = "When you ask, it costs about $1.2 million a year, or 5 km since 3 March 2025."


@cache
def warm_up() -> None:
    site_of("https://example.com/")
    injection.harmless(SAMPLE)
    figures.find(SAMPLE)
