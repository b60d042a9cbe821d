"""The team's critic. It has the evidence and a checklist, and can only object."""

from twosource.agent.deep.messages import Critique, Plan, deliver
from twosource.agent.evidence import checks
from twosource.agent.evidence.conflicts import Pair
from twosource.agent.evidence.findings import Answer, Finding
from twosource.agent.runtime.roles import Role, fitted
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt

CRITIC = Role("critic", "strong", Critique, max_output_tokens=900)
REMOVES = ("unsupported", "promise")


def criticise(run: Run, plan: Plan, answer: Answer) -> Critique:
    def ask(room: float) -> Critique:
        return CRITIC.ask(
            run, question=run.question, plan=plan, answer=answer, quote_chars=int(300 * room)
        )

    if isinstance(critique := attempt(run, "critic", lambda: fitted(run, ask)), Failure):
        run.notice(critique.message, "partial")
        return Critique(failures=[])
    return deliver(run, "critic", "writer", critique)


def struck(run: Run, answer: Answer, critique: Critique) -> list[Finding]:
    """The claims that a critique removes. Each is recorded as rejected."""
    claims, found = dict(enumerate(answer.claims, 1)), []
    for failure in critique.failures:
        if failure.check in REMOVES and (claim := claims.get(failure.claim)):
            run.reject(claim.text, f"the critic: {checks.tidy(failure.problem)[:200]}")
            found.append(claim)
    run.bar([claim for claim in found if not claim.basis])  # a writer's slip spares its findings
    return found


def rivals(answer: Answer, critique: Critique) -> list[Pair]:
    """The conflicts that the critic saw, for the cross-check to test."""
    claims = dict(enumerate(answer.claims, 1))
    named = ((claims.get(each.claim), claims.get(each.rival)) for each in critique.failures)
    return [((a.basis or (a,))[0], (b.basis or (b,))[0]) for a, b in named if a and b]


def feedback(answer: Answer, critique: Critique) -> str:
    claims = dict(enumerate(answer.claims, 1))
    lines = (
        f"- {f'“{claims[each.claim].text}”: ' if each.claim in claims else ''}{each.problem}"
        for each in critique.failures[:12]
    )
    return "\n".join(["A critic objected to the last draft. Mend what is in your part:", *lines])
