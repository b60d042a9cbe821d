"""Numbers, prices and dates, compared as values. Pure functions with no I/O."""

from twosource.agent.text.figures.calculation import Calculation, calculate
from twosource.agent.text.figures.comparison import compare, differences
from twosource.agent.text.figures.figure import Figure
from twosource.agent.text.figures.scanner import find
from twosource.agent.text.figures.support import lacks, missing

__all__ = [
    "Calculation",
    "Figure",
    "calculate",
    "compare",
    "differences",
    "find",
    "lacks",
    "missing",
]
