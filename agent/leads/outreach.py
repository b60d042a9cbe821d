"""A first email to a lead, drafted from its checked facts and our offer. Nothing is sent."""

from collections.abc import Sequence

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.statements import Statement
from twosource.agent.leads.criteria import Audience
from twosource.agent.leads.records import Company
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run

MOST_SENTENCES = 12


class EmailSentence(BaseModel, frozen=True):
    text: str
    facts: list[int] = []


class Email(BaseModel, frozen=True):
    subject: str
    paragraphs: list[list[EmailSentence]]


class EmailCheck(BaseModel, frozen=True):
    sound: list[int]


WRITER = Role("lead_email", "strong", Email, max_output_tokens=700)
VERIFIER = Role("lead_email_check", "strong", EmailCheck, max_output_tokens=100)


def draft(
    run: Run, company: Company, audience: Audience, facts: Sequence[Statement]
) -> tuple[list[list[Statement]], int]:
    """Return the subject and each paragraph, and how many sentences failed the checks."""
    ours = "\n".join([audience.typed, run.spec.question, *run.notes])
    said = WRITER.ask(run, company=company, ours=ours, facts=facts)
    numbered = dict(enumerate(facts, 1))

    def statement(sentence: EmailSentence) -> Statement:
        quotes = (q for n in sentence.facts if n in numbered for q in numbered[n].quotes)
        return Statement(text=checks.tidy(sentence.text), quotes=tuple(dict.fromkeys(quotes)))

    cited = [number for block in said.paragraphs for each in block for number in each.facts]
    blocks = [[EmailSentence(text=said.subject, facts=cited)], *said.paragraphs]
    paragraphs = [[statement(each) for each in block if each.text.strip()] for block in blocks]
    written = [each for block in paragraphs for each in block]
    given = f"{ours}\n{company.identity.name}"
    unvetoed = [s for s in written[:MOST_SENTENCES] if not checks.veto(s.text, s.quotes, given)]
    sound = VERIFIER.ask(run, company=company, ours=ours, sentences=unvetoed).sound
    kept = [each for number, each in enumerate(unvetoed, 1) if number in sound]
    for each in written:
        if each not in kept:
            run.log.reject(each.text, "neither the lead's pages nor the audience support it")
    return [[s for s in block if s in kept] for block in paragraphs], len(written) - len(kept)
