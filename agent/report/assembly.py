"""Putting the report together."""

from twosource.agent.evidence.findings import Answer
from twosource.agent.report.citations import Citations
from twosource.agent.report.layout import Layout
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Report, Status
from twosource.storage.runs import FindingRow


def assemble(run: Run, answer: Answer) -> tuple[Report, list[FindingRow]]:
    """The report, and the spans behind it for storage."""
    citations = Citations(answer.claims, run.earlier.numbers)
    status, notices, usage = _status(run, answer), list(run.notices), run.journal.usage()
    report = Report(
        run_id=run.id,
        question=run.asked,
        method=run.method,
        status=status,
        markdown=Layout(run, answer, citations).markdown(status, notices, usage),
        claims=citations.claims(),
        conflicts=[citations.conflict(dispute) for dispute in answer.disputes],
        gaps=list(answer.gaps),
        rejected=sorted(set(run.rejected), key=lambda each: (each.text, each.reason)),
        sources=citations.sources(),
        notices=notices,
        attachments=list(answer.attachments),
        usage=usage,
    )
    return report, citations.rows()


def _status(run: Run, answer: Answer) -> Status:
    if answer.claims or answer.appendices or answer.remark or (answer.body and not answer.is_empty):
        return "partial" if run.status == "failed" else run.status  # only a part of it failed
    return "nothing_found" if run.status == "complete" else run.status
