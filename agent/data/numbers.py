"""Every number of an answer must stand in the output of code that ran."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from twosource.agent import figures
from twosource.agent.data.bench import Bench, Execution
from twosource.agent.evidence import checks
from twosource.agent.figures import Figure
from twosource.agent.text import addresses

HEDGED_ERROR = 0.05


class Line(NamedTuple):
    execution: Execution
    text: str


def lines_behind(sentence: str, bench: Bench) -> list[Line]:
    """The output that a sentence rests on. Raises ValueError, with the reason, if there is none."""
    question = bench.question
    outputs = "\n".join(execution.output for execution in bench.successes)
    columns = " ".join(f"{t.name} {c.name}" for t in bench.tables.values() for c in t.columns)
    known = "\n".join([bench.question, outputs, columns])
    for address in addresses.find(sentence):
        if not addresses.is_among(address, known):
            raise ValueError(f"the address {address} is not in the data")
    if fault := checks.name_fault(sentence, known):
        raise ValueError(fault)

    computed = [
        (number, Line(execution, line))
        for execution in reversed(bench.successes)
        for number, line in bench.computed(execution)
    ]
    found: list[Line] = []
    for figure in figures.missing(sentence, question):
        line = next((line for number, line in computed if _shows(figure, number)), None)
        line = line or _with_text(figure, [line for _, line in computed])
        if line:
            found.append(line)
        elif figure.kind != "name" or figure.text.lower() not in known.lower():
            raise ValueError(f"the number {figure.text} is in no output computed from the data")
    return list(dict.fromkeys(found))


def _shows(figure: Figure, number: float) -> bool:
    """As it is or rounded, and for a percentage also from a share. "Fell by 5" may show -5."""
    if figure.kind in ("date", "time", "name"):
        return False
    for value in figure.values[:1]:
        exponent = (value / figure.scale).normalize().as_tuple().exponent
        margin = float(figure.scale * Decimal(10) ** min(int(exponent), 0)) / 2
        if figure.hedge:
            margin = max(margin, abs(float(value)) * HEDGED_ERROR)
        stated = [number, abs(number)] if value > 0 else [number]
        stated += [each * 100 for each in stated] if figure.kind == "percent" else []
        return any(abs(each - float(value)) <= margin * (1 + 1e-9) for each in stated)
    return False


def _with_text(figure: Figure, lines: Sequence[Line]) -> Line | None:
    """Dates and times are compared as they are in a web page."""
    if figure.kind not in ("date", "time"):
        return None
    return next((e for e in dict.fromkeys(lines) if not figures.missing(figure.text, e.text)), None)
