"""A graph's verifier. It sees findings that are already verified, and can only remove some."""

from pydantic import BaseModel

from twosource.agent.deep.researchers import Findings, confidence
from twosource.agent.evidence import checks
from twosource.agent.evidence.findings import Finding
from twosource.agent.runtime.parallel import each
from twosource.agent.runtime.roles import Role, fitted
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.skills.graph import Graph

BATCH = 40


class Rejection(BaseModel, frozen=True):
    finding: int
    reason: str


class Audit(BaseModel, frozen=True):
    rejected: list[Rejection]
    duplicates: list[list[int]]


AUDITOR = Role("auditor", "strong", Audit, max_output_tokens=900)


def audit(run: Run, graph: Graph, found: Findings) -> tuple[dict[Finding, str], set[Finding]]:
    """The findings that fail the gate, with reasons, and those that only repeat another."""
    findings, node = found.dossier.findings, graph.verifier
    method = graph.prompt(
        node, run.question, {r.brief.name: r.brief.question for r in found.reports}
    )
    rejected: dict[Finding, str] = {}
    repeats: set[Finding] = set()

    def examine(batch: list[Finding]) -> None:
        rated = [(finding, confidence(finding, findings)) for finding in batch]
        values = {"question": run.question, "method": method, "gate": node.gate}
        role = AUDITOR.on(node.tier)

        def ask(room: float) -> Audit:
            return role.ask(run, findings=rated, quote_chars=int(300 * room), **values)

        if isinstance(done := attempt(run, "audit", lambda: fitted(run, ask)), Failure):
            run.notice(done.message, "partial")
            return
        numbered = dict(enumerate(batch, 1))
        for each_ in done.rejected:
            if each_.finding in numbered:
                rejected[numbered[each_.finding]] = checks.tidy(each_.reason)[:200]
        for group in done.duplicates:
            same = [numbered[n] for n in dict.fromkeys(group) if n in numbered]
            repeats.update([finding for finding in same if finding not in rejected][1:])

    run.progress("checking")
    each(examine, [findings[start : start + BATCH] for start in range(0, len(findings), BATCH)])
    for finding, reason in rejected.items():
        run.reject(finding.text, f"the audit: {reason}")
    run.bar(rejected)
    return rejected, repeats
