"""Looking up the phrase that starts or ends at a position."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

# Scripts without spaces have no word boundaries.
LETTER = r"[^\W\d_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"


def table(rows: Mapping[str, str]) -> dict[str, str]:
    """Invert {meaning: "spelling other_spelling"}; an underscore stands for a space."""
    return {word.replace("_", " "): key for key, words in rows.items() for word in words.split()}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Lexicon:
    """Phrases and their meanings. A spelling with a capital matches exactly, others in any case."""

    def __init__(self, rows: Mapping[str, str]) -> None:
        self.meanings = table(rows)

    def after(self, text: str, position: int) -> tuple[str, int]:
        """The meaning of the longest phrase from here and where it ends, or "" and `position`."""
        match = self._forward.match(text, position)
        return (self._meaning(match[1]), match.end()) if match else ("", position)

    def before(self, text: str, position: int) -> tuple[str, int]:
        """The meaning of the longest phrase up to here and where it starts."""
        match = self._backward.match(text[max(0, position - 40) : position][::-1])
        return (self._meaning(match[1][::-1]), position - match.end()) if match else ("", position)

    def _meaning(self, phrase: str) -> str:
        return self.meanings.get(phrase) or self.meanings.get(phrase.lower(), "")

    @cached_property
    def _forward(self) -> re.Pattern[str]:
        return re.compile(rf"[ -]?({_choice(self.meanings)})")

    @cached_property
    def _backward(self) -> re.Pattern[str]:
        return re.compile(rf" ?({_choice(phrase[::-1] for phrase in self.meanings)})")


def _choice(phrases: Iterable[str]) -> str:
    options = "|".join(
        f"(?i:{re.escape(phrase)})" if phrase.islower() else re.escape(phrase)
        for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase.islower()))
    )
    return rf"(?:{options})(?!(?<={LETTER}){LETTER})"
