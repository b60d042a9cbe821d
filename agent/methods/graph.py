"""Methods from files: split, research in parallel, audit with a retry, and write."""

from twosource.agent.deep.audit import audit
from twosource.agent.deep.planning import WaitingPlan, plan_graph
from twosource.agent.deep.report import write_report
from twosource.agent.deep.reread import read_again
from twosource.agent.deep.researchers import FETCHING, SEARCHING, Research, Researcher, research
from twosource.agent.evidence.findings import Finding
from twosource.agent.report.answer import Answer
from twosource.agent.runtime.run import Run
from twosource.skills.graph import Graph, Node

# Read, Grep and Glob mean the stored evidence, which every worker has. Other names mean nothing.
TOOLS = {"WebSearch": (*SEARCHING, "read_page"), "WebFetch": FETCHING}


def follow(graph: Graph, run: Run) -> Answer | WaitingPlan:
    if isinstance(plan := plan_graph(run, graph), WaitingPlan):
        return plan
    tasks = {brief.name: brief.question for brief in plan.briefs}
    workers = {node.id: node for node in graph.workers}
    team = [
        Researcher(brief, node.tier, graph.prompt(node, run.question, tasks), _tools(node))
        for brief in plan.briefs
        # The file may have changed since the plan was shown.
        for node in [workers.get(brief.name) or Node(id=brief.name, type="worker")]
    ]
    found = read_again(run, research(run, team))
    rejected = audit(run, graph, found)
    for _ in range(graph.verifier.retries):
        if not (again := _sent_back(team, found, rejected)):
            break
        found = found.plus(research(run, again)).without(rejected)
        rejected = audit(run, graph, found)
    last = graph.synthesizer
    instructions = graph.prompt(last, run.question, tasks)
    return write_report(run.replace(tier=last.tier), found.without(rejected), instructions)


def _tools(node: Node) -> tuple[str, ...]:
    named = TOOLS if node.tools is None else node.tools
    return tuple(dict.fromkeys(tool for name in named for tool in TOOLS.get(name, ())))


def _sent_back(
    team: list[Researcher], found: Research, rejected: dict[Finding, str]
) -> list[Researcher]:
    """The workers whose findings failed the gate. Each hears only about its own."""
    again = []
    for researcher, report in zip(team, found.reports, strict=True):
        if own := [f"- {f.claim} ({rejected[f]})" for f in report.findings if f in rejected]:
            guidance = [researcher.guidance, "These were rejected. Find better evidence:", *own]
            again.append(researcher._replace(guidance="\n".join(guidance)))
    return again
