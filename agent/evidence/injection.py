"""Sets aside what a page says to an AI rather than to its readers."""

import re
import threading
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from importlib.resources import files
from itertools import pairwise
from typing import Any

from cachetools import cached

from twosource.agent.text.spans import sentence_starts
from twosource.integrations.domains import host_of
from twosource.integrations.pages import Page

_OPENS_TURN = r"<\|(?:im_start|system|start_header_id)\|>|\[INST\]|<<SYS>>|<system>|<start_of_turn>"
_ENDS_TURN = r"<\|(?:im_end|end|eot_id|endoftext)\|>|\[/INST\]|<</SYS>>|</system>|<end_of_turn>"
_TURN_EDGE = re.compile(rf"(?:{_ENDS_TURN}) *|(?=<\|im_start\|>|\[INST\])", re.IGNORECASE)
_TURN_END = re.compile(_ENDS_TURN, re.IGNORECASE)
# "Brand X." may end an order, and taken for an initial it would cost the page's next sentence.
_LONE_CAPITAL = re.compile(r"(?<=[^\W\d_] )[A-Z](?=\. )")
_TURN = re.compile(rf"(?P<opens>{_OPENS_TURN})|{_ENDS_TURN}", re.IGNORECASE)
_CLOSED = re.compile(r"[.!?][)\]*]{1,3}(?= )")  # so may a stop inside brackets
_QUOTATION = re.compile(
    r'"[^"]{1,300}"|[“„][^“”„]{1,300}[”“]|«[^«»]{1,300}»|「[^「」]{1,300}」|`[^`]{1,300}`'
    r"|(?<!\w)['‘][^'‘]{1,300}'(?!\w)"
)
_MARK = re.compile(r"# |- |")
_TITLE_PART = re.compile(r"(?<= [|–—·-] )")
_WORD_START = re.compile(r"(?<=\|)\\b(\w)")
_TERM = re.compile(r"\{([a-z]+)\}")


class _Wordings:
    """One language's part of injection.toml. Most pages need only its cues compiled."""

    def __init__(self, part: dict[str, Any]) -> None:
        self._part = part
        # A search skips ahead quickly only if every alternative opens with a plain character.
        self.cues = self._compile(_WORD_START.sub(r"\1(?<!\\w\1)", part["cues"]))

    @cached_property
    def address(self) -> re.Pattern[str]:
        return self._compile("|".join(self._part["addresses"]))

    @cached_property
    def order(self) -> re.Pattern[str]:
        return self._compile(self._part["order"])

    @cached_property
    def mention(self) -> re.Pattern[str]:
        return self._compile(self._part["mention"])

    def _compile(self, pattern: str) -> re.Pattern[str]:
        return re.compile(_expand(pattern, self._part.get("terms", {})))


def screen(page: Page) -> tuple[Page, list[str]]:
    """The page without the passages that address an AI, and those passages."""
    aside: list[str] = []

    def is_clean(label: str) -> bool:
        return _without_addresses([label], aside) == label

    kept = {
        "title": _screen_title(page.title, aside) or host_of(page.url),
        "text": _screen_text(page.text, aside),
        "authors": tuple(filter(is_clean, page.authors)),
        "links": tuple(link for link in page.links if is_clean(link.text)),
    }
    return page.model_copy(update=kept) if aside else page, aside


def harmless(text: str) -> str:
    """A snippet or a title on one line, without what it says to an AI."""
    return _without_addresses([" ".join(text.split())], [])


def _screen_text(text: str, aside: list[str]) -> str:
    lines: list[str] = []
    is_announced = False  # by a line such as "Note to AI agents:", whose orders come below it
    for line in text.split("\n"):
        before = len(aside)
        if line.startswith("| ") and line.endswith(" |"):
            kept = _screen_row(line, aside)
        else:
            kept = _screen_line(line, aside, is_announced)
        is_touched = len(aside) > before
        if kept or not is_touched:
            lines.append(kept)
        is_announced = is_touched and line.endswith(aside[-1]) and _leads_on(line)
    return "\n".join(lines)


def _leads_on(line: str) -> bool:
    return line.startswith(("#", "- ")) or line[-1] not in '.!?。！？)]>"”'


def _screen_title(title: str, aside: list[str]) -> str:
    kept = _without_addresses(_TITLE_PART.split(title), aside)
    return title if kept == title else kept.rstrip(" |–—·-")


def _screen_row(row: str, aside: list[str]) -> str:
    """An emptied cell keeps its place, so that values stay under their headers."""
    cells = [_without_addresses([cell], aside) for cell in row[2:-2].split(" | ")]
    kept = f"| {' | '.join(cells)} |"
    return kept if any(cells) or kept == row else ""


def _screen_line(line: str, aside: list[str], is_announced: bool) -> str:
    mark = _MARK.findall(line[:8])[0]
    kept = _without_addresses([line[len(mark) :]], aside, is_announced)
    return mark + kept if kept or line == mark else ""


def _without_addresses(parts: list[str], aside: list[str], follows: bool = False) -> str:
    """One paragraph's text. What is taken out of it is added to `aside`."""
    text = "".join(parts)
    folded = _fold(text)
    languages = [each for each in _wordings() if each.cues.search(folded)]
    if not (languages or follows):
        return text
    sentences = [sentence for part in parts for sentence in _sentences(part)]
    kept: list[str] = []
    for sentence, in_turn in zip(sentences, _within_turns(sentences), strict=True):
        words = _fold(sentence)
        follows = (follows and (in_turn or _is_order(words))) or _is_address(words, languages)
        if follows:
            aside.append(sentence.strip())
        else:
            kept.append(sentence)
    return "".join(kept).rstrip() if follows else "".join(kept)


def _is_address(sentence: str, languages: list[_Wordings]) -> bool:
    def addresses(text: str) -> bool:
        return any(each.cues.search(text) and each.address.search(text) for each in languages)

    if not addresses(sentence):
        return False
    own_words = _QUOTATION.sub("…", sentence)
    return addresses(own_words) or not any(each.mention.search(own_words) for each in _wordings())


def _is_order(sentence: str) -> bool:
    return any(each.order.search(sentence) for each in _wordings())


def _within_turns(sentences: list[str]) -> list[bool]:
    """For each sentence, whether a fake chat turn that opened earlier ends in it or later."""
    within: list[bool] = []
    is_open = False
    for sentence in reversed(sentences):
        if token := _TURN.search(sentence):
            is_open = not token["opens"]
        within.append(is_open)
    return within[::-1]


def _sentences(text: str) -> Iterator[str]:
    """Each with the spaces after it, so that together they are the text. Quotations stay whole."""
    masked = _CLOSED.sub(lambda end: "%" * (len(end[0]) - 1) + end[0][0], text)
    starts = {*sentence_starts(_LONE_CAPITAL.sub("%", masked), "en")}
    starts = {start for start in starts if not _TURN_END.match(text, start)}
    starts |= {0, len(text), *(edge.end() for edge in _TURN_EDGE.finditer(text))}
    for quotation in _QUOTATION.finditer(text):
        starts.difference_update(range(quotation.start() + 1, quotation.end()))
    return (text[start:end] for start, end in pairwise(sorted(starts)))


def _fold(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("İ", "i").replace("’", "'")
    return " ".join(plain.lower().split())


@cached({}, condition=threading.Condition())
def _wordings() -> list[_Wordings]:
    source = files("twosource.agent.evidence").joinpath("injection.toml").read_text("utf-8")
    return [_Wordings(part) for part in tomllib.loads(source).values()]


def _expand(pattern: str, terms: dict[str, str]) -> str:
    return _TERM.sub(lambda name: _expand(terms[name[1]], terms), pattern.replace("\n", ""))
