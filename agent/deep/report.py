"""The long report: outlined from the question and all the facts, and written in sections."""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel

from twosource.agent.deep.gaps import look_for
from twosource.agent.deep.researchers import Research
from twosource.agent.evidence.facts import Assessment, Fact
from twosource.agent.evidence.findings import Evidence
from twosource.agent.evidence.neighbours import neighbours
from twosource.agent.report.answer import Answer
from twosource.agent.research.assess import assess
from twosource.agent.research.check import Reviewer
from twosource.agent.research.compose import compose, finish
from twosource.agent.research.draft import MOST_GAPS, BlockDraft, Draft, ProseDraft, Sentence
from twosource.agent.research.write import write
from twosource.agent.runtime.parallel import parallel_map
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce
from twosource.agent.schema import Answered

MOST_SECTIONS = 8
MOST_SEARCHES = 12
ALSO = "Also give what {} say, which was found later."


class SectionPlan(BaseModel, frozen=True):
    heading: str
    brief: str
    facts: list[int]


class Outline(BaseModel, frozen=True):
    opening: list[Sentence]
    sections: list[SectionPlan]
    answered: Answered
    gaps: list[str] = []
    look_for: list[str] = []  # words that a page would use for the gaps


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
    planned = write(run.replace(guidance=instructions), EDITOR, assessment, missing=missing)
    if isinstance(planned, Failure):
        return finish(run, assessment, planned)
    assessment, outline = _with_gaps_looked_for(run, assessment, planned)
    sections = parallel_map(lambda each: _section(run, assessment, outline, each), outline.sections)
    opening = ProseDraft(kind="paragraph", sentences=outline.opening)
    is_whole = outline.answered != "yes" or all(sections)
    draft = Draft(
        answered=outline.answered if is_whole else "partly",
        blocks=[opening, *(block for section in sections for block in section)],
        gaps=outline.gaps,
    )
    answer = finish(run, assessment, draft, reviewer)
    return answer.replace(is_report=run.log.method != "quotes")


def _with_gaps_looked_for(
    run: Run, before: Assessment, outline: Outline
) -> tuple[Assessment, Outline]:
    """Give the sections what the pages have for the gaps, and leave only the rest as gaps."""
    sections = outline.sections[:MOST_SECTIONS]
    gaps, found = look_for(
        run.replace(tier=None),
        before.evidence,
        outline.gaps[:MOST_GAPS],
        outline.look_for[:MOST_SEARCHES],
        [section.heading for section in sections],
    )
    known = {finding.quote: finding for finding in before.findings.values()}
    new = [each for each in found if known.setdefault(each.quote, each) is each]
    taken = [*before.evidence.retracted, *known]
    after = replace(
        before,
        evidence=before.evidence.plus(Evidence(findings=new)),
        facts=[*before.facts, *map(Fact.of, new)],
        beside={**before.beside, **neighbours(new, taken)},
    )

    def renumbered(numbers: Iterable[int]) -> list[int]:
        return [after.numbers[before.findings[n]] for n in numbers if n in before.findings]

    def extended(index: int, section: SectionPlan) -> SectionPlan:
        added = [after.numbers[known[each.quote]] for each, at in found.items() if at == index]
        facts = list(dict.fromkeys([*renumbered(section.facts), *added]))
        brief = f"{section.brief} {ALSO.format(', '.join(map(str, added)))}"
        return SectionPlan(
            heading=section.heading, brief=brief if added else section.brief, facts=facts
        )

    return after, Outline(
        opening=[
            Sentence(text=each.text, cites=renumbered(each.cites)) for each in outline.opening
        ],
        sections=[extended(index, section) for index, section in enumerate(sections)],
        answered=outline.answered,
        gaps=gaps,
    )


def _section(
    run: Run, assessment: Assessment, outline: Outline, section: SectionPlan
) -> list[BlockDraft]:
    """Return a section under its heading. Only its own facts and the opening's are quoted."""
    cited = [*section.facts, *(number for each in outline.opening for number in each.cites)]
    own = {assessment.findings[number] for number in cited}
    own |= {finding for finding, near in assessment.beside.items() if own & set(near)}
    in_full = [fact for fact in assessment.facts if not section.facts or own & set(fact.findings)]
    values = {"outline": outline, "section": section, "in_full": in_full}
    written = write(run, SECTION_WRITER, assessment, section.facts, **values)
    if isinstance(written, Failure):
        announce(run, written)
        return []
    heading = ProseDraft(kind="heading", sentences=[Sentence(text=section.heading)])
    return [heading, *(block for block in written.blocks if block.kind != "heading")]
