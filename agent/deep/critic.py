"""The team's critic. It has the evidence and a checklist, and can only object."""

from collections.abc import Sequence

from twosource.agent.deep.messages import Critique, Plan, deliver
from twosource.agent.evidence import checks
from twosource.agent.evidence.statements import Supported
from twosource.agent.research.check import Review
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import languages

CRITIC = Role("critic", "strong", Critique, max_output_tokens=900)
QUOTE_CHARS = 700


def criticise(run: Run, plan: Plan, statements: Sequence[Supported]) -> Review:
    """Return the lines to mend, the gaps to show and the conflicts to state."""

    def ask(room: float) -> Critique:
        return CRITIC.ask(
            run,
            question=run.question,
            language=languages.name(run.log.language),
            plan=plan,
            statements=statements,
            quote_chars=int(QUOTE_CHARS * room),
        )

    review = Review()
    if isinstance(critique := attempt(run, shrink_until_fits, run, ask), Failure):
        announce(run, critique)
        return review
    numbered = dict(enumerate(statements, 1))
    for failure in deliver(run, "critic", "writer", critique).failures:
        said, rival = numbered.get(failure.claim), numbered.get(failure.rival)
        if failure.check == "not answered":
            review.gaps.append(failure.problem)
        elif failure.check == "conflict not stated":
            if said and rival and said.cited and rival.cited:
                review.conflicts.append((said.cited[0], rival.cited[0]))
        elif said:
            review.faults[said] = f"the critic: {checks.tidy(failure.problem)[:200]}"
    return review
