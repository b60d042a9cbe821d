"""What the analyst works with: the tables, the code that has run on them, and its charts."""

import hashlib
import re
import tempfile
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from twosource.agent.data import faults, literals
from twosource.agent.data.doubts import names
from twosource.agent.evidence import injection
from twosource.agent.evidence.findings import Evidence
from twosource.agent.loop.state import LoopState
from twosource.agent.runtime.run import Run
from twosource.integrations import sandbox
from twosource.integrations.tables import Table

SECONDS = 30
SANDBOX_NOTICES = ("[Output cut", "Only the first")
# The day and hour of a printed date are no amounts.
AFTER_YEAR = re.compile(r"(?<=\b\d{4})-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?")
CELL_CHARS = 60
MOST_COLUMNS = 60  # described


class Chart(BaseModel, frozen=True):
    path: Path
    title: str
    x_label: str
    y_label: str
    has_axes: bool
    plotted: str


class Execution(BaseModel, frozen=True):
    code: str
    ok: bool
    output: str
    charts: tuple[Chart, ...] = ()
    checks: tuple[faults.Check, ...] = ()  # of its joins and groupings


class AnalysisState(LoopState):
    def __init__(self, run: Run, tables: list[Table], folder: Path) -> None:
        super().__init__(run, run.question, Evidence(), [])
        self.tables = {table.name: table for table in tables}
        self.columns = {column.name for table in tables for column in table.columns}
        self.executions: list[Execution] = []
        self.charts: list[Chart] = []
        self.calls_tools = True  # until the model has shown that it does not
        self._folder = folder

    @property
    def successes(self) -> list[Execution]:
        return [execution for execution in self.executions if execution.ok]

    def execute(self, code: str) -> Execution:
        done = self.run.gateway.compute(code, lambda seconds: self._run(code, seconds), SECONDS)
        execution = Execution.model_validate_json(done)
        if execution not in self.executions:
            self.executions.append(execution)
        self.learn(code)  # a failed try is progress too: the step limit ends the mending
        return execution

    def computed(self, execution: Execution) -> list[tuple[float, str]]:
        """Each number of an output that came from the data, with its line."""
        typed = literals.printed_literals(execution.code, self.tables)
        is_forged = "[rows]" in execution.code
        return [
            (number, line)
            for line in execution.output.splitlines()
            if not line.startswith(SANDBOX_NOTICES)
            for number in literals.numbers_in(AFTER_YEAR.sub("", line))
            if (line.startswith("[rows] ") and not is_forged)
            or (typed is not None and not any(_prints_as(value, number) for value in typed))
        ]

    def _run(self, code: str, seconds: float) -> Execution:
        used = [table for name, table in self.tables.items() if names(code, name)]
        loading = (f"_load{t.name, str(t.path), {c.name: c.type for c in t.columns}}" for t in used)
        source = files(__package__).joinpath("prelude.py").read_text("utf-8")
        prelude = "\n".join([source, f"_program = {code!r}", *loading])
        with tempfile.TemporaryDirectory() as scratch:
            result = sandbox.run_python(
                code,
                scratch,
                seconds,
                prelude=prelude,
                inputs=[table.path for table in used],
                stop=self.run.is_stopped,
            )
        charts = tuple(map(self._kept, result.charts))
        is_forged = faults.MARK.strip() in code
        lines, checks = [], []
        for line in filter(None, result.output.splitlines()):
            if is_forged or not (check := faults.check_in(line)):
                lines.append(_screened(line))
                continue
            checks.append(check)
            if check.count:
                lines.append(_screened(f"[rows] Warning: {check.sentence(self.columns)}"))
        output = "\n".join(lines)
        return Execution(
            code=code, ok=result.ok, output=output, charts=charts, checks=tuple(checks)
        )

    def _kept(self, chart: sandbox.Chart) -> Chart:
        path = self._folder / f"chart-{hashlib.sha256(chart.png).hexdigest()[:8]}.png"
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(chart.png)
        drawn = {name: getattr(chart, name) for name in Chart.model_fields if name != "path"}
        return Chart(path=path, **drawn)


def describe(table: Table) -> str:
    """All that a model ever sees of a file, besides what its own code prints."""
    columns = table.columns[:MOST_COLUMNS]
    lines = [f"{table.name}: {table.rows} rows"]
    for column in columns:
        details = [column.type, column.unit, f"{column.missing} missing" if column.missing else ""]
        lines.append(f"- {column.name!r}: {', '.join(filter(None, details))}")
    if more := len(table.columns) - len(columns):
        lines.append(f"- and {more} more columns")
    lines.append("First rows:")
    for row in table.sample:
        cells = ("" if row[c.name] is None else str(row[c.name])[:CELL_CHARS] for c in columns)
        lines.append(" | ".join(map(injection.harmless, cells)))
    return "\n".join([*lines, *table.notes])


def _screened(line: str) -> str:
    clean = injection.harmless(line)
    return line if clean == " ".join(line.split()) else clean


def _prints_as(literal: float, printed: float) -> bool:
    """Also when it is rounded, negated or shown as a percentage."""
    places = len(f"{printed:.10g}".partition(".")[2])
    return any(round(abs(literal) * factor, places) == abs(printed) for factor in (1, 100))
