"""What yt-dlp says of a video, and which of its subtitle tracks to read."""

from datetime import date
from typing import NamedTuple
from urllib.parse import parse_qs

from pydantic import BaseModel

_FORMATS = ("json3", "vtt")  # best first


class Track(NamedTuple):
    url: str
    format: str
    automatic: bool


class _File(BaseModel):
    ext: str | None = None
    url: str = ""


class Video(BaseModel):
    title: str | None = None
    channel: str | None = None
    uploader: str | None = None
    upload_date: str | None = None
    language: str | None = None
    subtitles: dict[str, list[_File]] | None = None
    automatic_captions: dict[str, list[_File]] | None = None

    @property
    def published(self) -> date | None:
        try:
            return date.fromisoformat(self.upload_date or "")
        except ValueError:
            return None

    def tracks(self) -> list[Track]:
        """The best human track, then the best automatic one. Never a machine translation."""
        best = [self._best(self.subtitles, False), self._best(self.automatic_captions, True)]
        return [track for track in best if track]

    def _best(self, files: dict[str, list[_File]] | None, automatic: bool) -> Track | None:
        originals = (code for code in self.automatic_captions or {} if code.endswith("-orig"))
        spoken = _language(self.language or next(originals, ""))

        def rank(code: str) -> tuple[bool, ...]:
            return _language(code) != spoken, not code.endswith("-orig"), _language(code) != "en"

        tracks = (
            Track(file.url, extension, automatic)
            for _, offered in sorted((files or {}).items(), key=lambda item: rank(item[0]))
            for extension in _FORMATS
            for file in offered
            if file.ext == extension and _is_original(file.url)
        )
        return next(tracks, None)


def _language(code: str) -> str:
    return code.partition("-")[0].lower()


def _is_original(url: str) -> bool:
    return bool(url) and "tlang" not in parse_qs(url.partition("?")[2])
