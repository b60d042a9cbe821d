"""The long report. Its answer and its sections are written at once, and all are checked."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest

from pydantic import BaseModel

from twosource.agent.deep.researchers import Findings, gaps
from twosource.agent.evidence import agreement, checks
from twosource.agent.evidence.conflicts import Pair
from twosource.agent.evidence.findings import Answer, Finding, Section
from twosource.agent.research.compose import drafted, emergency_exit
from twosource.agent.research.crosscheck import cross_check, second_round
from twosource.agent.research.investigate import Dossier
from twosource.agent.research.review import checked_sentences
from twosource.agent.research.write import Assignment, Sentence
from twosource.agent.runtime.parallel import each, spawn
from twosource.agent.runtime.roles import Role, fitted
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, attempt
from twosource.agent.text import languages

OPEN_QUESTIONS = "open_questions"  # the worker whose findings stand with the gaps
MOST_IN_SECTION, MOST_IN_PART = 16, 6  # findings
MOST_FOR_ANSWER = 30
LONGEST_HEADING = 60


class SectionDraft(BaseModel, frozen=True):
    heading: str
    sentences: list[Sentence]


SECTION_WRITER = Role("section", "strong", SectionDraft, max_output_tokens=800)


def write_long(
    run: Run, found: Findings, repeats: Collection[Finding] = (), suspected: Sequence[Pair] = ()
) -> Answer:
    """`repeats` are left out of the text, but can still be second sources."""
    dossier = found.dossier
    if not dossier.findings:
        return emergency_exit(run, dossier.pages)
    run.budget.release_reserve()
    groups = _aggregate(found, repeats)
    best = [finding for rank in zip_longest(*groups) for finding in rank if finding]
    opening = spawn(_opening, run, best[:MOST_FOR_ANSWER], dossier)
    topics = [report.brief.question for report in found.reports]
    sections = each(lambda pair: _section(run, *pair), list(zip(topics, groups, strict=True)))
    answer, doubts = opening.result()

    shown = [
        Section(
            heading=section.heading,
            claims=tuple(agreement.distinct(section.claims, after=answer.lead)),
            is_open=report.brief.name == OPEN_QUESTIONS,
        )
        for section, report in zip(sections, found.reports, strict=True)
    ]
    all_gaps = dict.fromkeys([*gaps(run, found), *answer.gaps])
    answer = answer.but(findings=(), sections=tuple(shown), gaps=tuple(all_gaps))
    return cross_check(run, answer, dossier, [*suspected, *doubts])


def _opening(run: Run, findings: list[Finding], dossier: Dossier) -> tuple[Answer, list[Pair]]:
    """The answer. Its search for second sources starts while the sections are being written."""
    answer, doubts = drafted(run, findings, 0)
    spawn(second_round, run, answer.lead, dossier)
    return answer, doubts


def _aggregate(found: Findings, repeats: Collection[Finding]) -> list[list[Finding]]:
    """Each point goes to the first brief that found it."""
    groups: list[list[Finding]] = []
    for report in found.reports:
        earlier = (finding for group in groups for finding in group)
        own = (finding for finding in report.findings if finding not in repeats)
        groups.append(agreement.distinct(own, after=earlier)[:MOST_IN_SECTION])
    return groups


def _section(run: Run, topic: str, findings: Sequence[Finding]) -> Section:
    """Writing is the slowest step, so a long section is written in parts at once."""
    count = math.ceil(len(findings) / MOST_IN_PART)
    cuts = [len(findings) * n // count for n in range(count + 1)] if count else []
    parts = each(lambda cut: _part(run, topic, findings[slice(*cut)]), list(pairwise(cuts)))
    return Section(
        heading=next((part.heading for part in parts if part.heading), ""),
        claims=tuple(claim for part in parts for claim in part.claims),
    )


def _part(run: Run, topic: str, findings: Sequence[Finding]) -> Section:
    assignment = Assignment(question=run.question, findings=list(findings), most=0)

    def ask(room: float) -> SectionDraft:
        given = findings[: max(int(MOST_IN_PART * room), 1)]
        language = languages.name(run.language)
        return SECTION_WRITER.on(run.tier).ask(
            run, question=run.question, topic=topic, findings=given, language=language
        )

    if isinstance(draft := attempt(run, "section", lambda: fitted(run, ask)), Failure):
        run.notice(draft.message, "partial")
        return Section(claims=tuple(findings))
    claims = checked_sentences(run, assignment, draft.sentences[: MOST_IN_PART + 2])
    heading = checks.tidy(draft.heading)
    known = "\n".join([run.question, *(claim.text for claim in claims)])
    is_safe = len(heading) <= LONGEST_HEADING and not checks.topic_fault(heading, known)
    return Section(heading=heading if is_safe else "", claims=tuple(claims))
