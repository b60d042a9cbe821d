"""Methods from files: split, research in parallel, audit with a retry, and write."""

from twosource.agent.deep.audit import audit
from twosource.agent.deep.longform import write_long
from twosource.agent.deep.planning import plan_graph
from twosource.agent.deep.researchers import FETCHING, SEARCHING, Findings, Researcher, research
from twosource.agent.evidence.findings import Answer, Finding
from twosource.agent.runtime.run import Run
from twosource.skills.graph import Graph, Node

# Read, Grep and Glob mean the stored evidence, which every worker has. Other names mean nothing.
TOOLS = {"WebSearch": (*SEARCHING, "read_page"), "WebFetch": FETCHING}


def follow(graph: Graph, run: Run) -> Answer:
    plan = plan_graph(run, graph)
    tasks = {brief.name: brief.question for brief in plan.briefs}
    team = [
        Researcher(brief, node.tier, graph.prompt(node, run.question, tasks), _tools(node))
        for brief, node in zip(plan.briefs, graph.workers, strict=True)
    ]
    found = research(run, team)
    rejected, repeats = audit(run, graph, found)
    for _ in range(graph.verifier.retries):
        if not (again := _sent_back(team, found, rejected)):
            break
        found = found.plus(research(run, again)).without(rejected)
        rejected, repeats = audit(run, graph, found)
    writer = run.guided(
        graph.prompt(graph.synthesizer, run.question, tasks), graph.synthesizer.tier
    )
    return write_long(writer, found.without(rejected), repeats)


def _tools(node: Node) -> tuple[str, ...]:
    named = TOOLS if node.tools is None else node.tools
    return tuple(dict.fromkeys(tool for name in named for tool in TOOLS.get(name, ())))


def _sent_back(
    team: list[Researcher], found: Findings, rejected: dict[Finding, str]
) -> list[Researcher]:
    """The workers whose findings failed the gate. Each hears only about its own."""
    again = []
    for researcher, report in zip(team, found.reports, strict=True):
        if own := [f"- {f.text} ({rejected[f]})" for f in report.findings if f in rejected]:
            guidance = [researcher.guidance, "These were rejected. Find better evidence:", *own]
            again.append(researcher._replace(guidance="\n".join(guidance)))
    return again
