"""Looking up the phrase that starts or ends at a position."""

import re
from collections.abc import Mapping
from functools import lru_cache

# Scripts without spaces have no word boundaries.
LETTER = r"[^\W\d_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"
_IN_WORD = re.compile(f"(?<={LETTER}){LETTER}")


def table(rows: Mapping[str, str]) -> dict[str, str]:
    """Invert {meaning: "spelling other_spelling"}; an underscore stands for a space."""
    return {word.replace("_", " "): key for key, words in rows.items() for word in words.split()}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Lexicon:
    """Phrases and their meanings. A spelling with a capital matches exactly, others in any case."""

    def __init__(self, rows: Mapping[str, str]) -> None:
        self.meanings = table(rows)
        self._forward = _Phrases(list(self.meanings))
        self._backward = _Phrases([phrase[::-1] for phrase in self.meanings])

    def after(self, text: str, position: int) -> tuple[str, int]:
        """The meaning of the longest phrase from here and where it ends, or "" and `position`."""
        for start in (
            (position + 1, position) if text.startswith((" ", "-"), position) else (position,)
        ):
            if match := self._forward.longest(text, start):
                return self._meaning(match[0]), match.end()
        return "", position

    def before(self, text: str, position: int) -> tuple[str, int]:
        """The meaning of the longest phrase up to here and where it starts."""
        mirrored = text[max(0, position - 40) : position][::-1]
        for start in (1, 0) if mirrored.startswith(" ") else (0,):
            if match := self._backward.longest(mirrored, start):
                return self._meaning(match[0][::-1]), position - match.end()
        return "", position

    def _meaning(self, phrase: str) -> str:
        return self.meanings.get(phrase) or self.meanings.get(phrase.lower(), "")


class _Phrases:
    """One pattern for each first character: one for all is slow to compile, and slow to fail."""

    def __init__(self, phrases: list[str]) -> None:
        self._phrases = sorted(phrases, key=lambda phrase: (-len(phrase), phrase.islower()))
        self._starting_with = lru_cache(maxsize=4096)(self._pattern)

    def longest(self, text: str, start: int) -> re.Match[str] | None:
        """The longest phrase from `start` that does not end inside a word."""
        pattern, end = self._starting_with(text[start : start + 1]), len(text)
        while (match := pattern.match(text, start, end)) and _IN_WORD.match(text, match.end()):
            end = match.end() - 1
        return match

    def _pattern(self, initial: str) -> re.Pattern[str]:
        is_same = re.compile(re.escape(initial), re.IGNORECASE).fullmatch
        options = (
            f"(?i:{re.escape(phrase)})" if phrase.islower() else re.escape(phrase)
            for phrase in self._phrases
            if is_same(phrase[0])
        )
        return re.compile("|".join(options) or "(?!)")
