"""Names of people, places and products, told by their capitals."""

import re
from functools import lru_cache

from twosource.agent.text import figures, languages, words

OPENS_SENTENCE = re.compile(r"(?:^|[.!?:|\n])[\s\"'“„«(¿¡*-]*$")


def find(text: str, around: str | None = None) -> list[list[str]]:
    """Runs of capitalised words outside figures, such as [["Brand", "X"]].

    A capital proves nothing on a lone German noun, nor at the start of a sentence, unless the
    text `around` capitalises that word in mid-sentence too.
    """
    language, runs = languages.guess(text), _capitalised_runs(text)

    def is_name(word: re.Match[str]) -> bool:
        if not word[0].istitle():
            return True
        if language == "de" or not _opens_sentence(word):
            return language != "de"
        return bool(around and re.search(rf" {word[0]}\b(?<=[a-z,] {word[0]})", around))

    return [[word[0] for word in run] for run in runs if len(run) > 1 or is_name(run[0])]


def stranger(text: str, known: str) -> str | None:
    """The first name in a text that `known` does not have."""
    if not (found := find(text)):
        return None
    if all(re.search(rf"\b{' '.join(name)}\b", known) for name in found):
        return None  # the usual case, without stemming a whole page
    tokens = words.WORD.findall(re.sub(r"\b([A-Z])\.(?=[A-Z]\b)", r"\1", known))
    stems = {words.stem(token) for token in set(tokens)}
    initials = "".join(token[0] for token in tokens)
    return next((" ".join(name) for name in found if not _is_known(name, stems, initials)), None)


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


def _is_known(name: list[str], stems: set[str], initials: str) -> bool:
    """By its last word and half of all, since "Mt. Denali" may become "Mount Denali"."""
    parts = [words.stem(word) for word in name]
    if parts[-1] in stems and words.share(set(parts), stems) >= 0.5:
        return True
    if len(name) > 1:  # United States for US
        return "".join(word[0] for word in name).lower() in stems
    word = name[0]  # USA for United States, CEO for chief executive officer
    return word.isupper() and (len(word) < 3 or word[:2] in initials or word in initials.upper())


def _is_capitalised(word: str) -> bool:
    return word[0].isalpha() and word != word.lower() and word != "I"


def _opens_sentence(word: re.Match[str]) -> bool:
    return bool(OPENS_SENTENCE.search(word.string[max(word.start() - 6, 0) : word.start()]))
