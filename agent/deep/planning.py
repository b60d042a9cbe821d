"""Planning a deep run, and having the plan approved."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel

from twosource.agent.deep.messages import Brief, Plan, deliver
from twosource.agent.errors import PlanReady
from twosource.agent.evidence import checks
from twosource.agent.report.markup import escape, shorten
from twosource.agent.research.plan import queries_for
from twosource.agent.runtime.budget import HELD_BACK
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import addresses
from twosource.skills.graph import Graph

FEWEST_BRIEFS, MOST_BRIEFS = 3, 5
MOST_ROUNDS = 4
RESEARCHERS_SHARE = 0.9  # of what is not held back; the rest is for planning and the audit
SPARE_ANGLES = ("facts and figures", "criticism and limits", "latest developments")


class Task(BaseModel, frozen=True):
    name: str
    question: str
    queries: list[str]
    purpose: str = ""
    leave_out: str = ""


class TeamPlan(BaseModel, frozen=True):
    language: str
    definitions: str
    briefs: list[Task]


class WorkerTask(BaseModel, frozen=True):
    worker: str
    task: str
    queries: list[str]


class Split(BaseModel, frozen=True):
    language: str
    tasks: list[WorkerTask]


Draft = TypeVar("Draft", TeamPlan, Split)

PLANNER = Role("team_plan", "strong", TeamPlan, max_output_tokens=1200)
SPLITTER = Role("splitter", "strong", Split, max_output_tokens=2500)


def plan_team(run: Run) -> Plan:
    planned = _planned(run, PLANNER, question=run.question)
    if isinstance(planned, Failure):
        announce(run, planned)
        planned = TeamPlan(language="", definitions="", briefs=[])
    run.settle_language(planned.language)
    tasks = [task for task in planned.briefs if checks.tidy(task.question)][:MOST_BRIEFS]
    spares = [Task(name=a, question=f"{run.question} ({a})", queries=[]) for a in SPARE_ANGLES]
    tasks += spares[: max(FEWEST_BRIEFS - len(tasks), 0)]
    names = [f"researcher {n}" for n in range(1, len(tasks) + 1)]
    return _agreed(run, dict(zip(names, tasks, strict=True)), checks.tidy(planned.definitions))


def plan_graph(run: Run, graph: Graph) -> Plan:
    """One brief for each worker, in the file's order."""
    splitter = SPLITTER.on(graph.orchestrator.tier)
    values = {
        "question": run.question,
        "method": graph.prompt(graph.orchestrator, run.question),
        "workers": {w.id: graph.prompt(w, "its task")[:400] or w.label for w in graph.workers},
    }
    split = _planned(run, splitter, **values)
    if isinstance(split, Failure):
        announce(run, split)
        split = Split(language="", tasks=[])
    run.settle_language(split.language)
    given = {task.worker: task for task in split.tasks if checks.tidy(task.task)}
    tasks = [
        Task(name=w.id, question=given[w.id].task, queries=given[w.id].queries)
        if w.id in given
        else Task(name=w.id, question=f"{run.question} ({w.id.replace('_', ' ')})", queries=[])
        for w in graph.workers
    ]
    return _agreed(run, {task.name: task for task in tasks}, "")


def _planned(run: Run, role: Role[Draft], **values: object) -> Draft | Failure:
    """Each edit is made to the plan before it, which the journal gives again at no cost."""

    def ask() -> Draft:
        plan = role.ask(run, edit=None, **values)
        for edit in run.spec.edits:
            plan = role.ask(run, edit=edit, shown=plan.model_dump_json(), **values)
        return plan

    return attempt(run, ask)


def _agreed(run: Run, tasks: Mapping[str, Task], definitions: str) -> Plan:
    """Raises PlanReady if the user is to see the plan first. Nothing has been searched by then."""
    share = run.config.budget_usd * (1 - HELD_BACK) * RESEARCHERS_SHARE / len(tasks)
    briefs = [
        Brief(
            name=name,
            topic=checks.tidy(task.name),
            question=checks.tidy(task.question),
            purpose=checks.tidy(task.purpose),
            leave_out=checks.tidy(task.leave_out),
            definitions=definitions,
            queries=()
            if run.earlier.is_private
            else tuple(queries_for(run, task.question, task.queries)),
            max_rounds=min(run.config.max_rounds, MOST_ROUNDS),
            budget_usd=share,
        )
        for name, task in tasks.items()
    ]
    plan = deliver(run, "planner", "team", Plan(definitions=definitions, briefs=tuple(briefs)))
    if run.spec.ask_first:
        raise PlanReady(_for_approval(run, plan))
    return plan


def _for_approval(run: Run, plan: Plan) -> str:
    def shown(text: str) -> str:
        for address in addresses.find(text):
            text = text if addresses.is_among(address, run.question) else text.replace(address, "…")
        return escape(shorten(text, 300))

    steps = "\n".join(f"- {shown(brief.question)}" for brief in plan.briefs)
    cap = f"It will cost at most ${run.config.budget_usd:.2f}."
    if run.journal.usage().cost_usd is None:
        cap = f"The model's price is unknown. It will use at most {run.config.max_tokens:,} tokens."
    return "\n\n".join(
        filter(
            None,
            ["**Plan** (nothing in it has been checked yet)", shown(plan.definitions), steps, cap],
        )
    )
