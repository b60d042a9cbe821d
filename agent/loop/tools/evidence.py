"""Tools that add to the report."""

from typing import ClassVar

from pydantic import Field

from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding, Proposal, ground
from twosource.agent.evidence.quotes import locate
from twosource.agent.loop.state import LoopState, Refusal
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.report import references
from twosource.agent.report.answer import Appendix
from twosource.agent.text.spans import Span

NOT_THERE = "the quote is not on that page. Copy a sentence or row exactly"


class SaveNote(Tool):
    """Save one finding. Only what you save can reach the report."""

    writes: ClassVar[bool] = True

    source_url: str
    quote: str = Field(description="The sentence or row that states it, copied exactly")
    claim: str = Field(description="Its point in a few words, naming the subject")
    value: str = Field("", description="The figure, date or name as the quote has it")

    def use(self, state: LoopState) -> str:
        run, reason = state.run, NOT_THERE
        proposal = Proposal(quote=self.quote, claim=self.claim, value=self.value)
        for page in state.pages_at(self.source_url):
            if quotes := locate(page, self.quote, [Span(0, len(page.text))]):
                within = [Span(quote.start, quote.end) for quote in quotes]
                if isinstance(outcome := ground(page, proposal, within, run.question), Finding):
                    return _save(state, outcome)
                reason = outcome.reason
        run.log.reject(self.claim, reason)
        raise Refusal(f"Not saved: {reason}.")


class ReportGap(Tool):
    """Report something that the question needs and that you looked for in vain."""

    writes: ClassVar[bool] = True

    what: str = Field(description="A few ordinary words")

    def use(self, state: LoopState) -> str:
        state.not_found.append(checks.tidy(self.what))
        return "Noted."


class AddReference(Tool):
    """Add a formatted reference for a page that was read to the report, if the user wants one."""

    writes: ClassVar[bool] = True

    url: str
    style: references.Style
    is_all_asked: bool = Field(False, description="The user asks for references and nothing else")

    def use(self, state: LoopState) -> str:
        line = references.reference(state.pages_at(self.url)[0], self.style)
        state.appendices.append(Appendix(heading=references.NAMES[self.style], lines=(line,)))
        state.is_list_enough |= self.is_all_asked
        state.learn(line)
        return "Added."


def _save(state: LoopState, finding: Finding) -> str:
    if finding in state.evidence().findings:
        return "Already saved."
    state.saved.append(finding)
    state.learn(finding)
    state.run.log.findings.append(finding)
    state.run.log.accept()
    return "Saved."
