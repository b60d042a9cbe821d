"""The long report: outlined from the question and all the facts, and written in sections."""

from dataclasses import replace

from pydantic import BaseModel

from twosource.agent.deep.researchers import Research
from twosource.agent.evidence.facts import Assessment
from twosource.agent.evidence.neighbours import neighbours
from twosource.agent.report.answer import Answer
from twosource.agent.research.assess import assess
from twosource.agent.research.check import Reviewer
from twosource.agent.research.compose import compose, finish
from twosource.agent.research.draft import BlockDraft, Draft, ProseDraft, Sentence
from twosource.agent.research.write import write
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce
from twosource.agent.schema import Answered

MOST_SECTIONS = 8


class SectionPlan(BaseModel, frozen=True):
    heading: str
    brief: str
    facts: list[int]


class Outline(BaseModel, frozen=True):
    opening: list[Sentence]
    sections: list[SectionPlan]
    answered: Answered
    gaps: list[str] = []


class SectionDraft(BaseModel, frozen=True):
    blocks: list[BlockDraft]


EDITOR = Role("outline", "strong", Outline, max_output_tokens=1500)
SECTION_WRITER = Role("section", "strong", SectionDraft, max_output_tokens=1600)


def write_report(
    run: Run, found: Research, instructions: str = "", reviewer: Reviewer | None = None
) -> Answer:
    """Assess, outline, write and check. `instructions` are for the editor alone."""
    run.budget.release_reserve()
    assessment = assess(run.replace(tier=None), found.evidence)
    if not assessment.facts:
        return compose(run, assessment)
    run.log.progress("writing")
    beside = neighbours(list(assessment.findings.values()), found.evidence.retracted)
    assessment = replace(assessment, beside=beside)
    missing = list(dict.fromkeys([*found.not_found, *(each.what for each in assessment.missing)]))
    outline = write(run.replace(guidance=instructions), EDITOR, assessment, missing=missing)
    if isinstance(outline, Failure):
        return finish(run, assessment, outline)
    sections = parallel_map(
        lambda section: _section(run, assessment, outline, section),
        outline.sections[:MOST_SECTIONS],
    )
    opening = ProseDraft(kind="paragraph", sentences=outline.opening)
    is_whole = outline.answered != "yes" or all(sections)
    draft = Draft(
        answered=outline.answered if is_whole else "partly",
        blocks=[opening, *(block for section in sections for block in section)],
        gaps=outline.gaps,
    )
    answer = finish(run, assessment, draft, reviewer)
    return answer.replace(is_report=run.log.method != "quotes")


def _section(
    run: Run, assessment: Assessment, outline: Outline, section: SectionPlan
) -> list[BlockDraft]:
    """Return a section under its heading. Its own facts come first, should not all fit."""
    written = write(
        run, SECTION_WRITER, assessment, section.facts, outline=outline, section=section
    )
    if isinstance(written, Failure):
        announce(run, written)
        return []
    heading = ProseDraft(kind="heading", sentences=[Sentence(text=section.heading)])
    return [heading, *(block for block in written.blocks if block.kind != "heading")]
