"""Every number of an answer must stand in the output of code that ran."""

import calendar
import re
from collections.abc import Sequence
from typing import NamedTuple

from twosource.agent.data.state import AnalysisState, Execution
from twosource.agent.text import addresses, figures, names
from twosource.agent.text.figures import Figure

LARGEST_RATIO = 10  # that may be shown as a percentage
EXACT_ENOUGH = 3  # digits, after which zeros may be a rounding even without "about"
WIDEST_STEP = 0.1  # of the value: "about 100" is no rounding of 140
SIDES = {"over": (0, 1), "under": (1, 0), "nearly": (1, 0)}  # steps below and above
FALL = re.compile(
    r"\b(?:f[ae]ll|drop|declin|decreas|reduc|shr[aiu]nk|los[ste]|down|less|fewer|lower|below"
    r"|minus|negative|deficit|short|behind)",
    re.IGNORECASE,
)
CALENDAR = " ".join([*calendar.month_name, *calendar.month_abbr, *calendar.day_name])


class Line(NamedTuple):
    execution: Execution
    text: str


class Uncomputed(ValueError):
    """A sentence has a number that no program printed."""


def lines_behind(sentence: str, state: AnalysisState) -> list[Line]:
    """Return the output that a sentence rests on, or raise ValueError with the reason."""
    question = state.question
    outputs = "\n".join(execution.output for execution in state.successes)
    columns = " ".join(f"{t.name} {c.name}" for t in state.tables.values() for c in t.columns)
    known = "\n".join([state.question, outputs, columns])
    for address in addresses.find(sentence):
        if not addresses.is_among(address, known):
            raise ValueError(f"the address {address} is not in the data")
    if name := names.stranger(sentence, f"{known}\n{CALENDAR}"):  # printed as numbers
        raise ValueError(f"the name {name} is not in the data")

    charts_first = sorted(state.successes, key=lambda each: not each.charts)
    computed = [
        (number, Line(execution, line))
        for execution in reversed(charts_first)
        for number, line in state.computed(execution)
    ]
    found: list[Line] = []
    says_fall = bool(FALL.search(sentence))
    for figure in figures.missing(sentence, question):
        line = next((line for number, line in computed if _shows(figure, number, says_fall)), None)
        line = line or _with_text(figure, [line for _, line in computed])
        if line:
            found.append(line)
        elif figure.kind != "name" or figure.text.lower() not in known.lower():
            raise Uncomputed(f"the number {figure.text} is in no output computed from the data")
    return list(dict.fromkeys(found))


def _shows(figure: Figure, number: float, says_fall: bool) -> bool:
    """As it is or rounded, and for a percentage also from a share. "Fell by 5" may show -5."""
    if figure.kind in ("date", "time", "name") or not figure.values:
        return False
    readings = [number, abs(number)] if says_fall else [number]
    is_share = abs(number) <= 1 or (abs(number) < LARGEST_RATIO and not number.is_integer())
    if figure.kind == "percent" and is_share:
        readings += [each * 100 for each in readings]
    low, high = _range(figure)
    return any(low <= each <= high for each in readings)


def _range(figure: Figure) -> tuple[float, float]:
    """The values that a figure is a rounding of."""
    value, written = float(figure.values[0]), figure.values[0] / figure.scale
    step = float(figure.scale) * 10.0 ** min(int(written.as_tuple().exponent), 0)
    _, digits, zeros = written.normalize().as_tuple()
    if written == written.to_integral() and (figure.hedge or len(digits) >= EXACT_ENOUGH):
        step = max(step, min(float(figure.scale) * 10.0 ** int(zeros), abs(value) * WIDEST_STEP))
    below, above = SIDES.get(figure.hedge, (0.5, 0.5))
    slack = step * 1e-6
    return value - below * step - slack, value + above * step + slack


def _with_text(figure: Figure, lines: Sequence[Line]) -> Line | None:
    """Dates and times are compared as they are in a web page."""
    if figure.kind not in ("date", "time"):
        return None
    return next((e for e in dict.fromkeys(lines) if not figures.missing(figure.text, e.text)), None)
