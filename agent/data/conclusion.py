"""The answer to a data question: written from the outputs, checked by code, and laid out."""

import ast
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from twosource.agent.data.analyst import analyse
from twosource.agent.data.doubts import doubts_about
from twosource.agent.data.faults import unmended
from twosource.agent.data.numbers import Line, Uncomputed, lines_behind
from twosource.agent.data.state import AnalysisState, Chart, Execution
from twosource.agent.data.store import TableStore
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
CHART_DROPPED = "A chart was left out because it did not match the finding."


class Conclusion(BaseModel, frozen=True):
    answerable: bool
    finding: str
    numbers: list[str]
    caveats: list[str]
    lacks: str = ""
    settled: list[int] = []  # the guesses, counted from 1, that are plainly right


class Verdict(BaseModel, frozen=True):
    reason: str
    verdict: Literal["supported", "contradicted", "unsupported"]


WRITER = Role("conclusion", "strong", Conclusion, max_output_tokens=700)
CHART_REVIEWER = Role("chart", "strong", Verdict, max_output_tokens=120)

Checked = dict[str, list[Line]]  # sentences that passed, with the output behind each


def conclude(state: AnalysisState, store: TableStore) -> Answer:
    """Have the answer written, and lay out what passes the checks."""
    run = state.run
    run.budget.release_reserve()
    run.log.progress("writing")
    if isinstance(draft := attempt(run, lambda: _written(state)), Failure):
        run.log.notice(draft.message, "failed")
        return Answer()
    has_failed = state.executions and not any(each.output.strip() for each in state.successes)
    gaps = tuple(_checked(state, [draft.lacks]))
    if not draft.answerable and not has_failed and run.log.status == "complete":
        return Answer((Layout(lambda _: [paragraph(run.phrase("no_data"))]),), gaps=gaps)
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
    caveats = list(_checked(state, draft.caveats[:MOST_POINTS]))
    caveats += [fault.sentence(state.columns) for fault in unmended(each.checks for each in used)]
    caveats += _new_doubts(state, store, draft, used, points)
    caveats += [CHART_DROPPED] if charts != state.charts else []
    blocks: list[Block] = [
        paragraph(finding),
        *listing(run.phrase("key_numbers"), map(line, numbers)),
        *listing(run.phrase("caveats"), map(line, dict.fromkeys(caveats))),
        Heading(text=run.phrase("code")),
        # Without its comments, which nobody has checked.
        *(Code(text=ast.unparse(ast.parse(each.code))) for each in used),
    ]
    claims = tuple(_claim(state, text, lines) for text, lines in points.items())
    return Answer(
        parts=(Layout(lambda _: blocks, claims),),
        answered="yes" if run.log.status == "complete" and not draft.lacks.strip() else "partly",
        gaps=gaps,
        lists_sources=False,
        attachments=tuple(chart.path for chart in charts),
    )


def _written(state: AnalysisState) -> Conclusion:
    """Write, and once more if a sentence fails. The analyst first prints any number refused."""
    draft = _draft(state, [])
    texts = (draft.finding, *draft.numbers, *draft.caveats) if draft.answerable else ()
    errors = {text: error for text in (*texts, draft.lacks) if (error := _fault(state, text))}
    if not errors:
        return draft
    faults = {text: f"“{text}”: {error}" for text, error in errors.items()}
    if refused := [faults[text] for text in texts if isinstance(errors.get(text), Uncomputed)]:
        analyse(state, refused)
    left = [fault for text, fault in faults.items() if _fault(state, text)]
    again = attempt(state.run, _draft, state, left)
    return draft if isinstance(again, Failure) else again


def _draft(state: AnalysisState, faults: list[str]) -> Conclusion:
    tables, guesses = list(state.tables.values()), _guesses(state)
    notes = doubts_about(tables, [each.code for each in state.successes]).values()
    return WRITER.ask(
        state.run,
        question=state.run.question,
        language=languages.name(state.run.log.language),
        tables=tables,
        executions=state.successes[-MOST_OUTPUTS:],
        remarks=[note for note in notes if note not in guesses],
        guesses=guesses,
        faults=faults,
    )


def _guesses(state: AnalysisState) -> list[str]:
    columns = (column for table in state.tables.values() for column in table.columns)
    return [guess for column in columns for guess in column.guesses]


def _fault(state: AnalysisState, text: str) -> ValueError | None:
    try:
        lines_behind(checks.tidy(text), state)
    except ValueError as error:
        return error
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


def _new_doubts(
    state: AnalysisState, store: TableStore, draft: Conclusion, used: list[Execution], said: Checked
) -> list[str]:
    """Return the notes on what was used that are neither settled nor known to the conversation."""
    run_id = state.run.spec.id
    settled = [guess for n, guess in enumerate(_guesses(state), 1) if n in draft.settled]
    doubts = doubts_about(state.tables.values(), [each.code for each in used], " ".join(said))
    new = [key for key, note in doubts.items() if note not in settled and store.is_new(key, run_id)]
    for key in new:
        store.mark_raised(key, run_id)
    return [doubts[key] for key in new]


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
