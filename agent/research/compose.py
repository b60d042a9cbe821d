"""From facts to an answer: write, check and label, or else fall back on the pages' own words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from twosource.agent.evidence import checks
from twosource.agent.evidence.facts import Assessment, Fact
from twosource.agent.evidence.findings import Finding
from twosource.agent.evidence.labels import Labels
from twosource.agent.evidence.standings import standings
from twosource.agent.evidence.statements import Trust
from twosource.agent.report.answer import Answer
from twosource.agent.research import draft as drafts
from twosource.agent.research.check import Checked, Reviewer, check, source_text
from twosource.agent.research.draft import GAP, TOPIC, Draft, Line, ProseDraft
from twosource.agent.research.keyless import fall_back
from twosource.agent.research.write import WRITER, write
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce

ESSENTIAL = ("steps", "table")  # a line lost from these leaves a hole


def compose(run: Run, assessment: Assessment, not_found: Sequence[str] = ()) -> Answer:
    """Write and check a short answer. `not_found` is what researchers looked for in vain."""
    run.budget.release_reserve()
    if not assessment.facts:
        return fall_back(run, assessment.evidence._replace(findings=()))
    run.log.progress("writing")
    missing = dict.fromkeys([*(each.what for each in assessment.missing), *not_found])
    return finish(run, assessment, write(run, WRITER, assessment, missing=list(missing)))


def finish(
    run: Run,
    assessment: Assessment,
    draft: Draft | Failure,
    reviewer: Reviewer | None = None,
    may_repair: bool = True,
) -> Answer:
    """Check a draft and label what passes."""
    evidence = assessment.evidence._replace(
        findings=[each for fact in assessment.facts for each in fact.findings]
    )
    if isinstance(draft, Failure):
        announce(run, draft)
        return fall_back(run, evidence)
    draft = drafts.cleaned(draft, source_text(run, assessment))
    blocks = draft.blocks[: drafts.MOST_BLOCKS]
    body = [line for _, lines in drafts.lined(blocks) for line in lines]
    stated = drafts.gap_lines(draft.gaps)
    assessment = _with_asked(assessment, body)
    topics = {
        fact.topic: Line(drafts.clean(fact.topic), context=TOPIC)
        for fact in _cited_facts(assessment, body)
        if fact.standing == "disputed"
        and fact.values[1:]
        and fact.topic
        and not checks.veto(fact.topic, (), run.given)
    }
    checked = check(run, assessment, [*body, *stated, *topics.values()], reviewer, may_repair)
    said = {line: checked.passed[line] for line in body if line in checked.passed}
    if draft.answered != "no" and not any(each.quotes or each.sums for each in said.values()):
        return fall_back(run, evidence)
    cited = {finding for each in said.values() for finding in each.cited}
    assessment = assessment.keeping({*cited, *chain(*checked.conflicts)})
    assessment = _with_conflicts(assessment, checked.conflicts)
    contradicting = [f for f in assessment.evidence.findings if f.quote in checked.contradicting]
    if draft.answered == "no" or (not contradicting and _gives_scopes(assessment, cited)):
        assessment = replace(assessment, facts=[replace(f, asked=False) for f in assessment.facts])
    labels = Labels(assessment, list(said.values()), contradicting, run.given)
    gaps = tuple(each.text for line, each in checked.passed.items() if line.context == GAP)
    if any(line not in checked.passed for line in checked.demanded):
        gaps += (run.phrase("part_unanswered"),)
    if draft.is_too_long:
        run.log.notice(run.phrase("cut_short"))
    falls_short = checked.demanded or draft.is_too_long
    answered = "partly" if draft.answered == "yes" and falls_short else draft.answered
    if answered != "no" and _lost_a_part(draft, body, checked):
        run.log.notice(run.phrase("part_removed"))
        answered = "partly"
    return Answer(
        parts=tuple(
            drafts.parts_of(blocks, {line: labels.statements[s] for line, s in said.items()})
        ),
        answered=answered,
        trust=tuple(_with_checked_topic(each, topics, checked) for each in standings(labels)),
        gaps=tuple(dict.fromkeys(gaps)),
        assessment=assessment,
    )


def _with_asked(assessment: Assessment, lines: list[Line]) -> Assessment:
    """Where one value is asked and no cited fact is marked, take the first with a direct answer."""
    cited = _cited_facts(assessment, lines)
    direct = next((fact for fact in cited if any(each.direct for each in fact.findings)), None)
    if not (assessment.has_one_value and direct) or any(fact.asked for fact in cited):
        return assessment
    return replace(assessment, facts=[replace(f, asked=f is direct) for f in assessment.facts])


def _gives_scopes(assessment: Assessment, cited: set[Finding]) -> bool:
    """Tell whether a broad question gets a value for each of several scopes, and so not one."""
    fact = assessment.asked
    if assessment.has_one_value or not fact or fact.standing != "scope":
        return False
    return sum(not cited.isdisjoint(value.findings) for value in fact.values) > 1


def _cited_facts(assessment: Assessment, lines: list[Line]) -> list[Fact]:
    cited = (assessment.findings.get(number) for line in lines for number in line.cites)
    return list(dict.fromkeys(assessment.fact_of[finding] for finding in cited if finding))


def _with_checked_topic(trust: Trust, topics: dict[str, Line], checked: Checked) -> Trust:
    said = checked.passed.get(topics.get(trust.topic, Line("")))
    return replace(trust, topic=said.text if said and not said.quotes else "")


def _lost_a_part(draft: Draft, body: list[Line], checked: Checked) -> bool:
    """Tell whether the opening statement, a step or a cell failed for good."""
    essential = [line for line in body if line.cites][:1]
    for block, lines in drafts.lined(draft.blocks[: drafts.MOST_BLOCKS]):
        if block.kind in ESSENTIAL:
            essential += (
                lines if isinstance(block, ProseDraft) else [each for each in lines if each.cites]
            )
    return any(line not in checked.passed for line in essential)


def _with_conflicts(assessment: Assessment, pairs: list[tuple[Finding, Finding]]) -> Assessment:
    """Join the facts that a reviewer found at odds, so that both sides are shown."""
    for pair in pairs:
        ours, theirs = (assessment.fact_of[finding] for finding in pair)
        if assessment.value_of[pair[0]] is assessment.value_of[pair[1]]:
            continue
        values = tuple(dict.fromkeys(ours.values + theirs.values))
        both = replace(ours, values=values, standing="disputed", asked=ours.asked or theirs.asked)
        facts = [
            both if fact is ours else fact
            for fact in assessment.facts
            if fact is ours or fact is not theirs
        ]
        assessment = replace(assessment, facts=facts)
    return assessment
