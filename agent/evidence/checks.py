"""The checks that code makes on every text from a model. Each gives its reason, or None."""

import re
from collections.abc import Sequence
from itertools import pairwise

from twosource.agent.evidence.findings import Quote
from twosource.agent.text import addresses, figures, languages, names, words

LONGEST_CLAIM = 600
LONGEST_REMARK = 200
LONGEST_PHRASE = 10  # words
LEAST_OVERLAP = 0.3
NEUTRAL = """background benefits changes comparison cost criticism current data date details effects
evidence exact figures findings history independent information latest length limits number official
outlook overview policy price primary reasons recent results risks size source studies total trends
Daten Details genaue Hintergrund Kosten Kritik offizielle Preis Quellen Risiken Studien Zahlen"""

QUOTATION = re.compile(
    r"\"([^\"]+)\"|[“„]([^“”]+)[”“]|[«»]([^«»]+)[»«]|[「『]([^」』]+)[」』]"
    r"|(?<!\w)['‘‚]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’‘](?!\w)"
)
CITATION_MARK = re.compile(r" ?\[+\^?[A-Za-z]?\d+(?:\s*[,;–-]\s*[A-Za-z]?\d+)*\]+(?:\([^)\s]*\))?")
# Signs of a verb, or of a label with its value.
STATES = re.compile(
    r"[:|=]|n['’]t\b|\b(?:is|are|was|were|has|have|had|does|did|will|can|may|must|not)\b"
    r"|\b[A-Za-z]+ed (?:in|on|by|at|to|from|with|for)\b"
    r"|\b[a-z]{2,}(?:s|ed|on|ew|ght|ade|ook|old|ilt) (?:an? |the |[\dA-Z])"
)
PROMPT_TAG = re.compile(r"</(?:page|quote|evidence|findings|claims|answer|text)>\s*$")
INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def tidy(text: str) -> str:
    """One line without a model's own citation marks: only code numbers the sources."""
    line = INVISIBLE.sub("", " ".join(text.split())).encode(errors="ignore").decode()
    line = PROMPT_TAG.sub("", line)  # a small model copies on past the end of its material
    return CITATION_MARK.sub("", line).replace("**", "").strip()


def claim_fault(
    claim: str, quotes: Sequence[Quote], known: str = "", language: str | None = None
) -> str | None:
    """Why the quotes cannot bear a claim that was asked for in `language`.

    `known` is text whose names and words the claim may use, such as the question. It never
    vouches for a figure.
    """
    if not words.terms(claim):
        return "it says nothing"
    if len(claim) > LONGEST_CLAIM:
        return "it is too long to check as one claim"
    evidence = "\n".join(quote.framed for quote in quotes)
    pages = "\n".join(quote.page.text for quote in quotes)
    sites = " ".join(quote.page.url for quote in quotes)
    if fault := invention(claim, evidence, subjects=(known, pages), sites=sites):
        return fault
    if any(_is_translated(claim, language, quote) for quote in quotes):
        return None  # words cannot be compared across languages: the rest is the verifier's
    if fault := name_fault(claim, "\n".join([known, evidence, sites, pages])):
        return fault
    nearby = "\n".join([known, evidence, *(f"{quote.before} {quote.after}" for quote in quotes)])
    own = words.vocabulary(claim)
    if own and words.share(own, words.vocabulary(nearby)) < LEAST_OVERLAP:
        return "the quote is about something else"
    if all(is_reversed(claim, quote.text) for quote in quotes):
        return "it differs from its quote by a negation"
    return None


def is_fragment(text: str) -> bool:
    """A bare name, title or short noun phrase, which a quote can hold but which states nothing."""
    if text.rstrip("\"'”’)").endswith((".", "!")):
        return False
    language = languages.guess(text)
    small = languages.stopwords(language)
    found = words.WORD.findall(re.sub(r"\b([A-Z][a-z]*)(?:-[a-z]+)+", r"\1", text))  # Ban Ki-moon
    if not any(word == word.lower() and word not in small for word in found):
        return True
    if language != languages.ENGLISH or len(found) > LONGEST_PHRASE or STATES.search(text):
        return False
    return not any(figure.unit for figure in figures.find(text))


def remark_fault(remark: str, known: str) -> str | None:
    """Why an uncited text, such as a gap or a heading, may not be shown."""
    if not words.terms(remark) or len(remark) > LONGEST_REMARK:
        return "it is empty or too long"
    return name_fault(remark, known) or invention(remark, known)


def topic_fault(topic: str, known: str) -> str | None:
    """For a gap or a heading. Nobody verifies it, so it has only known words and neutral ones."""
    if words.vocabulary(topic) - words.vocabulary(known) - set(map(words.stem, NEUTRAL.split())):
        return "it has words that neither the question nor a finding has"
    return remark_fault(topic, f"{known} {NEUTRAL}")


def name_fault(text: str, known: str) -> str | None:
    name = names.stranger(text, known)
    return f"the name {name} is not in the source" if name else None


def invention(
    text: str, evidence: str, subjects: Sequence[str] = ("",), sites: str = ""
) -> str | None:
    """The first address, figure or quotation that the evidence lacks.

    What only names the subject ("Boeing 747", "Node.js", a song's title) passes if it stands in
    every one of `subjects`.
    """

    def names_subject(phrase: str) -> bool:
        return all(_holds(subject, phrase) for subject in subjects)

    for address in addresses.find(text):
        given = addresses.is_among(address, f"{evidence} {sites}")
        if not given and not all(addresses.is_among(address, subject) for subject in subjects):
            return f"the address {address} is not in the quote"
    for figure in figures.missing(text, evidence):
        is_name = figure.kind == "name" or (figure.label and not figure.unit)
        if not (is_name and names_subject(_with_label(figure))):
            return f"the figure {figure.text} is not in the quote"
    for quotation in (match[0] for match in QUOTATION.finditer(text)):
        if not _holds(evidence, quotation) and not names_subject(quotation):
            return f"the quotation {quotation} is not in the quote"
    return None


def is_reversed(a: str, b: str) -> bool:
    """Whether one text has "X not Y" where the other, with no negation at all, has "X Y"."""
    language = languages.guess(b)
    marks = {words.stem(word) for word in languages.negations(language)}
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


def _with_label(figure: figures.Figure) -> str:
    return figure.text if figure.kind == "name" else f"{figure.label} {figure.text}"


def _holds(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand in the text in a row, whatever the case and punctuation."""
    pattern = r"[\W_]*".join(map(re.escape, words.WORD.findall(phrase)))
    return bool(re.search(rf"(?<![a-z\d]){pattern}(?![a-z\d])", text, re.IGNORECASE))


def _is_translated(claim: str, language: str | None, quote: Quote) -> bool:
    """The model's own wording can switch the checks of words on, and never off."""
    source = languages.guess(quote.before + quote.text + quote.after)
    seems = languages.guess(claim)
    if language is None:
        return seems != source
    has_small_words = bool(set(claim.lower().split()) & languages.stopwords(seems))
    return language != source and not (
        seems == source and has_small_words and language in languages.known()
    )
