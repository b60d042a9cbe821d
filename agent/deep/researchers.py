"""Researchers: in parallel, each in a fresh context with its own budget and read-only tools."""

import threading
from collections.abc import Collection, Sequence
from typing import NamedTuple

from twosource.agent.config import Tier
from twosource.agent.deep.messages import Brief, Confidence, ResearchReport, deliver
from twosource.agent.evidence import agreement, checks
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.independence import independent
from twosource.agent.loop.loop import Loop
from twosource.agent.loop.pursue import pursue
from twosource.agent.loop.tools import TOOLS
from twosource.agent.research.investigate import (
    FINDINGS_A_PAGE,
    Dossier,
    dig,
    given_pages,
    study_all,
)
from twosource.agent.research.read import Quota
from twosource.agent.runtime.parallel import each
from twosource.agent.runtime.run import Run
from twosource.agent.text import words
from twosource.integrations.pages import Page
from twosource.integrations.search import Query

SEARCHING = ("web_search",)
FETCHING = (
    *("read_page", "read_data", "youtube_transcript"),
    *("site_index", "list_snapshots", "read_snapshot", "compare_snapshots"),
)
ALWAYS = ("save_note", "read_skill")  # a finding is kept on the researcher's own desk
MOST_STORED = 4  # of a follow-up's earlier pages
MANY_PAGES = 12  # from so many, each page's best findings more than fill a section
MOST_GAPS = 2  # from each researcher


class Researcher(NamedTuple):
    brief: Brief
    tier: Tier
    guidance: str = ""
    tools: Collection[str] = (*SEARCHING, *FETCHING)


class Findings(NamedTuple):
    """All reports, in the plan's order."""

    reports: list[ResearchReport]
    pages: list[Page]

    @property
    def dossier(self) -> Dossier:
        found = (finding for report in self.reports for finding in report.findings)
        return Dossier(self.pages, list(dict.fromkeys(found)))

    def without(self, dropped: Collection[Finding]) -> "Findings":
        reports = [
            report.model_copy(
                update={"findings": tuple(f for f in report.findings if f not in dropped)}
            )
            for report in self.reports
        ]
        return Findings(reports, self.pages)

    def plus(self, more: "Findings") -> "Findings":
        """A second attempt's findings join those of the same brief."""
        added = {report.brief.name: report.findings for report in more.reports}
        reports = [
            r.model_copy(update={"findings": r.findings + added.get(r.brief.name, ())})
            for r in self.reports
        ]
        return Findings(reports, list(dict.fromkeys(self.pages + more.pages)))


def research(run: Run, team: Sequence[Researcher]) -> Findings:
    given = [*given_pages(run), *run.earlier.pages[:MOST_STORED]]
    turns = threading.Semaphore(run.config.researchers_at_once)

    def in_turn(researcher: Researcher) -> tuple[ResearchReport, list[Page]]:
        with turns:
            return _investigate(run, researcher, given)

    done = each(in_turn, team)
    pages = dict.fromkeys(page for _, read in done for page in read)
    return Findings([report for report, _ in done], list(pages))


def gaps(run: Run, found: Findings) -> list[str]:
    """What was not found, and each brief that brought nothing, in words that pass the checks."""
    claims = (finding.text for finding in found.dossier.findings)
    # The plan may lend its ordinary words, but no name and no figure.
    planned = words.WORD.findall(" ".join(report.brief.question for report in found.reports))
    ordinary = " ".join(word for word in planned if word.isalpha() and word.islower())
    known = "\n".join([run.question, str(run.today.year), ordinary, *claims])
    stated = []
    for number, report in enumerate(found.reports, 1):
        stated += [gap for gap in report.not_found if not checks.topic_fault(gap, known)][
            :MOST_GAPS
        ]
        if not report.findings:
            stated.append(_unanswered(report.brief, number, known))
    return list(dict.fromkeys(stated))


def confidence(finding: Finding, others: Sequence[Finding]) -> Confidence:
    """By code: high with a second source among the findings, low with neither that nor a date."""
    if next(agreement.second_sources(finding, others, ()), None):
        return "high"
    return "medium" if finding.published else "low"


def _unanswered(brief: Brief, number: int, known: str) -> str:
    labels = (brief.question, brief.topic.replace("_", " "))
    safe = (label for label in labels if not checks.topic_fault(label, f"{known} find identify"))
    return next(safe, f"Part {number} of the plan")


def _investigate(
    whole: Run, researcher: Researcher, given: list[Page]
) -> tuple[ResearchReport, list[Page]]:
    brief = deliver(whole, "planner", researcher.brief.name, researcher.brief)
    run = whole.branch(brief.name, brief.budget_usd, researcher.tier, _guidance(researcher))
    dossier = study_all(run, brief.question, given, list(brief.queries))
    if "web_search" in researcher.tools and brief.queries:
        queries = [Query(text=text) for text in brief.queries]
        quota = Quota(run.config.pages_a_brief, min(run.config.pages_a_brief, 3))
        most = FINDINGS_A_PAGE["broad" if quota.pages < MANY_PAGES else "fact"]
        dossier = dossier.plus(dig(run, brief.question, queries, quota, most=most))
    not_found: list[str] = []
    if researcher.tools and brief.queries:
        tools = {name: TOOLS[name] for name in (*researcher.tools, *ALWAYS)}
        loop = Loop("researcher", researcher.tier, tools, brief.max_rounds)
        desk = pursue(run, brief.question, dossier, list(brief.queries), loop)
        dossier, not_found = desk.dossier(), desk.not_found
    sources = len(independent(finding.quotes[0] for finding in dossier.findings))
    report = ResearchReport(
        brief=brief,
        findings=tuple(dossier.findings),
        confidence="high" if sources > 2 else "medium" if sources > 1 else "low",
        not_found=tuple(not_found),
    )
    return deliver(whole, brief.name, "writer", report), dossier.pages


def _guidance(researcher: Researcher) -> str:
    brief = researcher.brief
    parts = {
        "Definitions": brief.definitions,
        "Purpose": brief.purpose,
        "Leave out": brief.leave_out,
    }
    lines = (f"{label}: {text}" for label, text in parts.items() if text)
    return "\n".join([*lines, researcher.guidance]).strip()
