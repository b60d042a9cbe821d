"""What code knows of each language: the report's fixed phrases, and its small words."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from pydantic import BaseModel

ENGLISH = "en"
UNKNOWN = "und"


class Language(BaseModel, frozen=True):
    stopwords: str
    negations: str
    phrases: dict[str, str]


@cache
def known() -> dict[str, Language]:
    """By ISO 639-1 code, English first."""
    found = {
        file.name.removesuffix(".toml"): Language(**tomllib.loads(file.read_text("utf-8")))
        for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml")
    }
    return {ENGLISH: found[ENGLISH]} | found


def phrase(language: str, key: str, **values: object) -> str:
    """A fixed phrase in the reader's language, or in English where we lack that language."""
    return known().get(language, known()[ENGLISH]).phrases[key].format(**values)


@cache
def stopwords(language: str) -> frozenset[str]:
    return frozenset(known().get(language, known()[ENGLISH]).stopwords.split())


@cache
def negations(language: str) -> frozenset[str]:
    return frozenset(known().get(language, known()[ENGLISH]).negations.split())


@lru_cache(maxsize=512)
def _guess(sample: str) -> str:
    words = re.findall(r"[^\W\d_]+", sample.lower())
    hits = {code: sum(word in stopwords(code) for word in words) for code in known()}
    best = max(hits, key=hits.__getitem__)
    letters = "".join(words)
    is_latin = sum(letter < "\u0250" for letter in letters) * 2 >= len(letters)
    if hits[best] and (is_latin or best != ENGLISH):
        return best
    return ENGLISH if is_latin else UNKNOWN


def guess(text: str) -> str:
    """The language whose small words the text uses most. Bare Latin keywords count as English."""
    return _guess(text[:1500])


def name(code: str) -> str | None:
    """A language's English name, for prompts. None if the code is not a language."""
    from babel import Locale

    return None if code == UNKNOWN else Locale(ENGLISH).languages.get(code)
