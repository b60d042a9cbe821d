"""Planning a deep run, and having the plan approved."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel

from twosource.agent.deep.messages import Brief, Plan, deliver
from twosource.agent.evidence import checks
from twosource.agent.report.document import Document, Items, Span, line, paragraph, shorten
from twosource.agent.research.plan import queries_for
from twosource.agent.runtime.budget import HELD_BACK
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import addresses
from twosource.integrations.llm import Reply, shapes
from twosource.skills.graph import Graph
from twosource.storage import journal, runs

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


class WaitingPlan(BaseModel, frozen=True):
    """A plan that the user is to start, change or cancel. Nothing has been searched yet."""

    run_id: str
    document: Document


class _Stored(BaseModel, frozen=True):
    version: int = 1
    edits: int  # how many of the user's changes it has
    language: str
    draft: str  # the planner's JSON, to which the next change is made
    plan: Plan


def plan_team(run: Run) -> Plan | WaitingPlan:
    def tasks(draft: TeamPlan) -> dict[str, Task]:
        found = [task for task in draft.briefs if checks.tidy(task.question)][:MOST_BRIEFS]
        spares = [Task(name=a, question=f"{run.question} ({a})", queries=[]) for a in SPARE_ANGLES]
        found += spares[: max(FEWEST_BRIEFS - len(found), 0)]
        return {f"researcher {number}": task for number, task in enumerate(found, 1)}

    empty = TeamPlan(language="", definitions="", briefs=[])
    return _agree(run, PLANNER, empty, tasks)


def plan_graph(run: Run, graph: Graph) -> Plan | WaitingPlan:
    """Return one brief for each worker, in the file's order."""

    def tasks(draft: Split) -> dict[str, Task]:
        given = {task.worker: task for task in draft.tasks if checks.tidy(task.task)}
        return {
            w.id: Task(name=w.id, question=given[w.id].task, queries=given[w.id].queries)
            if w.id in given
            else Task(name=w.id, question=f"{run.question} ({w.id.replace('_', ' ')})", queries=[])
            for w in graph.workers
        }

    return _agree(
        run,
        SPLITTER.on(graph.orchestrator.tier),
        Split(language="", tasks=[]),
        tasks,
        method=graph.prompt(graph.orchestrator, run.question),
        workers={w.id: graph.prompt(w, "its task")[:400] or w.label for w in graph.workers},
    )


def _agree(
    run: Run,
    role: Role[Draft],
    empty: Draft,
    tasks: Callable[[Draft], dict[str, Task]],
    **values: object,
) -> Plan | WaitingPlan:
    """Return the stored plan, after making it or any change that it still lacks."""
    row = run.db.wait(runs.plan(run.db, run.spec.id))
    stored = _Stored.model_validate_json(row) if row else None
    if stored is None or stored.edits < len(run.spec.edits):
        draft, done = (
            (role.output.model_validate_json(stored.draft), stored.edits)
            if stored
            else _journalled(run, empty)
        )
        for edit in [None, *run.spec.edits][done + 1 :]:
            shown = draft.model_dump_json()
            asked = attempt(
                run, role.ask, run, question=run.question, edit=edit, shown=shown, **values
            )
            if isinstance(asked, Failure):
                announce(run, asked)
                break
            draft = asked
        plan = _plan(run, tasks(draft), checks.tidy(getattr(draft, "definitions", "")))
        stored = _Stored(
            edits=len(run.spec.edits),
            language=draft.language,
            draft=draft.model_dump_json(),
            plan=plan,
        )
        run.db.wait(runs.save_plan(run.db, run.spec.id, stored.model_dump_json()))
    run.settle_language(stored.language)
    plan = deliver(run, "planner", "team", stored.plan)
    return (
        WaitingPlan(run_id=run.spec.id, document=_shown(run, plan)) if run.spec.ask_first else plan
    )


def _journalled(run: Run, empty: Draft) -> tuple[Draft, int]:
    """Return the draft that release 0.1.0 showed, from its journal, and its count of edits.

    Without one the count is -1: even the first draft is yet to be made.
    """
    entries = run.db.wait(journal.entries(run.db, run.spec.id))
    if not any(entry.label.startswith("Plan: ") for entry in entries):
        return empty, -1
    calls = [
        each for each in entries if each.kind == "model" and each.label in ("lead", "splitter")
    ]
    drafts = []
    for call in calls:
        with suppress(ValueError):  # a failure, or a reply that had to be asked for again
            text = Reply.model_validate_json(call.result).message.text
            drafts.append(shapes.parse(text, type(empty)))
    if run.spec.ask_first:
        return (drafts or [empty])[-1], max(len(drafts) - 1, 0)
    # Where the planner's last call failed, the plan shown was the one made without a model.
    return drafts[-1] if drafts and not calls[-1].failure else empty, len(run.spec.edits)


def _plan(run: Run, tasks: Mapping[str, Task], definitions: str) -> Plan:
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
    return Plan(definitions=definitions, briefs=tuple(briefs))


def _shown(run: Run, plan: Plan) -> Document:
    def safe(text: str) -> str:
        for address in addresses.find(text):
            text = text if addresses.is_among(address, run.question) else text.replace(address, "…")
        return shorten(text, 300)

    cap = run.phrase("plan_cost", cost=f"${run.config.budget_usd:.2f}")
    if run.journal.usage().cost_usd is None:
        cap = run.phrase("plan_tokens", tokens=run.config.max_tokens)
    return Document.of(
        paragraph(
            Span(text=run.phrase("plan_title"), bold=True), " ", run.phrase("plan_unchecked")
        ),
        *([paragraph(safe(plan.definitions))] if plan.definitions else []),
        Items(items=tuple(line(safe(brief.question)) for brief in plan.briefs)),
        *map(paragraph, run.log.notices),
        paragraph(cap),
    )
