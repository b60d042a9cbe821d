"""A text's content words, in a form that can be compared."""

import re
import unicodedata
from collections.abc import Set
from functools import cache, lru_cache

import Stemmer

from twosource.agent.text import languages

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han have no word breaks
WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+")
_ASCII_WORD = re.compile("[0-9A-Za-z]+")  # the same, for the usual text, and much faster
IS_UNSPACED = re.compile(f"[{UNSPACED}]")
NEAREST_STEMMER = {"uk": "ru"}
SENTENCE_CHARS = 1000  # longer texts are not worth a place in a cache


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = languages.ENGLISH) -> str:
    """Return a word's root, without case or accents."""
    stemmer = _stemmer(language)
    return fold(stemmer.stemWord(word.casefold()) if stemmer else word)


def fold(word: str) -> str:
    """Return the whole word without case or accents, as names are compared."""
    word = word.casefold()
    if word.isascii():
        return word
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word))


def terms(text: str, language: str | None = None) -> list[str]:
    """Return the stems of the content words, in order."""
    language = language or languages.guess(text)
    small = languages.stopwords(language)
    found: list[str] = []
    for word in (_ASCII_WORD if text.isascii() else WORD).findall(text):
        if not word.isascii() and IS_UNSPACED.match(word):
            found += [word[i : i + 2] for i in range(max(len(word) - 1, 1))]
        elif word.lower() not in small or _shouts(word):
            found.append(stem(word, language))
    return found


def query_terms(query: str, language: str) -> set[str]:
    """Return a query's content words, stemmed like those of a page in `language`."""
    return set(terms(keywords(query), language))


def storable(typed: str) -> str:
    """Return typed text without NULs, and without the lone surrogates that SQLite refuses."""
    return typed.encode(errors="replace").decode().replace("\0", "")


def holds(text: str, phrase: str) -> bool:
    """Tell whether the phrase's words stand in the text in a row, whatever case and punctuation.

    A capital or a digit ends a word too, since pages run their cells together: "2019TarnwickMara".
    """
    if not (parts := WORD.findall(phrase)):
        return False
    if parts[0].isascii() and parts[0].lower() not in _lower(text):
        return False  # far quicker to see than by the pattern
    pattern = r"[\W_]*".join(map(re.escape, parts))
    before = r"(?<!\d)" if parts[0][0].isdigit() else r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    after = r"(?!\d)" if parts[-1][-1].isdigit() else "(?![a-z])"
    return bool(re.search(f"{before}(?i:{pattern}){after}", text))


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


def _lower(text: str) -> str:
    """Lower case as patterns know it, for which İ and ı are an i, and ſ is an s."""
    return text.replace("İ", "i").replace("ı", "i").replace("ſ", "s").lower()


def _shouts(word: str) -> bool:
    return len(word) > 1 and word.isupper()


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    """Without its own cache a stemmer keeps no state between words, so threads can share it."""
    try:
        return Stemmer.Stemmer(NEAREST_STEMMER.get(language, language), 0)
    except KeyError:
        return None
