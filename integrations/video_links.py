"""Tells a link to a video from a link to a page."""

import re
from urllib.parse import parse_qs, urlsplit

from twosource.integrations.domains import within

_ID = re.compile(r"[A-Za-z0-9_-]{11}")


def video_id(url: str) -> str | None:
    """The id in a link to one YouTube video, in any of its spellings."""
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"https://{url.removeprefix('//')}")
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    on_youtube = within(url, ["youtube.com", "youtube-nocookie.com"])
    match parts.path.strip("/").split("/"):
        case [found] if within(url, ["youtu.be"]):
            pass
        case ["watch"] if on_youtube:
            found = parse_qs(parts.query).get("v", [""])[0]
        case ["embed" | "live" | "shorts" | "v", found] if on_youtube:
            pass
        case _:
            return None
    is_list = found in ("videoseries", "live_stream")  # as long as an id
    return found if _ID.fullmatch(found) and not is_list else None
