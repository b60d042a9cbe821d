"""A YouTube video's subtitles as a page, through yt-dlp."""

import re
import ssl
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from datetime import UTC, datetime
from typing import IO, Any, Protocol

from twosource.integrations import network
from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import Cause, ServiceError
from twosource.integrations.pages import Page
from twosource.integrations.video_links import video_id
from twosource.integrations.web.response import too_large
from twosource.integrations.youtube import subtitles
from twosource.integrations.youtube.tracks import Track, Video

__all__ = ["YouTube", "video_id"]

_MAX_BYTES = 20_000_000  # ten hours of json3

# yt-dlp tells its failures apart only in words. The first match wins.
_REFUSALS: tuple[tuple[str, Cause, str], ...] = (
    (r"not a bot|captcha", "blocked", "YouTube asks for a bot check; TWOSOURCE_PROXY may help."),
    (r"private video|video is private", "blocked", "The video is private."),
    (r"confirm your age|age.restricted", "blocked", "The video needs a login to prove one's age."),
    (r"members.only|join this channel", "blocked", "The video is for channel members only."),
    (r"your country|geo.?restrict", "blocked", "The video is not available in this country."),
    (r"error 429|rate.limited|try again later", "rate_limit", "YouTube asks for fewer requests."),
    (r"live event will|premieres? in", "gone", "The video has not been broadcast yet."),
    (r"video (is )?(unavailable|not available)|been removed|no longer available", "gone",
     "The video does not exist or has been removed."),
    (r"subtitles.*po token|po token.*subtitles|error 403", "blocked",
     "YouTube withholds the subtitles from programs."),
    (r"timed out", "timeout", "YouTube took too long."),
    (r"unable to download|unable to connect|connection|error 5\d\d", "unreachable",
     "YouTube could not be reached."),
)  # fmt: skip


class Downloader(Protocol):
    """The part of `yt_dlp.YoutubeDL` that is used."""

    def extract_info(self, url: str, download: bool) -> dict[str, Any] | None: ...

    def urlopen(self, url: str) -> IO[bytes]: ...


OpenDownloader = Callable[[dict[str, Any]], AbstractContextManager[Downloader]]


def _yt_dlp(options: dict[str, Any]) -> AbstractContextManager[Downloader]:
    from yt_dlp import YoutubeDL  # type: ignore[import-untyped]

    downloader: AbstractContextManager[Downloader] = YoutubeDL(options)
    return downloader


class YouTube:
    """A Reader for links that have a `video_id`. `downloader` is called with yt-dlp's options."""

    def __init__(self, proxy: str | None = None, downloader: OpenDownloader = _yt_dlp) -> None:
        self._proxy = proxy
        self._downloader = downloader

    def read(self, url: str, timeout: float) -> Page:
        if not (found := video_id(url)):
            raise ServiceError("rejected", "It is not a link to one YouTube video.")
        deadline = Deadline(timeout)
        try:
            # Built afresh, so that nothing else in the link reaches yt-dlp.
            address = f"https://www.youtube.com/watch?v={found}"
            return deadline.run(lambda: self._read(address, deadline))
        except TimeoutError:
            raise ServiceError("timeout", "YouTube took too long.") from None

    def _read(self, url: str, deadline: Deadline) -> Page:
        log = _Log()
        try:
            with self._downloader(self._options(url, log, deadline)) as downloader:
                video = Video.model_validate(downloader.extract_info(url, download=False))
                texts = (_transcript(downloader, track) for track in video.tracks())
                text = next(filter(None, texts), "")
        except (ServiceError, TimeoutError):
            raise
        except Exception as error:  # yt-dlp lets its extractors' own errors through
            unknown = ServiceError("unusable", "The video cannot be read; a newer yt-dlp may help.")
            raise _refusal([str(error)]) or _refusal(log.lines) or unknown from error
        if not text:
            if video.tracks():
                raise ServiceError("unusable", "YouTube sent empty subtitles.")
            raise _refusal(log.lines) or ServiceError("unusable", "The video has no subtitles.")
        author = video.channel or video.uploader
        return Page(
            url=url,
            title=" ".join((video.title or url).split()),
            published=video.published,
            read_at=datetime.now(UTC),
            text=text,
            kind="video",
            authors=(author,) if author else (),
        )

    def _options(self, url: str, log: "_Log", deadline: Deadline) -> dict[str, Any]:
        # yt-dlp takes no context of ours, and by default trusts only certifi's authorities.
        has_store = sys.platform == "win32" or ssl.get_default_verify_paths().cafile
        return {
            "allowed_extractors": ["youtube"],
            "skip_download": True,
            # Nothing is written, but only with these does it warn of subtitles that are withheld.
            "writesubtitles": True,
            "writeautomaticsub": True,
            "ignore_no_formats_error": True,  # which makes refusals warnings, hence the log
            "logger": log,
            "quiet": True,
            "cachedir": False,
            "extractor_retries": 1,
            "socket_timeout": max(deadline.left, 0.1),
            "proxy": self._proxy or network.proxy_for(url) or "",
            "compat_opts": {"no-certifi"} if has_store else set(),
            "extractor_args": {"youtube": {"skip": ["hls", "dash", "translated_subs"]}},
        }


class _Log:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def debug(self, message: str) -> None:
        """Progress says nothing of why a video failed."""

    def warning(self, message: str) -> None:
        self.lines.append(message)

    error = warning


def _transcript(downloader: Downloader, track: Track) -> str:
    with closing(downloader.urlopen(track.url)) as reply:
        body = reply.read(_MAX_BYTES + 1)
    if len(body) > _MAX_BYTES:
        raise too_large(_MAX_BYTES)
    if not body.strip():
        return ""
    if track.format == "json3":
        return subtitles.transcript(subtitles.from_json3(body))
    return subtitles.transcript(subtitles.from_vtt(body, rolling=track.automatic))


def _refusal(lines: list[str]) -> ServiceError | None:
    for pattern, cause, message in _REFUSALS:
        if any(re.search(pattern, line, re.IGNORECASE) for line in lines):
            return ServiceError(cause, message)
    return None
