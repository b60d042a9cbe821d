"""A text's content words, in a form that can be compared."""

import re
import unicodedata
from collections.abc import Set
from functools import lru_cache

from twosource.agent.text import languages

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han have no word breaks
WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+")
_ASCII_WORD = re.compile("[0-9A-Za-z]+")  # the same, for the usual text, and much faster
IS_UNSPACED = re.compile(f"[{UNSPACED}]")
STEM_LENGTH = 6
SENTENCE_CHARS = 1000  # longer texts are not worth a place in a cache


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """A rough root that serves any language with endings: no case, accents or long tail."""
    word = word.casefold()
    if not word.isascii():
        word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word))
    if word.isdigit():
        return word
    root = re.sub(r"(?<=...)(?:ies|ied|y|ing|ed|es|e|(?<!s)s)$", "", word)
    return root[:STEM_LENGTH]


def terms(text: str, language: str | None = None) -> list[str]:
    """The stems of the content words, in order."""
    small = languages.stopwords(language or languages.guess(text))
    found: list[str] = []
    for word in (_ASCII_WORD if text.isascii() else WORD).findall(text):
        if not word.isascii() and IS_UNSPACED.match(word):
            found += [word[i : i + 2] for i in range(max(len(word) - 1, 1))]
        elif word.lower() not in small or _shouts(word):
            found.append(stem(word))
    return found


def vocabulary(text: str) -> frozenset[str]:
    """The content words that are not numbers."""
    return _vocabulary(text) if len(text) < SENTENCE_CHARS else _vocabulary.__wrapped__(text)


@lru_cache(maxsize=2048)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if not term.isdigit())


def share(part: Set[str], whole: Set[str]) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def keywords(text: str) -> str:
    """The text without its small words, as one would type it into a search box."""
    small = languages.stopwords(languages.guess(text))
    words = (re.sub(r"['’]s$", "", word.strip('?!.,;:¿¡"“”()')) for word in text.split())
    return " ".join(word for word in words if word and (word.lower() not in small or _shouts(word)))


def _shouts(word: str) -> bool:
    return len(word) > 1 and word.isupper()
