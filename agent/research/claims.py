"""Splitting a pasted text into claims that can each be checked."""

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.research.plan import Question
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, step
from twosource.agent.text import addresses, figures, spans, words

FROM_THE_TEXT = 0.6  # the share of a claim's words that the text must have


class Checkable(BaseModel, frozen=True):
    claim: str
    query: str = ""


class ClaimList(BaseModel, frozen=True):
    language: str
    claims: list[Checkable]


SPLITTER = Role("claims", "fast", ClaimList, max_output_tokens=900)


@step
def split(run: Run, asked: Question) -> ClaimList:
    return SPLITTER.ask(run, text=asked.text)


def claims_in(run: Run, text: str) -> list[Checkable]:
    """The model's split, if it keeps to the text. Otherwise each sentence is a claim."""
    listed = split(run, Question(text=text)) if run.config.has_model else None
    if isinstance(listed, Failure):
        run.notice(listed.message, "partial")
    if not isinstance(listed, ClaimList):
        return _sentences(text)
    run.settle_language(listed.language)
    claims = [
        Checkable(claim=checks.tidy(each.claim), query=checks.tidy(each.query)[:300])
        for each in listed.claims
    ]
    if not all(_keeps_to(each.claim, text) for each in claims):
        return _sentences(text)
    covered = "\n".join(each.claim for each in claims)
    left_out = [each for each in _sentences(text) if figures.missing(each.claim, covered)]
    return list(dict.fromkeys(claims + left_out))


def _keeps_to(claim: str, text: str) -> bool:
    return (
        words.share(words.vocabulary(claim), words.vocabulary(text)) >= FROM_THE_TEXT
        and not checks.invention(claim, text)
        and not checks.name_fault(claim, text)
        and not any(checks.is_reversed(claim, each.claim) for each in _sentences(text))
    )


def _sentences(text: str) -> list[Checkable]:
    for url in addresses.urls(text):
        text = text.replace(url, "")
    found = (checks.tidy(span.of(text)) for span in spans.sentences(text))
    return [Checkable(claim=each) for each in dict.fromkeys(found) if len(words.terms(each)) > 1]
