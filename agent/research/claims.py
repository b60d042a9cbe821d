"""Splitting a text into claims that can each be checked."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.runtime.roles import Role, chars_that_fit, shrink_until_fits
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.step import Failure, announce, attempt
from twosource.agent.text import addresses, figures, names, spans, words
from twosource.integrations.pages import Page

MOST_CLAIMS = 8
LONGEST_DOCUMENT = 40_000
FROM_THE_TEXT = 0.6  # the share of a claim's words that the text must have


class Checkable(BaseModel, frozen=True):
    claim: str
    query: str = ""


class ClaimList(BaseModel, frozen=True):
    language: str
    source: Literal["message", "document"] = "message"
    claims: list[Checkable]


class Claims(NamedTuple):
    text: str  # that they were taken from
    claims: list[Checkable]


SPLITTER = Role("claims", "fast", ClaimList, max_output_tokens=900)


def claims_in(run: Run, documents: Sequence[Page]) -> Claims:
    """Return the message's claims, or those of the documents that it hands over.

    The model's split counts if it keeps to the text. Otherwise each sentence is a claim.
    """
    whole = "\n".join(page.text for page in documents)
    listed = attempt(run, _split, run, whole) if run.config.has_model else None
    if isinstance(listed, Failure):
        announce(run, listed)
    if not isinstance(listed, ClaimList):
        run.settle_language()
        text = run.question if _sentences(run.question) or not whole else whole
        return Claims(text, _sentences(text))
    run.settle_language(listed.language)
    text = whole if whole and listed.source == "document" else run.question
    claims = [
        Checkable(claim=checks.tidy(each.claim, text), query=checks.tidy(each.query)[:300])
        for each in listed.claims
    ]
    kept = [each for each in claims if _keeps_to(each.claim, f"{text}\n{run.today.year}")]
    if text is not run.question:
        return Claims(text, kept)
    if kept != claims:
        return Claims(text, _sentences(text))
    covered = "\n".join(each.claim for each in claims)
    left_out = [each for each in _sentences(text) if figures.missing(each.claim, covered)]
    return Claims(text, list(dict.fromkeys(claims + left_out)))


def _split(run: Run, document: str) -> ClaimList:
    def ask(room: float) -> ClaimList:
        chars = int(min(chars_that_fit(run, SPLITTER), LONGEST_DOCUMENT) * room)
        listed = SPLITTER.ask(run, text=run.question, document=document[:chars], most=MOST_CLAIMS)
        if listed.source == "document" and len(document) > chars:
            run.log.notice(
                run.phrase("partly_read", read=1, parts=-(-len(document) // chars)), "partial"
            )
        return listed

    return shrink_until_fits(run, ask)


def _keeps_to(claim: str, text: str) -> bool:
    """The user must get a verdict on their own claim, and not on one that a model mended."""
    return (
        words.share(words.vocabulary(claim), words.vocabulary(text)) >= FROM_THE_TEXT
        and not checks.veto(claim, (), text)
        and not names.stranger(claim, text)
        and not any(checks.is_reversed(claim, each.claim) for each in _sentences(text))
    )


def _sentences(text: str) -> list[Checkable]:
    for url in addresses.urls(text):
        text = text.replace(url, "")
    found = (checks.tidy(span.of(text), text) for span in spans.sentences(text))
    return [Checkable(claim=each) for each in dict.fromkeys(found) if len(words.terms(each)) > 1]
