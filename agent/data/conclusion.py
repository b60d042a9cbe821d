"""The answer to a data question: written from the outputs, checked by code, and laid out."""

import ast
import re
from datetime import UTC, datetime

from pydantic import BaseModel

from twosource.agent.data.analyst import is_unchecked
from twosource.agent.data.bench import Bench, Chart, Execution
from twosource.agent.data.numbers import Line, lines_behind
from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Answer, Finding, Quote
from twosource.agent.report.markup import escape, section
from twosource.agent.research.factcheck import Verdict
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import languages
from twosource.integrations.pages import Page

MOST_OUTPUTS, MOST_POINTS = 5, 8
NO_RESULT = (
    "No answer could be computed: the model's code failed, or its numbers were in no output."
)
NO_FINDING = "The direct answer did not pass the check, so only key numbers are shown."
UNCHECKED = "The totals were not reconciled with the raw data."
MISMATCH = "A total did not agree with the raw data."
MULTIPLIED = "A join multiplied rows, so sums over it may count some rows twice."
CHART_DROPPED = "A chart was left out because it did not match the finding."


class Conclusion(BaseModel, frozen=True):
    answerable: bool
    finding: str
    numbers: list[str]
    caveats: list[str]


WRITER = Role("conclusion", "strong", Conclusion, max_output_tokens=700)
CHART_REVIEWER = Role("chart", "strong", Verdict, max_output_tokens=120)

Checked = dict[str, list[Line]]  # sentences that passed, with the output behind each


def conclude(bench: Bench) -> Answer:
    run = bench.run
    run.budget.release_reserve()
    run.progress("writing")
    if isinstance(draft := attempt(run, "conclusion", lambda: _written(bench)), Failure):
        run.notice(draft.message, "failed")
        return Answer()
    has_failed = bench.executions and not any(each.output.strip() for each in bench.successes)
    if not draft.answerable and not has_failed and run.status == "complete":
        return Answer(body=lambda _: run.phrase("no_data"), is_empty=True)
    points = _checked(bench, [draft.finding, *draft.numbers[:MOST_POINTS]])
    if not draft.answerable or not bench.successes or not points:
        run.notice(NO_RESULT, "failed")
        return Answer()

    finding, *numbers = points
    if finding != checks.tidy(draft.finding):
        run.notice(NO_FINDING, "partial")
    behind = dict.fromkeys(line.execution for lines in points.values() for line in lines)
    used = [each for each in bench.successes if each in behind] or bench.successes[-1:]
    charts = [chart for chart in bench.charts if _matches(bench, chart, " ".join(points))]
    caveats = [*_checked(bench, draft.caveats[:MOST_POINTS]), *_own_caveats(bench, used)]
    caveats += [CHART_DROPPED] if charts != bench.charts else []
    blocks = [
        escape(finding),
        section(run.phrase("key_numbers"), list(map(escape, numbers))),
        section(run.phrase("caveats"), list(map(escape, caveats))),
        f"**{run.phrase('code')}**",
        *(_fenced(each.code) for each in used),
    ]
    return Answer(
        findings=tuple(_claim(bench, text, lines) for text, lines in points.items()),
        body=lambda _: "\n\n".join(filter(None, blocks)),
        attachments=tuple(chart.path for chart in charts),
    )


def _written(bench: Bench) -> Conclusion:
    """A draft with a number that no output has is sent back once."""
    run = bench.run
    values = {
        "question": run.question,
        "language": languages.name(run.language),
        "tables": list(bench.tables.values()),
        "executions": bench.successes[-MOST_OUTPUTS:],
    }
    draft = WRITER.ask(run, faults=[], **values)
    faults = [fault for text in (draft.finding, *draft.numbers) if (fault := _fault(bench, text))]
    return WRITER.ask(run, faults=faults, **values) if faults and draft.answerable else draft


def _fault(bench: Bench, text: str) -> str | None:
    try:
        lines_behind(checks.tidy(text), bench)
    except ValueError as error:
        return f"“{text}”: {error}"
    return None


def _checked(bench: Bench, sentences: list[str]) -> Checked:
    passed: Checked = {}
    for sentence in filter(None, map(checks.tidy, sentences)):
        try:
            passed[sentence] = lines_behind(sentence, bench)
        except ValueError as error:
            bench.run.reject(sentence, str(error))
    return passed


def _matches(bench: Bench, chart: Chart, finding: str) -> bool:
    """The reviewer reads what the figure really holds. Its title is checked like any sentence."""
    run = bench.run
    if _fault(bench, chart.title.lower()):
        return False
    verdict = attempt(run, "chart", lambda: CHART_REVIEWER.ask(run, chart=chart, finding=finding))
    return isinstance(verdict, Verdict) and verdict.verdict == "supported"


def _own_caveats(bench: Bench, used: list[Execution]) -> list[str]:
    outputs = "\n".join(each.output for each in [*used, *bench.successes[-1:]])
    found = {
        UNCHECKED: is_unchecked(bench),
        MISMATCH: ": DIFFER" in outputs,
        MULTIPLIED: "[warning] the join" in outputs,
    }
    code = "\n".join(each.code for each in used)
    notes = [note for name, table in bench.tables.items() if name in code for note in table.notes]
    return [caveat for caveat, applies in found.items() if applies] + notes


def _claim(bench: Bench, text: str, lines: list[Line]) -> Finding:
    """An output is stored like a page, so that a number's line is its proof."""
    quotes = []
    for execution, line in lines:
        number = bench.executions.index(execution) + 1
        page = Page(
            url=f"output:{bench.run.id}-{number}",
            title=f"Output of program {number}",
            read_at=datetime.now(UTC),
            text=execution.output,
            private=True,
        )
        start = page.text.index(line)
        quotes.append(Quote(page=bench.run.journal.keep(page), start=start, end=start + len(line)))
    return Finding(text=text, quotes=tuple(quotes), label="calculated" if quotes else "inferred")


def _fenced(code: str) -> str:
    """Without its comments, which nobody has checked."""
    plain = ast.unparse(ast.parse(code))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", plain))])
    return f"{fence}python\n{plain}\n{fence}"
