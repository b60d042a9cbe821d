"""The checks that code makes on every text from a model. Each gives its reason, or None."""

import re
from collections.abc import Sequence
from itertools import pairwise

from twosource.agent import figures, languages
from twosource.agent.evidence.findings import Quote
from twosource.agent.text import words

LONGEST_CLAIM = 600
LONGEST_REMARK = 200
LEAST_OVERLAP = 0.3

ADDRESS = re.compile(
    r"(?:[a-z][a-z0-9+.-]{1,15}://|www\.)[^\s<>)\]]+"
    r"|(?<![\w.-])(?:[\w.+-]{1,64}@)?(?:[\w-]{1,63}\.)+[a-z]{2,24}\b(?:/[^\s<>)\]]*)?"
    r"|\b\d{1,3}(?:\.\d{1,3}){3}/[^\s<>)\]]*",
    re.IGNORECASE,
)
QUOTATION = re.compile(
    r"\"([^\"]+)\"|[“„]([^“”]+)[”“]|[«»]([^«»]+)[»«]|[「『]([^」』]+)[」』]"
    r"|(?<!\w)['‘‚]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’‘](?!\w)"
)
CITATION_MARK = re.compile(r" ?\[+\^?[A-Za-z]?\d+(?:\s*[,;–-]\s*[A-Za-z]?\d+)*\]+(?:\([^)\s]*\))?")
INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def tidy(text: str) -> str:
    """One line without a model's own citation marks: only code numbers the sources."""
    line = INVISIBLE.sub("", " ".join(text.split())).encode(errors="ignore").decode()
    return CITATION_MARK.sub("", line).replace("**", "").strip()


def claim_fault(claim: str, quotes: Sequence[Quote], known: str = "") -> str | None:
    """Why the quotes cannot bear a claim.

    `known` is text whose names and words the claim may use, such as the question. It never
    vouches for a figure.
    """
    if not words.terms(claim):
        return "it says nothing"
    if len(claim) > LONGEST_CLAIM:
        return "it is too long to check as one claim"
    evidence = "\n".join(quote.framed for quote in quotes)
    if fault := _invention(claim, evidence):
        return fault
    if any(_is_translated(claim, quote) for quote in quotes):
        return None  # words cannot be compared across languages: the rest is the verifier's
    nearby = "\n".join([known, evidence, *(quote.before + " " + quote.after for quote in quotes)])
    if fault := name_fault(claim, "\n".join([known, evidence, *(q.page.text for q in quotes)])):
        return fault
    if words.share(words.vocabulary(claim), words.vocabulary(nearby)) < LEAST_OVERLAP:
        return "the quote is about something else" if words.vocabulary(claim) else None
    if all(_is_reversed(claim, quote.text) for quote in quotes):
        return "it differs from its quote by a negation"
    return None


def remark_fault(remark: str, known: str) -> str | None:
    """Why an uncited text, such as a gap or a heading, may not be shown."""
    if not words.terms(remark) or len(remark) > LONGEST_REMARK:
        return "it is empty or too long"
    return name_fault(remark, known) or _invention(remark, known)


def _invention(text: str, evidence: str) -> str | None:
    for address in ADDRESS.findall(text):
        if address.rstrip(".,;:!?").lower() not in evidence.lower():
            return f"the address {address} is not in the quote"
    if absent := figures.missing(text, evidence):
        return f"the figure {absent[0].text} is not in the quote"
    for match in QUOTATION.finditer(text):
        if _letters(match[0]) not in _letters(evidence):
            return f"the quotation {match[0]} is not in the quote"
    return None


def _letters(text: str) -> str:
    return "".join(words.WORD.findall(text.casefold()))


def name_fault(text: str, known: str) -> str | None:
    """A name counts as known by half its words, since "Mt. Denali" may become "Mount Denali"."""
    if not (names := words.names(text)):
        return None
    stems = {words.stem(word) for word in set(words.WORD.findall(known))}
    for name in names:
        parts = {words.stem(word) for word in name}
        labels = {words.stem(word) for word in name[1:] if len(word) == 1}  # the X of Brand X
        is_shorthand = re.fullmatch("[A-Z]{2,3}|[A-Z]", "".join(name))  # US, CEO: often spelt out
        if not is_shorthand and (words.share(parts, stems) < 0.5 or labels - stems):
            return f"the name {' '.join(name)} is not in the source"
    return None


def _is_translated(claim: str, quote: Quote) -> bool:
    return languages.guess(claim) != languages.guess(quote.before + quote.text + quote.after)


def _is_reversed(claim: str, quote: str) -> bool:
    """Whether one text has "A not B" where the other, with no negation at all, has "A B"."""
    language = languages.guess(quote)
    marks = {words.stem(word) for word in languages.negations(language)}
    both = [
        words.terms(re.sub(r"n['’]t\b", " not", re.sub(r"(?i)\bnot only\b", "", text)), language)
        for text in (claim, quote)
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
