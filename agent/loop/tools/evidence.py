"""Tools that add to the report."""

from typing import ClassVar

from pydantic import Field

from twosource.agent.evidence.findings import Appendix, Finding
from twosource.agent.evidence.location import locate
from twosource.agent.loop.tools.desk import Desk, Refusal
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.report import references
from twosource.agent.research.factcheck import keep_if_verified
from twosource.agent.research.summarise import Proposal, ground
from twosource.agent.runtime.parallel import spawn
from twosource.agent.text.spans import Span

NOT_THERE = "the quote is not on that page. Copy a sentence or row exactly"


class SaveNote(Tool):
    """Save one finding. Only what you save can reach the report."""

    writes: ClassVar[bool] = True

    claim: str = Field(description="One fact, standing alone, with the quote's figures unchanged")
    source_url: str
    quote: str = Field(description="The sentence or row that states it, copied exactly")

    def use(self, desk: Desk) -> str:
        run, reason = desk.run, NOT_THERE
        for page in desk.pages_at(self.source_url):
            if quotes := locate(page, self.quote, [Span(0, len(page.text))]):
                within = [Span(quote.start, quote.end) for quote in quotes]
                proposal = Proposal(quote=self.quote, claim=self.claim)
                outcome = ground(page, proposal, within, run.question, run.language)
                if isinstance(outcome, Finding):
                    return _save(desk, outcome)
                reason = outcome.reason
        run.reject(self.claim, reason)
        raise Refusal(f"Not saved: {reason}.")


class AddReference(Tool):
    """Add a formatted reference for a page that was read to the report, if the user wants one."""

    writes: ClassVar[bool] = True

    url: str
    style: references.Style

    def use(self, desk: Desk) -> str:
        line = references.reference(desk.pages_at(self.url)[0], self.style)
        desk.appendices.append(Appendix(heading=references.NAMES[self.style], lines=(line,)))
        desk.learn(line)
        return "Added."


def _save(desk: Desk, finding: Finding) -> str:
    if finding in desk.saved:
        return "Already saved."
    desk.saved.append(finding)
    desk.learn(finding)
    desk.verdicts.append(spawn(keep_if_verified, desk.run, finding))
    return "Saved."
