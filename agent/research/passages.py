"""Ranking the pages' sentences for a question, without a language model."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from twosource.agent.evidence.independence import site_of
from twosource.agent.evidence.pages import indexed_sentences
from twosource.agent.evidence.quotes import Quote
from twosource.agent.runtime.run import Run
from twosource.agent.text import figures, languages, names, ranking, spans, words
from twosource.agent.text.spans import Span
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.reranker import Reranker

BY_KEYWORDS = "Passages were ranked by keywords instead."
RELEVANT = 12
SHORTLIST = 40  # passages that are weighed, out of the best by keywords
SHORTEST = 15
ON_TOPIC = 0.6  # the share of the question's words in a page, and in a passage ranked by keywords
FRAME_WEIGHT = 0.25  # of words in the title, heading and table header
KEYWORD_WEIGHT = 0.25  # beside the cross-encoder, which a good title alone can sway

# Points, on the cross-encoder's scale of about -10 to 10.
LEAST = 0.0
BEST_BY_KEYWORDS = 8.0
MARGIN = 6.0  # how far a passage may lie behind the best
WRONG_KIND = 4.0  # no date for "when", no number for "how many", no name for "who"
VAGUE = 2.0  # it does not stand alone, or is not plainly about the year asked for
A_YEAR_OLD, MOST_YEARS = 1.5, 3
SAME_SITE = 1.5

ENDS_SENTENCE = re.compile(r"[.!。！।][\"'”’»)」』]*(?:\[\w{1,3}\])*$")
ASKS = re.compile(r"[?？؟][\"'”’»)]*$")
ELLIPSIS = re.compile(r"…|\.\.\.|\. \. \.")
SEPARATOR = re.compile(r" [|·•»›>] ")
STARTS_MIDWAY = re.compile(r"[a-z]+ |[\"”)\],;] ")
POINTS_BACK = re.compile(
    r"(?:It|Its|He|His|She|Her|They|Their|This(?! year| month| week)|That|These|Those|Both|But|And"
    r"|However|Instead|Then|Others|In contrast|The (?:latter|former))\b"
)
ASKS_DATE = re.compile(r"^when\b|\b(?:what|which) (?:year|date|day)\b", re.IGNORECASE)
ASKS_NUMBER = re.compile(
    r"\bhow (?:many|much|long|old|far|tall|high|big|deep)\b|\b(?:price|cost)s?\b", re.IGNORECASE
)
ASKS_NAME = re.compile(r"^who\b", re.IGNORECASE)
ABOUT_NOW = re.compile(
    r"\b(?:latest|newest|current(?:ly)?|recent(?:ly)?|now|today|upcoming|next|so far|prices?|costs?"
    r"|this (?:year|month|week|season)|(?:is|are|has|have|'s) the (?:\S+ )?(?:most|\w{2,}est)"
    r"|how many .* (?:has|have|are))\b",
    re.IGNORECASE,
)
THIS_YEAR = re.compile(r"\bthis year(?:['’]s)?", re.IGNORECASE)
ABOUT_TO_COME = re.compile(r"\b(?:upcoming|next|this year)\b", re.IGNORECASE)
CLAIMS_TO_BE_NEW = re.compile(r"\b(?:latest|(?:recent|current)(?:ly)?)\b", re.IGNORECASE)
MANNER = re.compile(
    "|".join(each.pattern for each in (ASKS_NUMBER, THIS_YEAR, CLAIMS_TO_BE_NEW)), re.IGNORECASE
)
YEAR = re.compile(r"\b(?:19|20)\d\d\b")

Scores = dict[Quote, float]


def relevant(run: Run, pages: Sequence[Page]) -> list[Quote]:
    """Return the passages that answer the question, best first, repeats included."""
    question = THIS_YEAR.sub(str(run.today.year), run.question)
    shortlist = _by_keywords(question, [page for page in pages if _is_about(run.question, page)])
    scores = _by_meaning(run, question, shortlist)
    if scores is None:
        scores = {q: score for q, score in shortlist.items() if _covers(run.question, q)}
    weighed = {
        quote: score - _faults(run.question, quote) - _staleness(run, quote)
        for quote, score in scores.items()
    }
    return _spread(weighed)


def _is_about(question: str, page: Page) -> bool:
    """A page with most of the question's words, and half of its names."""
    has = set(words.terms(f"{page.title} {site_of(page.url)}"))
    has = has.union(*(terms for _, terms in indexed_sentences(page)))
    named = [name for name in names.find(question) if not name[0].isupper()]  # US is United States
    if words.share(_subject(question), has) < ON_TOPIC:
        return False
    whole = {names.whole(word) for name in named for word in name}
    there = words.WORD.findall(f"{page.title} {site_of(page.url)} {page.text}") if named else []
    return not named or words.share(whole, set(map(names.whole, set(there)))) >= 0.5


def _covers(question: str, quote: Quote) -> bool:
    return words.share(_subject(question), set(words.terms(quote.framed))) >= ON_TOPIC


def _subject(question: str) -> set[str]:
    """The question's words, without those that an answer seldom repeats."""
    bare = MANNER.sub(" ", question)
    return set(words.terms(bare, languages.guess(question)) or words.terms(question))


def _statements(page: Page) -> Iterator[Span]:
    """What can be read alone: whole sentences, with the one before if they point back to it."""
    text = page.text
    previous: Span | None = None
    for span, _ in indexed_sentences(page):
        if not _is_statement(text, span):
            previous = None
            continue
        leans = previous and POINTS_BACK.match(text, span.start)
        if previous and leans and text[previous.end : span.start] in (" ", "\n"):
            joined = Span(previous.start, span.end)
            yield joined if joined.end - joined.start <= spans.LONGEST_SENTENCE else span
        else:
            yield span
        previous = span


def _is_statement(text: str, span: Span) -> bool:
    said = span.of(text)
    if spans.is_heading(text, span) or ASKS.search(said) or ELLIPSIS.search(said):
        return False
    before = text[max(span.start - 12, 0) : span.start]
    opens_line = before.removesuffix("- ")[-1:] in ("", "\n")
    is_line = opens_line and text[span.end : span.end + 1] in ("", "\n")
    if said.startswith("|"):
        is_header = said == spans.table_header(text, span.start)
        return is_line and (not is_header or _has_amount(said))
    if ENDS_SENTENCE.search(said):
        follows_stop = spans.FULL_STOP.search(f"{before[-8:]} ") is not None
        return len(said) >= SHORTEST and (opens_line or follows_stop)
    if not is_line or said.endswith(":") or len(SEPARATOR.findall(said)) > 2:
        return False
    is_prose = len(said) >= 50 and sum(map(str.istitle, said.split())) * 2 < len(said.split())
    return is_prose or ": " in said or _has_amount(said)


def _has_amount(text: str) -> bool:
    """A bare year is none, since titles are full of them."""
    return any(
        figure.kind != "name" and not YEAR.fullmatch(figure.text) and re.search(r"\d", figure.text)
        for figure in figures.find(text)
    )


def _in_context(quote: Quote) -> str:
    """A row means little without its header, and a sentence may leave its subject to the title."""
    frame = (quote.page.title, quote.heading, quote.table_header, quote.text)
    return " ".join(dict.fromkeys(filter(None, frame)))


def _by_keywords(question: str, pages: Sequence[Page]) -> Scores:
    wanted = set(words.terms(CLAIMS_TO_BE_NEW.sub(" ", question)))  # old pages say so too
    quotes, own, framed = [], [], []
    for page in pages:
        language = languages.guess(page.text)
        for span in _statements(page):
            quotes.append(quote := Quote(page=page, start=span.start, end=span.end))
            own.append(words.terms(quote.text, language))
            framed.append(words.terms(_in_context(quote), language))
    both = zip(quotes, ranking.bm25(wanted, own), ranking.bm25(wanted, framed), strict=True)
    scored = [(quote, alone + FRAME_WEIGHT * in_frame) for quote, alone, in_frame in both]
    best = sorted(scored, key=lambda pair: -pair[1])[:SHORTLIST]
    return {quote: BEST_BY_KEYWORDS * score / best[0][1] for quote, score in best if score}


def _by_meaning(run: Run, question: str, shortlist: Scores) -> Scores | None:
    """The cross-encoder knows only English."""
    quotes = [q for q in shortlist if languages.guess(q.page.text) == languages.ENGLISH]
    is_english = languages.guess(question) == languages.ENGLISH and len(quotes) * 2 > len(shortlist)
    if not is_english or (reranker := _reranker(run)) is None:
        return None
    scores = reranker.scores(question, [_in_context(quote) for quote in quotes])
    return {
        quote: score + KEYWORD_WEIGHT * shortlist[quote]
        for quote, score in zip(quotes, scores, strict=True)
        if score >= LEAST
    }


def _reranker(run: Run) -> Reranker | None:
    """Return the ranking model, unless it is off or cannot be had in half of the time left."""
    if run.reranker is None:
        return None
    try:
        return run.reranker.get((run.config.max_seconds - run.budget.elapsed) / 2, run.is_stopped)
    except ServiceError as error:
        run.log.notice(f"{error} {BY_KEYWORDS}")
        return None


def _faults(question: str, quote: Quote) -> float:
    is_untidy = (
        POINTS_BACK.match(quote.text)
        or STARTS_MIDWAY.match(quote.text)
        or (SEPARATOR.search(quote.text) and not quote.table_header)
    )
    lacks_year = any(year not in quote.framed for year in YEAR.findall(question))
    return WRONG_KIND * (not _can_answer(question, quote)) + VAGUE * (bool(is_untidy) + lacks_year)


def _can_answer(question: str, quote: Quote) -> bool:
    """Whether a passage adds the kind of thing that was asked for."""
    asked = set(words.terms(question))
    new = [figure for figure in figures.find(quote.text) if figure.text not in question]
    if ASKS_DATE.search(question):
        return any(f.kind in ("date", "time") or YEAR.fullmatch(f.text) for f in new)
    if ASKS_NUMBER.search(question):
        return any(f.kind not in ("date", "name") and not YEAR.fullmatch(f.text) for f in new)
    if ASKS_NAME.search(question):
        given = names.find(quote.text, quote.page.text)
        return any(words.stem(word) not in asked for name in given for word in name)
    return bool(set(words.terms(quote.text)) - asked)


def _staleness(run: Run, quote: Quote) -> float:
    """For a question about the present: by the passage's last year, or else its page's date."""
    if not ABOUT_NOW.search(run.question) or YEAR.search(run.question):
        return 0.0
    ends = [date(int(year), 12, 31) for year in YEAR.findall(quote.text)]
    known = [day for day in (max(ends, default=None), quote.page.dated) if day]
    if ABOUT_TO_COME.search(run.question) and ends and max(ends) < run.today:
        return A_YEAR_OLD * MOST_YEARS
    years = (run.today - min(known)).days / 365 if known else 1
    return A_YEAR_OLD * min(max(years, 0), MOST_YEARS)


def _spread(scores: Scores) -> list[Quote]:
    """Best first, where each passage of a site sets that site's next one back."""
    least = max(scores.values(), default=0) - MARGIN
    left = [quote for quote, score in scores.items() if score >= least]
    chosen: list[Quote] = []
    taken: Counter[str] = Counter()
    while left and len(chosen) < RELEVANT:
        best = max(left, key=lambda q: scores[q] - SAME_SITE * taken[site_of(q.page.url)])
        chosen.append(best)
        taken[site_of(best.page.url)] += 1
        left = [quote for quote in left if not quote.overlaps(best)]
    return chosen
