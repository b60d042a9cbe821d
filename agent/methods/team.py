"""`team`: a planner, researchers in parallel, a writer, and a critic with two rounds."""

from twosource.agent.deep.critic import criticise, feedback, rivals, struck
from twosource.agent.deep.longform import write_long
from twosource.agent.deep.planning import plan_team
from twosource.agent.deep.researchers import Researcher, research
from twosource.agent.evidence.findings import Answer
from twosource.agent.runtime.run import Run

NOTHING_LEFT = "The critic rejected every claim."


def team(run: Run) -> Answer:
    plan = plan_team(run)
    found = research(run, [Researcher(brief, run.config.researcher) for brief in plan.briefs])
    draft = write_long(run, found)
    if not found.dossier.findings or not (critique := criticise(run, plan, draft)).failures:
        return draft

    banned = {claim.text for claim in struck(run, draft, critique)}
    rest = found.without([finding for finding in found.dossier.findings if finding.text in banned])
    revision = draft
    if rest.dossier.findings:
        revision = write_long(
            run.guided(feedback(draft, critique)), rest, suspected=rivals(draft, critique)
        )
    revision = revision.without(banned)
    if revision.claims:
        failed = struck(run, revision, criticise(run, plan, revision))
        revision = revision.without({claim.text for claim in failed})
    if not revision.claims:
        run.notice(NOTHING_LEFT, "partial")
    return revision
