"""Researchers: in parallel, each in a fresh context with its own budget and read-only tools."""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import NamedTuple

from twosource.agent.config import Tier
from twosource.agent.deep.messages import Brief, ResearchReport, deliver
from twosource.agent.evidence.facts import Missing
from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.independence import independent
from twosource.agent.loop.loop import MOST_READS
from twosource.agent.loop.researcher import fill_gaps
from twosource.agent.loop.tools import TOOLS
from twosource.agent.research.fetch import Quota, given_pages
from twosource.agent.research.read import Focus, extract_all
from twosource.agent.research.rounds import research_round
from twosource.agent.research.search import start_searches
from twosource.agent.runtime.parallel import parallel_map, spawn
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.warmup import warm_up
from twosource.integrations.pages import Page
from twosource.integrations.search import Query

SEARCHING = ("web_search",)
FETCHING = (
    *("read_page", "read_data", "youtube_transcript"),
    *("site_index", "list_snapshots", "read_snapshot", "compare_snapshots"),
)
ALWAYS = ("save_note", "report_gap", "read_skill")  # these write only to the researcher's own state
MOST_STORED = 4  # of a follow-up's earlier pages
FINDINGS_A_BRIEF = 24  # shared among the pages that code has read


class Researcher(NamedTuple):
    brief: Brief
    tier: Tier
    guidance: str = ""
    tools: Collection[str] = (*SEARCHING, *FETCHING)


class Research(NamedTuple):
    """All reports, in the plan's order, and the evidence behind them."""

    reports: list[ResearchReport]
    evidence: Evidence

    @property
    def not_found(self) -> list[str]:
        """What researchers looked for in vain, and each brief that has no finding left."""
        kept = set(self.evidence.findings)
        empty = (each.brief.question for each in self.reports if not kept & set(each.findings))
        return [*(gap for report in self.reports for gap in report.not_found), *empty]

    def without(self, rejected: Collection[Finding]) -> "Research":
        return Research(self.reports, self.evidence.without(list(rejected)))

    def plus(self, more: "Research") -> "Research":
        """Add a second attempt, whose findings join those of the same brief."""
        added = {report.brief.name: report.findings for report in more.reports}
        reports = [
            r.model_copy(update={"findings": r.findings + added.get(r.brief.name, ())})
            for r in self.reports
        ]
        return Research(reports, self.evidence.plus(more.evidence))


def research(run: Run, team: Sequence[Researcher]) -> Research:
    spawn(warm_up)
    given = [*given_pages(run), *run.earlier.pages[:MOST_STORED]]
    done = parallel_map(
        lambda each: _investigate(run, each, given), team, run.config.researchers_at_once
    )
    return Research([report for report, _ in done], reduce(Evidence.plus, (e for _, e in done)))


def _investigate(
    whole: Run, researcher: Researcher, given: list[Page]
) -> tuple[ResearchReport, Evidence]:
    brief = deliver(whole, "planner", researcher.brief.name, researcher.brief)
    run = whole.branch(brief.name, brief.budget_usd, researcher.tier, _guidance(researcher))
    pages = run.config.pages_a_brief
    focus = Focus(brief.question, brief.queries, max(FINDINGS_A_BRIEF // max(pages, 4), 2))
    evidence, not_found = extract_all(run, focus, given), []

    def read_by_code() -> Evidence:
        searches = start_searches(run, (Query(text=text) for text in brief.queries))
        return research_round(run, focus, searches, Quota(pages, min(pages, 3)), evidence.pages)

    may_search = "web_search" in researcher.tools and bool(brief.queries)
    if may_search and pages > MOST_READS:  # more than one context can take
        evidence, may_search = evidence.plus(read_by_code()), False
    if researcher.tools and brief.queries:
        tools = {name: TOOLS[name] for name in (*researcher.tools, *ALWAYS)}
        searches = [Missing("", query) for query in brief.queries]
        state = fill_gaps(run, brief.question, evidence, [], searches, tools, brief.max_rounds)
        evidence, not_found = state.evidence(), state.not_found
        if may_search and not state.has_used_tools:
            evidence = evidence.plus(read_by_code())
    sources = len(independent(finding.quote for finding in evidence.findings))
    report = ResearchReport(
        brief=brief,
        findings=tuple(evidence.findings),
        confidence="high" if sources > 2 else "medium" if sources > 1 else "low",
        not_found=tuple(not_found),
    )
    return deliver(whole, brief.name, "writer", report), evidence


def _guidance(researcher: Researcher) -> str:
    brief = researcher.brief
    parts = {
        "Definitions": brief.definitions,
        "Purpose": brief.purpose,
        "Leave out": brief.leave_out,
    }
    lines = (f"{label}: {text}" for label, text in parts.items() if text)
    return "\n".join([*lines, researcher.guidance]).strip()
