"""What code can tell from wording alone. These rules serve only where there is no model."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise

from twosource.agent.evidence import checks
from twosource.agent.evidence.independence import are_independent
from twosource.agent.evidence.pages import alike
from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import figures, languages, names, words
from twosource.integrations.pages import Page

SAME_POINT, SAME_WORDS = 0.75, 0.8  # shares of words
OUTDATED_AFTER = timedelta(days=180)

DOUBT = re.compile(
    r"\b(?:myth|wrongly|false|claim|rumou?r|hoax|alleged|mistaken|misconception|debunk|denied"
    r"|believed|supposed|angeblich|fälschlich)",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"\b(?:for|with|without|per|excluding|including|billed|if|für|mit|ohne|pro) (?:an? |the )?(\w+)"
    r"|\b(monthly|annual|annually|yearly|weekly|daily|monatlich|jährlich)\b"
)
ASKS_FIGURE = re.compile(r"\b(?:how \w+|when|costs?|price|wie \w+|wann|kostet)\b", re.IGNORECASE)
ATTRIBUTION = re.compile(r"\b(?:[Aa]ccording to|[Ll]aut) [^,.]+")


def second_source(quote: Quote, pages: Iterable[Page]) -> Quote | None:
    """Return an independent sentence that plainly says the same."""
    others = [page for page in pages if page.url != quote.page.url]
    likely = alike([quote.text], others, SAME_POINT)
    return next(
        (q for q in likely if plainly_says(q, quote.text) and are_independent(q, quote)), None
    )


def plainly_says(quote: Quote, text: str) -> bool:
    """Tell whether a quote has all of a text's words and figures, and its names whole and in order.

    It may have no "not" or doubt of its own.
    """
    language = languages.guess(text)
    ours, theirs = words.terms(text, language), words.terms(quote.text, language)
    negations = {words.stem(word, language) for word in languages.negations(language)}
    small = languages.stopwords(language)
    found = (word for word in words.WORD.findall(text) if word.lower() not in small)
    named = dict.fromkeys(names.whole(word) for word in found if word[0].isupper())
    there = (names.whole(word) for word in words.WORD.findall(quote.text))
    return (
        words.vocabulary(text) <= set(theirs)
        and not (set(ours) ^ set(theirs)) & negations
        and bool(DOUBT.search(text)) == bool(DOUBT.search(quote.text))
        and list(named) == list(dict.fromkeys(word for word in there if word in named))
        and not checks.veto(text, [quote])
    )


def plainly_contradicts(quote: Quote, text: str) -> bool:
    """Tell whether a quote has a claim's words with another figure, or with a "not" added."""
    page = quote.page.model_copy(update={"url": "", "title": "", "text": text})
    ours = Quote(page=page, start=0, end=len(text))
    if words.share(set(_wording(text)), set(words.terms(quote.framed))) < SAME_WORDS:
        return False
    is_reversed = checks.is_reversed(text, quote.text) and not _strange_names(ours, quote)
    return is_reversed or plainly_differ(ours, quote, "")


def plainly_differ(a: Quote, b: Quote, question: str) -> bool:
    """Tell whether two pages give other figures for one subject, in nearly the same words."""
    if a.page.url == b.page.url or figures.compare(a.text, b.text) != "different":
        return False
    first, second = _wording(a.text), _wording(b.text)
    are_alike = set(first) <= set(second) or set(second) <= set(first)
    # "Born in 1867" and "died in 1934" differ by one word, so only a question can excuse that.
    asked = words.vocabulary(question)
    both_give_it = ASKS_FIGURE.search(question) and asked <= set(first) & set(second)
    return bool(first and second and (are_alike or both_give_it)) and not (
        _strange_names(a, b)
        or _strange_names(b, a)
        or _other_conditions(a.text, b.text)
        or _other_editions(a, b)
        or _swaps_a_word(first, second)
    )


def distinct(quotes: Iterable[Quote]) -> list[Quote]:
    """Return the quotes that say something which those before them do not."""
    kept: list[Quote] = []
    for quote in quotes:
        if not any(_repeats(quote.text, other.text) for other in kept):
            kept.append(quote)
    return kept


def as_of(quote: Quote) -> date:
    """Return a quote's date. A price list is seldom dated and usually kept up, so it is recent."""
    if quote.page.dated:
        return quote.page.dated
    is_price = any(figure.kind == "money" for figure in figures.find(quote.text))
    return quote.page.read_at.date() - OUTDATED_AFTER if is_price else date.min


def is_older(quote: Quote, other: Quote) -> bool:
    return quote.page.dated is not None and as_of(other) - quote.page.dated >= OUTDATED_AFTER


def _repeats(text: str, earlier: str) -> bool:
    shared = words.share(words.vocabulary(text), words.vocabulary(earlier))
    return text == earlier or (shared >= SAME_POINT and not figures.missing(text, earlier))


@lru_cache(maxsize=1024)
def _wording(text: str) -> tuple[str, ...]:
    """Return the content words outside a text's figures."""
    for figure in reversed(figures.find(text)):
        if figure.kind != "name":
            text = f"{text[: figure.start]} {text[figure.end :]}"
    return tuple(words.terms(ATTRIBUTION.sub("", text)))


def _strange_names(a: Quote, b: Quote) -> bool:
    """Tell whether `a` names something, such as a company, plan or region, that `b` does not."""
    theirs = set(map(names.whole, words.WORD.findall(f"{b.text} {b.heading} {b.page.title}")))
    ours = names.find(ATTRIBUTION.sub("", a.text), around=f"{a.page.text}\n{b.page.text}")
    opening = words.WORD.findall(a.text)[:1]  # a capital there may be a name, so it must match too
    ours += [opening] if opening and words.terms(opening[0]) and opening[0].isalpha() else []
    return any(names.whole(name[-1]) not in theirs for name in ours)


def _other_editions(a: Quote, b: Quote) -> bool:
    """Python 3.11 against 3.12, or a nameless claim under "Acme Basic" against "Acme Pro"."""
    ours, theirs = (
        {(f.label, f.text) for f in figures.find(each.text) if f.label and not f.unit}
        for each in (a, b)
    )
    if {label for label, _ in ours - theirs} & {label for label, _ in theirs - ours}:
        return True
    if names.find(a.text) or names.find(b.text):
        return False
    first, second = (set(words.terms(each.heading or each.page.title)) for each in (a, b))
    return len(first & second) >= len(first - second) == len(second - first) == 1


def _other_conditions(a: str, b: str) -> bool:
    def conditions(text: str) -> frozenset[str]:
        return words.vocabulary(" ".join(x or y for x, y in CONDITION.findall(text)))

    return any(
        conditions(one) - words.vocabulary(other) - {"month"} for one, other in ((a, b), (b, a))
    )


def _swaps_a_word(first: Sequence[str], second: Sequence[str]) -> bool:
    """As in "adult ticket" and "child ticket": each has its own word before the same one."""

    def modified(ours: Sequence[str], theirs: Sequence[str]) -> set[str]:
        return {word for before, word in pairwise(ours) if before not in theirs}

    return bool(modified(first, second) & modified(second, first))
