"""Telling a disagreement from two statements about different things, and showing both sides."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from twosource.agent.evidence import agreement, checks
from twosource.agent.evidence.findings import Answer, Dispute, Finding, Quote
from twosource.agent.text import figures, names, words

MOST_SIDES = 3
RELATED, SAME_WORDS, ON_QUESTION = 0.5, 0.8, 0.75  # shares of words
OUTDATED_AFTER = timedelta(days=180)

MEASURES = {"number", "percent", "money", "fraction"}
CONDITION = re.compile(
    r"\b(?:for|with|without|per|excluding|including|billed|if|für|mit|ohne|pro) (?:an? |the )?(\w+)"
    r"|\b(monthly|annual|annually|yearly|weekly|daily|monatlich|jährlich)\b"
)
ASKS_FIGURE = re.compile(r"\b(?:how \w+|when|costs?|price|wie \w+|wann|kostet)\b", re.IGNORECASE)
ATTRIBUTION = re.compile(r"\b(?:[Aa]ccording to|[Ll]aut) [^,.]+")

Pair = tuple[Finding, Finding]
Clash = Literal["plain", "possible"]


def clash(a: Finding, b: Finding, question: str) -> Clash | None:
    """A plain clash needs no model to see it; a possible one is for the verifier to decide."""
    first, second = _wording(a), _wording(b)
    alike = max(words.share(set(first), set(second)), words.share(set(second), set(first)))
    asked = words.vocabulary(question)
    both_answer = len(asked) > 1 and all(
        words.share(asked, words.vocabulary(each.text)) >= ON_QUESTION for each in (a, b)
    )
    if (alike < RELATED and not both_answer) or not may_disagree(a, b):
        return None
    strange = [_strange_names(a, b), _strange_names(b, a)]
    if figures.compare(a.text, b.text) != "different":
        return "possible" if all(strange) or checks.is_reversed(a.text, b.text) else None
    one_subject = not (any(strange) or _other_conditions(a, b) or _swaps_a_word(first, second))
    # "Born in 1867" and "died in 1934" differ by one word, so only a question can excuse that.
    both_give_it = ASKS_FIGURE.search(question) and asked <= set(first) & set(second)
    is_plain = one_subject and not _other_editions(a, b) and (alike == 1 or both_give_it)
    return "plain" if is_plain else "possible"


def plainly_contradicts(quote: Quote, text: str) -> bool:
    """Whether a quote has a claim's words with another figure, or with a "not" between them."""
    theirs = Finding(text=quote.text, quotes=(quote,))
    page = quote.page.model_copy(update={"url": "", "title": "", "text": text})
    ours = Finding(text=text, quotes=(Quote(page=page, start=0, end=len(text)),))
    if words.share(set(_wording(ours)), set(words.terms(quote.framed))) < SAME_WORDS:
        return False
    return clash(ours, theirs, "") == "plain" or checks.is_reversed(text, quote.text)


def may_disagree(a: Finding, b: Finding) -> bool:
    """Rounding, other units, other periods and other years are no conflict, whoever says so."""
    if a.page.url == b.page.url or a.text == b.text:
        return False
    verdict = figures.compare(a.text, b.text)
    both_measure = all(MEASURES & {f.kind for f in figures.find(each.text)} for each in (a, b))
    return verdict == "different" or not both_measure


def candidates(answer: Answer, pool: Sequence[Finding]) -> list[Pair]:
    """Each finding that the answer rests on, against every other one."""
    used = list(dict.fromkeys(finding for claim in answer.claims for finding in _roots(claim)))
    others = [finding for finding in pool if finding not in used]
    return [(a, b) for i, a in enumerate(used) for b in (*used[i + 1 :], *others)]


def settle(answer: Answer, pairs: Iterable[Pair]) -> Answer:
    """Mark what is disputed, and move it to where both values stand side by side."""
    groups = _groups(pairs)
    # A side that is shown already has its second source.
    shown = {claim.text: claim for claim in answer.claims}
    disputes = [_dispute([shown.get(each.text, each) for each in group]) for group in groups]

    def dispute_of(claim: Finding) -> Dispute | None:
        texts = {root.text for root in _roots(claim)}
        found = zip(groups, disputes, strict=True)
        return next((d for group, d in found if texts & {each.text for each in group}), None)

    lead = (_leading(claim, dispute_of(claim)) for claim in answer.lead)
    return answer.changed(lambda claim: None if dispute_of(claim) else claim).but(
        lead=tuple(dict.fromkeys(lead)),
        table=answer.table
        and answer.table.changed(lambda cell: _marked(cell) if dispute_of(cell) else cell),
        disputes=tuple(disputes),
    )


def newest_first(sides: Iterable[Finding]) -> list[Finding]:
    return sorted(sides, key=_as_of, reverse=True)


def is_outdated(side: Finding, rivals: Iterable[Finding]) -> bool:
    newest = max(map(_as_of, rivals))
    return side.published is not None and newest - side.published >= OUTDATED_AFTER


def _leading(claim: Finding, dispute: Dispute | None) -> Finding:
    """The current value leads, whatever the writer chose."""
    if dispute is None:
        return claim
    if is_outdated(claim, dispute.sides):
        return dispute.sides[0]
    return _marked(claim)


def _marked(claim: Finding) -> Finding:
    if claim.is_derived:
        return claim.but(basis=tuple(root.but(label="disputed") for root in claim.basis))
    return claim.but(label="disputed")


def _groups(pairs: Iterable[Pair]) -> list[list[Finding]]:
    groups: list[list[Finding]] = []
    for pair in pairs:
        group = next((g for g in groups if any(_same_side(a, b) for a in pair for b in g)), None)
        if group is None:
            groups.append(group := [])
        group += [finding for finding in pair if finding not in group]
    return groups


def _dispute(findings: list[Finding]) -> Dispute:
    """One finding for each value, newest first. The first pair differs for certain."""
    sides = findings[:2]
    for finding in findings[2:]:
        same = next((i for i, side in enumerate(sides) if _same_side(finding, side)), None)
        if same is None:
            sides.append(finding)
        elif _as_of(finding) > _as_of(sides[same]):
            sides[same] = finding
    sides = newest_first(sides[:MOST_SIDES])
    return Dispute(topic=_topic(sides), sides=tuple(side.but(label="disputed") for side in sides))


def _as_of(finding: Finding) -> date:
    """A price list is seldom dated and usually kept up, so it counts as fairly recent."""
    if finding.published:
        return finding.published
    is_price = any(figure.kind == "money" for figure in figures.find(finding.text))
    return finding.page.read_at.date() - OUTDATED_AFTER if is_price else date.min


def _same_side(a: Finding, b: Finding) -> bool:
    if a.text == b.text:
        return True
    if figures.compare(a.text, b.text) == "same":
        return words.share(set(_wording(a)), set(_wording(b))) >= RELATED / 2
    differs = _strange_names(a, b) or checks.is_reversed(a.text, b.text)
    return not differs and agreement.repeats(a.text, b.text)


def _topic(sides: Sequence[Finding]) -> str:
    """The words that the sides share, so that no model's text is needed."""
    shared = set(_wording(sides[0])) & set(_wording(sides[1]))
    found = [word for word in words.WORD.findall(sides[0].text) if words.stem(word) in shared]
    return " ".join(list(dict.fromkeys(found))[:8]) or sides[0].text


def _roots(claim: Finding) -> tuple[Finding, ...]:
    return claim.basis or (claim,)


def _wording(finding: Finding) -> tuple[str, ...]:
    """The content words outside its figures."""
    return _words_beside_figures(finding.text)


@lru_cache(maxsize=1024)
def _words_beside_figures(text: str) -> tuple[str, ...]:
    for figure in reversed(figures.find(text)):
        if figure.kind != "name":
            text = f"{text[: figure.start]} {text[figure.end :]}"
    return tuple(words.terms(ATTRIBUTION.sub("", text)))


def _strange_names(a: Finding, b: Finding) -> bool:
    """Whether `a` names something, such as a plan or a region, that `b` does not."""
    theirs = _terms(f"{b.text}\n{b.quotes[0].heading}\n{b.page.title}")
    ours = names.find(ATTRIBUTION.sub("", a.text), around=f"{a.page.text}\n{b.page.text}")
    return any(words.stem(name[-1]) not in theirs for name in ours)


@lru_cache(maxsize=1024)
def _terms(text: str) -> frozenset[str]:
    return frozenset(words.terms(text))


def _other_editions(a: Finding, b: Finding) -> bool:
    """Python 3.11 against 3.12, or a nameless claim under "Acme Basic" against "Acme Pro"."""
    ours, theirs = (
        {(f.label, f.text) for f in figures.find(each.text) if f.label and not f.unit}
        for each in (a, b)
    )
    if {label for label, _ in ours - theirs} & {label for label, _ in theirs - ours}:
        return True
    if names.find(a.text) or names.find(b.text):
        return False
    first, second = (set(words.terms(each.quotes[0].heading or each.page.title)) for each in (a, b))
    return len(first & second) >= len(first - second) == len(second - first) == 1


def _other_conditions(a: Finding, b: Finding) -> bool:
    def conditions(text: str) -> frozenset[str]:
        return words.vocabulary(" ".join(x or y for x, y in CONDITION.findall(text)))

    return any(
        conditions(one.text) - words.vocabulary(other.text) - {"month", "monthl"}
        for one, other in ((a, b), (b, a))
    )


def _swaps_a_word(first: Sequence[str], second: Sequence[str]) -> bool:
    """As in "adult ticket" and "child ticket": each has its own word before the same one."""

    def modified(ours: Sequence[str], theirs: Sequence[str]) -> set[str]:
        return {word for before, word in pairwise(ours) if before not in theirs}

    return bool(modified(first, second) & modified(second, first))
