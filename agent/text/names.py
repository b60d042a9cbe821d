"""Names of people, places and products, told by their capitals and compared whole."""

import re
from functools import lru_cache

from twosource.agent.text import figures, languages, words
from twosource.agent.text.spans import Span

OPENS_SENTENCE = re.compile(r"(?:^|[.!?:|\n])[\s\"'“„«(¿¡*-]*$")


def find(text: str, around: str = "") -> list[list[str]]:
    """Return the words of each name in a text, such as [["Brand", "X"]]."""
    return [words.WORD.findall(span.of(text)) for span in locate(text, around)]


def locate(text: str, around: str = "", nouns: str = "") -> list[Span]:
    """Return the runs of capitalised words outside figures.

    A capital at the start of a sentence makes a name only if the text `around` capitalises that
    word in mid-sentence too. A lone German noun is a name only if it stands in `nouns`.
    """
    is_german = languages.guess(text) == "de"

    def is_name(word: re.Match[str]) -> bool:
        if not word[0].istitle():
            return True
        if is_german:
            return words.holds(nouns, word[0])
        return not _opens_sentence(word) or bool(
            re.search(rf" {word[0]}\b(?<=[a-z,] {word[0]})", around)
        )

    # "Choose Acme" opens with a capital that is no part of the name.
    runs = [
        run[1:]
        if around
        and run[1:]
        and _opens_sentence(run[0])
        and not words.holds(around, f"{run[0][0]} {run[1][0]}")
        else run
        for run in _capitalised_runs(text)
    ]
    return [Span(run[0].start(), run[-1].end()) for run in runs if len(run) > 1 or is_name(run[0])]


def stranger(text: str, known: str) -> str | None:
    """Return the first name in a text that `known` does not have."""
    return next((" ".join(name) for name in find(text) if not is_in(name, known)), None)


def is_in(name: list[str], text: str) -> bool:
    """Tell by its last word and half of all, since "Mt. Denali" may become "Mount Denali"."""
    written = " ".join(name)
    if written in text and re.search(rf"{written}\b(?<=\b{written})", text):
        return True  # the usual case, without going through a whole page's words
    (tokens, known, initials), parts = _words_of(text), list(map(whole, name))
    if parts[-1] in known and words.share(set(parts), known) >= 0.5:
        return True
    if len(name) > 1:  # United States for US
        return "".join(word[0] for word in name) in tokens
    # US for United States, CEO for chief executive officer
    word = name[0]
    return word.isupper() and (len(word) < 3 or word[:2] in initials or word in initials.upper())


@lru_cache(maxsize=32)
def _words_of(text: str) -> tuple[set[str], set[str], str]:
    """Return a text's words as written and as compared, and their initials in order."""
    tokens = words.WORD.findall(re.sub(r"\b([A-Z])\.(?=[A-Z]\b)", r"\1", text))
    distinct = set(tokens)
    return distinct, set(map(whole, distinct)), "".join([token[0] for token in tokens])


def whole(word: str) -> str:
    """Return a word of a name as it is compared: without case, accents or a plural's s."""
    return words.fold(word).removesuffix("s") or "s"


@lru_cache(maxsize=512)
def _capitalised_runs(text: str) -> list[list[re.Match[str]]]:
    small = languages.stopwords(languages.guess(text))
    values = [figure for figure in figures.find(text) if figure.kind != "name"]
    runs: list[list[re.Match[str]]] = []
    for word in words.WORD.finditer(text):
        if (
            not _is_capitalised(word[0])
            or (_opens_sentence(word) and word[0].lower() in small)
            or any(figure.start <= word.start() < figure.end for figure in values)
        ):
            continue
        if runs and text[runs[-1][-1].end() : word.start()] in (" ", "-"):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _is_capitalised(word: str) -> bool:
    return word[0].isalpha() and word != word.lower() and word != "I"


def _opens_sentence(word: re.Match[str]) -> bool:
    return bool(OPENS_SENTENCE.search(word.string[max(word.start() - 6, 0) : word.start()]))
