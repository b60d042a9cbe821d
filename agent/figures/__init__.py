"""Numbers, prices and dates, compared as values. Pure functions with no I/O."""

from twosource.agent.figures.calculation import Calculation, calculate
from twosource.agent.figures.comparison import compare, differences
from twosource.agent.figures.figure import Figure
from twosource.agent.figures.scanner import find
from twosource.agent.figures.support import missing

__all__ = ["Calculation", "Figure", "calculate", "compare", "differences", "find", "missing"]
