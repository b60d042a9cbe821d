"""Subtitle files as a transcript."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from twosource.integrations.errors import ServiceError

# A stretch ends with a sentence where it can, so that a quote seldom straddles two.
_SHORTEST_SECONDS = 25
_LONGEST_SECONDS = 35
_SENTENCE_ENDS = tuple(".?!…。？！")
_TIMING = re.compile(r"(?:(\d{1,4}):)?(\d\d):(\d\d)\.\d{3}\s+-->")
_TAG = re.compile(r"<[^<>]*>")
_BLOCK_MARKS = re.compile(r"^(?:(?:#+|-|\|) )+")


class Cue(NamedTuple):
    second: int
    text: str


class _Segment(BaseModel):
    utf8: str = ""


class _Event(BaseModel):
    start_ms: float = Field(0, alias="tStartMs", ge=0, allow_inf_nan=False)
    segs: list[_Segment] = []


class _Json3(BaseModel):
    events: list[_Event] = []


def from_json3(body: bytes) -> list[Cue]:
    try:
        events = _Json3.model_validate_json(body).events
    except ValidationError:
        raise _damaged() from None
    return [
        Cue(int(event.start_ms // 1000), "".join(segment.utf8 for segment in event.segs))
        for event in events
    ]


def from_vtt(body: bytes, rolling: bool) -> list[Cue]:
    """In rolling captions each cue starts with the line that the one before ended on."""
    text = body.decode("utf-8-sig", errors="replace")
    if not text.lstrip().startswith("WEBVTT"):
        raise _damaged()
    cues: list[Cue] = []
    on_screen: list[str] = []
    for second, lines in _vtt_cues(text):
        repeats = rolling and lines[:1] == on_screen
        cues += [Cue(second, line) for line in (lines[1:] if repeats else lines)]
        on_screen = lines[-1:]
    return cues


def _vtt_cues(text: str) -> list[tuple[int, list[str]]]:
    cues: list[tuple[int, list[str]]] = []
    in_cue = False
    for line in text.splitlines():
        if timing := _TIMING.match(line):
            hours, minutes, seconds = (int(part or 0) for part in timing.groups())
            cues.append((hours * 3600 + minutes * 60 + seconds, []))
            in_cue = True
        elif not line:  # a line of spaces does not end a cue
            in_cue = False
        elif in_cue and (words := html.unescape(_TAG.sub("", line)).strip()):
            cues[-1][1].append(words)
    return cues


def transcript(cues: Iterable[Cue]) -> str:
    """A `# [m:ss]` line and one paragraph for each stretch of about 30 seconds."""
    lines = []
    for stretch in _stretches(cues):
        words = " ".join(cue.text for cue in stretch)
        lines += [f"# [{_clock(stretch[0].second)}]", _BLOCK_MARKS.sub("", words)]
    return "\n".join(lines)


def _stretches(cues: Iterable[Cue]) -> Iterator[list[Cue]]:
    stretch: list[Cue] = []
    for second, text in cues:
        if not (text := " ".join(text.split())):
            continue
        if stretch:
            rests = stretch[-1].text.endswith(_SENTENCE_ENDS)
            if second - stretch[0].second >= (_SHORTEST_SECONDS if rests else _LONGEST_SECONDS):
                yield stretch
                stretch = []
        stretch.append(Cue(second, text))
    if stretch:
        yield stretch


def _clock(second: int) -> str:
    minutes, seconds = divmod(second, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _damaged() -> ServiceError:
    return ServiceError("unusable", "YouTube sent subtitles that cannot be read.")
