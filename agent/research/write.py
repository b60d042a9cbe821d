"""Writing: last, and once. The writer sees the facts with their quotes, and has no tools."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar

from pydantic import BaseModel

from twosource.agent.evidence.facts import Assessment, Fact
from twosource.agent.research.draft import Draft
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import languages

MOST_QUOTES = 120
STANDINGS = {
    "agreed": "nearly the same",
    "changed": "changed over time, current first",
    "scope": "for different scopes",
    "disputed": "sources disagree",
}

Output = TypeVar("Output", bound=BaseModel)

WRITER = Role("writer", "strong", Draft, max_output_tokens=2000)


def write(
    run: Run,
    writer: Role[Output],
    assessment: Assessment,
    facts: Sequence[Fact] | None = None,
    **values: object,
) -> Output | Failure:
    """Ask a role that writes from facts: all of them, unless `facts` names some."""
    shown = assessment.facts if facts is None else facts

    def ask(room: float) -> Output:
        counts = accumulate(sum(1 for _ in fact.findings) for fact in shown)
        fitting = sum(count <= MOST_QUOTES * room for count in counts)
        return writer.on(run.tier).ask(
            run,
            question=run.question,
            language=languages.name(run.log.language),
            assessment=assessment,
            facts=shown[: max(fitting, 1)],
            standings=STANDINGS,
            **values,
        )

    return attempt(run, shrink_until_fits, run, ask)
