"""What code can tell about a model's text: vetoes, which are final, and doubts, for a judge."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from twosource.agent.evidence.quotes import Quote
from twosource.agent.text import addresses, figures, languages, names, words
from twosource.agent.text.figures import Figure

LONGEST_STATEMENT = 700

QUOTATION = re.compile(  # after a digit, " means inches
    r"(?<!\d)\"([^\"]+)\"|[“„]([^“”]+)[”“]|[«»]([^«»]+)[»«]|[「『]([^」』]+)[」』]"
    r"|(?<!\w)['‘‚]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’‘](?!\w)"
)
CITATION_MARK = re.compile(r" ?\[+\^?[A-Za-z]?\d+(?:\s*[,;–-]\s*[A-Za-z]?\d+)*\]+(?:\([^)\s]*\))?")
TOKEN_BEFORE = re.compile(r"\w[\w\[\]()]*(?: ?= ?)?$")
BOLD = re.compile(r"(?<![\w*])\*\*(?=[^\s/*])([^*]*[^\s/(*])\*\*(?![\w/])")
STARS = re.compile(r"[\w/]{0,30}\*\*[\w/]{0,30}")
TRUST_MARK = re.compile("[†‡✓✔☑✅]")
PROMPT_TAG = re.compile(r"</(?:page|quote|evidence|facts|findings|claims|answer|text)>\s*$")
INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def tidy(text: str, source: str = "") -> str:
    """Return a model's text as one line, without citation marks: only code numbers sources.

    What only looks like a mark stays, if the `source` has that token: "argv[1]", "**kwargs".
    """

    def index(mark: re.Match[str]) -> str:
        before = TOKEN_BEFORE.search(mark.string[max(mark.start() - 30, 0) : mark.start()])
        is_attached = before and (mark[0][0] == "[" or before[0].endswith("="))
        return mark[0] if before and is_attached and before[0] + mark[0] in source else ""

    def stars(token: re.Match[str]) -> str:
        bare = token[0].replace("**", "")
        return token[0] if bare and token[0] in source else bare

    line = INVISIBLE.sub("", " ".join(text.split())).encode(errors="ignore").decode()
    line = PROMPT_TAG.sub("", line)  # a small model copies on past the end of its material
    return STARS.sub(stars, BOLD.sub(r"\1", CITATION_MARK.sub(index, line))).strip()


def without_trust_marks(text: str) -> str:
    return TRUST_MARK.sub("", text).strip()


def veto(text: str, quotes: Sequence[Quote], given: str = "") -> str | None:
    """Return the first address, figure or quotation of a text that has no origin, as a reason.

    `given` is what the user typed. A text that cites nothing has no other origin.
    """
    if len(text) > LONGEST_STATEMENT:
        return "it is too long to check as one statement"
    evidence = _framed(quotes)
    for address in addresses.find(text):
        known = " ".join([evidence, given, *(quote.page.url for quote in quotes)])
        if not addresses.is_among(address, known):
            return f"the address {address} is not in the quote"
    for figure in unquoted(text, quotes, given):
        if not _names_subject(figure, quotes) and not _counts_sources(figure, text, quotes):
            return f"the figure {figure.text} is not in the quote"
    for quotation in (match[0] for match in QUOTATION.finditer(text)):
        places = (evidence, given, *(quote.page.text for quote in quotes))
        if not any(words.holds(place, quotation) for place in places):
            return f"the quotation {quotation} is not on the page"
    return None


def doubts(text: str, quotes: Sequence[Quote], given: str = "") -> Iterator[str]:
    """Yield what looks wrong with a text that passed the veto. Only a model can settle these."""
    if not quotes:
        return
    for figure in figures.missing(text, _framed(quotes)):
        is_given = figure not in figures.missing(text, given)
        origin = ", only from the user or the calendar" if is_given else ""
        yield f"{figure.text} is in no quote{origin}"
    if any(languages.guess(text) != languages.guess(quote.page.text) for quote in quotes):
        return  # words cannot be compared across languages
    pages = (f"{quote.page.url} {quote.page.title} {quote.page.text}" for quote in quotes)
    if name := names.stranger(text, "\n".join([given, *pages])):
        yield f"the name {name} is not on the page"
    if all(is_reversed(text, quote.text) for quote in quotes):
        yield "it differs from its quote by a negation"


def unquoted(text: str, quotes: Sequence[Quote], given: str) -> list[Figure]:
    """Return the text's figures that are neither quoted nor given."""
    absent = figures.missing(text, _framed(quotes))
    return [figure for figure in figures.missing(text, given) if figure in absent] if absent else []


def is_reversed(a: str, b: str) -> bool:
    """Tell whether one text has "X not Y" where the other, with no negation at all, has "X Y"."""
    language = languages.guess(b)
    marks = {words.stem(word, language) for word in languages.negations(language)}
    both = [
        words.terms(re.sub(r"n['’]t\b", " not", re.sub(r"(?i)\bnot only\b", "", text)), language)
        for text in (a, b)
    ]
    for negated, plain in (both, both[::-1]):
        around = {
            (before, after)
            for before, word, after in zip(negated, negated[1:], negated[2:], strict=False)
            if word in marks
        }
        if not marks & set(plain) and around & set(pairwise(plain)):
            return True
    return False


def _framed(quotes: Sequence[Quote]) -> str:
    return "\n".join(quote.framed for quote in quotes)


def _names_subject(figure: Figure, quotes: Sequence[Quote]) -> bool:
    """Tell whether it is part of a name that a cited page has, like "3D" or "Level 2"."""
    if figure.is_id or (figure.kind != "name" and (figure.unit or not figure.label)):
        return False
    name = figure.text if figure.kind == "name" else f"{figure.label} {figure.text}"
    return any(words.holds(quote.page.text, name) for quote in quotes)


def _counts_sources(figure: Figure, text: str, quotes: Sequence[Quote]) -> bool:
    """Tell whether it counts the quotes that each give the text other figures.

    "$3,500 to $4,500, according to two van lines" is such a count.
    """
    if figure.kind != "number" or figure.unit or not figure.text.isalpha():
        return False
    found = frozenset(figures.find(text))
    given = {found - set(figures.missing(text, quote.in_place)) for quote in quotes}
    return figure.values[0] == len(given - {frozenset()}) > 1
