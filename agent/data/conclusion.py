"""The answer to a data question: written from the outputs, checked by code, and laid out."""

import ast
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from twosource.agent.data.analyst import is_unchecked
from twosource.agent.data.numbers import Line, lines_behind
from twosource.agent.data.state import AnalysisState, Chart, Execution
from twosource.agent.evidence import checks
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Statement
from twosource.agent.report.answer import Answer, Layout
from twosource.agent.report.document import Block, Code, Heading, line, listing, paragraph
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


class Verdict(BaseModel, frozen=True):
    reason: str
    verdict: Literal["supported", "contradicted", "unsupported"]


WRITER = Role("conclusion", "strong", Conclusion, max_output_tokens=700)
CHART_REVIEWER = Role("chart", "strong", Verdict, max_output_tokens=120)

Checked = dict[str, list[Line]]  # sentences that passed, with the output behind each


def conclude(state: AnalysisState) -> Answer:
    run = state.run
    run.budget.release_reserve()
    run.log.progress("writing")
    if isinstance(draft := attempt(run, lambda: _written(state)), Failure):
        run.log.notice(draft.message, "failed")
        return Answer()
    has_failed = state.executions and not any(each.output.strip() for each in state.successes)
    if not draft.answerable and not has_failed and run.log.status == "complete":
        return Answer((Layout(lambda _: [paragraph(run.phrase("no_data"))]),))
    points = _checked(state, [draft.finding, *draft.numbers[:MOST_POINTS]])
    if not draft.answerable or not state.successes or not points:
        run.log.notice(NO_RESULT, "failed")
        return Answer()

    finding, *numbers = points
    if finding != checks.tidy(draft.finding):
        run.log.notice(NO_FINDING, "partial")
    behind = dict.fromkeys(each.execution for lines in points.values() for each in lines)
    used = [each for each in state.successes if each in behind] or state.successes[-1:]
    charts = [chart for chart in state.charts if _matches(state, chart, " ".join(points))]
    caveats = [*_checked(state, draft.caveats[:MOST_POINTS]), *_own_caveats(state, used)]
    caveats += [CHART_DROPPED] if charts != state.charts else []
    blocks: list[Block] = [
        paragraph(finding),
        *listing(run.phrase("key_numbers"), map(line, numbers)),
        *listing(run.phrase("caveats"), map(line, caveats)),
        Heading(text=run.phrase("code")),
        # Without its comments, which nobody has checked.
        *(Code(text=ast.unparse(ast.parse(each.code))) for each in used),
    ]
    claims = tuple(_claim(state, text, lines) for text, lines in points.items())
    return Answer(
        parts=(Layout(lambda _: blocks, claims),),
        answered="yes" if run.log.status == "complete" else "partly",
        lists_sources=False,
        attachments=tuple(chart.path for chart in charts),
    )


def _written(state: AnalysisState) -> Conclusion:
    """A draft with a number that no output has is sent back once."""
    run = state.run
    values = {
        "question": run.question,
        "language": languages.name(run.log.language),
        "tables": list(state.tables.values()),
        "executions": state.successes[-MOST_OUTPUTS:],
    }
    draft = WRITER.ask(run, faults=[], **values)
    faults = [fault for text in (draft.finding, *draft.numbers) if (fault := _fault(state, text))]
    return WRITER.ask(run, faults=faults, **values) if faults and draft.answerable else draft


def _fault(state: AnalysisState, text: str) -> str | None:
    try:
        lines_behind(checks.tidy(text), state)
    except ValueError as error:
        return f"“{text}”: {error}"
    return None


def _checked(state: AnalysisState, sentences: list[str]) -> Checked:
    passed: Checked = {}
    for sentence in filter(None, map(checks.tidy, sentences)):
        try:
            passed[sentence] = lines_behind(sentence, state)
        except ValueError as error:
            state.run.log.reject(sentence, str(error))
    return passed


def _matches(state: AnalysisState, chart: Chart, finding: str) -> bool:
    """The reviewer reads what the figure really holds. Its title is checked like any sentence."""
    run = state.run
    if _fault(state, chart.title.lower()):
        return False
    verdict = attempt(run, lambda: CHART_REVIEWER.ask(run, chart=chart, finding=finding))
    return isinstance(verdict, Verdict) and verdict.verdict == "supported"


def _own_caveats(state: AnalysisState, used: list[Execution]) -> list[str]:
    outputs = "\n".join(each.output for each in [*used, *state.successes[-1:]])
    found = {
        UNCHECKED: is_unchecked(state),
        MISMATCH: ": DIFFER" in outputs,
        MULTIPLIED: "[warning] the join" in outputs,
    }
    code = "\n".join(each.code for each in used)
    notes = [note for name, table in state.tables.items() if name in code for note in table.notes]
    return [caveat for caveat, applies in found.items() if applies] + notes


def _claim(state: AnalysisState, text: str, lines: list[Line]) -> Statement:
    """An output is stored like a page, so that a number's line is its proof."""
    quotes = []
    for execution, printed in lines:
        number = state.executions.index(execution) + 1
        page = Page(
            url=f"output:{state.run.spec.id}-{number}",
            title=f"Output of program {number}",
            read_at=datetime.now(UTC),
            text=execution.output,
            private=True,
        )
        start = page.text.index(printed)
        quotes.append(
            Quote(page=state.run.journal.keep(page), start=start, end=start + len(printed))
        )
    return Statement(text=text, quotes=tuple(quotes), label="calculated" if quotes else "inferred")
