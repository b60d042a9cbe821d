"""The analyst's tools."""

from typing import ClassVar, cast

from twosource.agent.data.state import AnalysisState, describe
from twosource.agent.loop.state import LoopState, Refusal
from twosource.agent.loop.tools.excerpts import as_source
from twosource.agent.loop.tools.tool import Tool

MOST_CHARTS = 3


class DescribeData(Tool):
    """A table's columns, types, row count, missing values and first five rows."""

    table: str

    def use(self, state: LoopState) -> str:
        tables = cast(AnalysisState, state).tables
        if self.table not in tables:
            raise Refusal(f"The tables are: {', '.join(tables)}.")
        state.learn(("described", self.table))
        return as_source(describe(tables[self.table]))


class RunPython(Tool):
    """Run a Python program on the tables, and read what it prints. Each run starts afresh."""

    writes: ClassVar[bool] = True

    code: str

    def use(self, state: LoopState) -> str:
        execution = cast(AnalysisState, state).execute(self.code)
        output, half = execution.output, state.chars // 2
        if len(output) > state.chars:  # an error stands at the end
            output = f"{output[:half]}\n[…cut: print less…]\n{output[-half:]}"
        return ("" if execution.ok else "It failed.\n") + as_source(output or "(nothing printed)")


class SaveChart(Tool):
    """Run a program that draws one matplotlib chart, and attach the chart to the answer."""

    writes: ClassVar[bool] = True

    code: str

    def use(self, state: LoopState) -> str:
        state = cast(AnalysisState, state)
        if len(state.charts) >= MOST_CHARTS:
            raise Refusal("There are enough charts.")
        execution = state.execute(self.code)
        if not execution.ok:
            raise Refusal(f"It failed.\n{as_source(execution.output[-state.chars :])}")
        if not execution.charts:
            raise Refusal("No figure was left open. Draw one, and do not close it.")
        chart = execution.charts[0]
        needed = {"a title": chart.title}
        if chart.has_axes:
            needed |= {"an x label": chart.x_label, "a y label": chart.y_label}
        if lacking := [name for name, text in needed.items() if not text.strip()]:
            raise Refusal(f"Not saved: the chart needs {' and '.join(lacking)}.")
        if chart not in state.charts:
            state.charts.append(chart)
        return f"Saved. It shows:\n{as_source(chart.plotted)}"


TOOLS: dict[str, type[Tool]] = {
    tool.shape().name: tool for tool in (DescribeData, RunPython, SaveChart)
}
