"""A graph's verifier. It sees findings that are tied to their pages, and can only remove some."""

from collections.abc import Sequence

from pydantic import BaseModel

from twosource.agent.deep.researchers import Research
from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import Role, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.skills.graph import Graph

BATCH = 60


class Rejection(BaseModel, frozen=True):
    finding: int
    reason: str


class Audit(BaseModel, frozen=True):
    rejected: list[Rejection]


AUDITOR = Role("auditor", "strong", Audit, max_output_tokens=900)


def audit(run: Run, graph: Graph, found: Research) -> dict[Finding, str]:
    """Return the findings that fail the gate, each with the reason."""
    findings, node = found.evidence.findings, graph.verifier
    method = graph.prompt(
        node, run.question, {r.brief.name: r.brief.question for r in found.reports}
    )
    rejected: dict[Finding, str] = {}

    def examine(batch: Sequence[Finding]) -> None:
        values = {"question": run.question, "method": method, "gate": node.gate}
        role = AUDITOR.on(node.tier)

        def ask(room: float) -> Audit:
            return role.ask(run, findings=batch, quote_chars=int(300 * room), **values)

        if isinstance(done := attempt(run, lambda: shrink_until_fits(run, ask)), Failure):
            announce(run, done)
            return
        numbered = dict(enumerate(batch, 1))
        for each in done.rejected:
            if each.finding in numbered:
                rejected[numbered[each.finding]] = checks.tidy(each.reason)[:200]

    run.log.progress("checking")
    parallel_map(
        examine, [findings[start : start + BATCH] for start in range(0, len(findings), BATCH)]
    )
    for finding, reason in rejected.items():
        run.log.reject(finding.claim, f"the audit: {reason}")
    run.log.findings[:] = [each for each in run.log.findings if each not in rejected]
    return rejected
