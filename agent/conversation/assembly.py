"""Putting the report together, and storing it."""

from twosource.agent.conversation import stored
from twosource.agent.evidence import checks
from twosource.agent.report import markdown
from twosource.agent.report.answer import Answer
from twosource.agent.report.citations import Citations
from twosource.agent.report.layout import Outcome, lay_out
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Report, Status
from twosource.agent.text import names
from twosource.storage import runs


def conclude(run: Run, answer: Answer) -> Report:
    """Lay out the answer, store it with its facts and quotes, and return its report."""
    db, log = run.db, run.log
    if answer.answered != "yes" or answer.gaps:
        for sentence in log.excuses:
            log.notice(sentence, "partial")
        for sentence in log.caveats:
            log.notice(sentence)
    earlier = db.wait(runs.findings(db, run.spec.id))  # those of the runs that it follows
    citations = Citations(answer.claims, {found.url: found.source for _, found in earlier})
    outcome = Outcome(
        log.language, _status(run, answer), list(log.notices), _tried(run), run.journal.usage()
    )
    document = lay_out(answer, citations, outcome)
    report = Report(
        run_id=run.spec.id,
        question=run.spec.question,
        method=log.method,
        status=outcome.status,
        answered=answer.answered,
        markdown=markdown.render(document),
        claims=citations.claims(),
        conflicts=citations.conflicts(answer.trust, run.spec.question),
        gaps=list(answer.gaps),
        rejected=sorted(set(log.rejected), key=lambda each: (each.text, each.reason)),
        sources=citations.sources(),
        notices=list(outcome.notices),
        attachments=list(answer.attachments),
        usage=outcome.usage,
        watch=answer.watch,
    )
    ending = runs.Ending(
        status="remark" if answer.remark else report.status,
        report=stored.report_json(db, report),
        document=document.model_dump_json(),
        facts=stored.facts_json(answer.assessment),
    )
    db.wait(runs.finish(db, run.spec.id, ending, citations.rows(), *answer.writes))
    return report


def _status(run: Run, answer: Answer) -> Status:
    status = run.log.status
    if answer.claims or answer.appendices or answer.answered != "no":
        return "partial" if status == "failed" else status  # only a part of it failed
    return "nothing_found" if status == "complete" else status


def _tried(run: Run) -> list[str]:
    """Return the queries that can be shown. A model wrote some, so they are checked too."""
    return [
        query
        for query in dict.fromkeys(run.log.queries)
        if not checks.veto(query, (), run.given) and not names.stranger(query, run.given)
    ]
