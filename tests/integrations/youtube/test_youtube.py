import json
import threading
from contextlib import nullcontext
from datetime import date
from io import BytesIO

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.utils import DownloadError

from standins.web import Web
from twosource.integrations.errors import ServiceError
from twosource.integrations.youtube import YouTube, video_id

ID = "aB3_x-9ZqQ0"
URL = f"https://www.youtube.com/watch?v={ID}"


class YtDlp:
    """Pass as `YouTube(downloader=...)`. A `problem` is a warning, or an exception to raise."""

    def __init__(self, problem=None, **info):
        self.info = {"title": "Bridges", "channel": "Civil TV", "upload_date": "20240305", **info}
        self.problem = problem
        self.files = {}
        self.asked = []

    def add(self, body, language="en", ext="json3", automatic=False, query=""):
        url = f"https://www.youtube.com/api/timedtext?n={len(self.files)}{query}"
        self.files[url] = body.encode()
        tracks = self.info.setdefault("automatic_captions" if automatic else "subtitles", {})
        tracks.setdefault(language, []).append({"ext": ext, "url": url})
        return self

    def __call__(self, options):
        self.options = options
        return nullcontext(self)

    def extract_info(self, url, download):
        assert not download
        self.asked.append(url)
        if isinstance(self.problem, Exception):
            raise self.problem
        if self.problem:
            self.options["logger"].warning(self.problem)
        return self.info

    def urlopen(self, url):
        return BytesIO(self.files[url])


def json3(*cues):
    events = [{"tStartMs": second * 1000, "segs": [{"utf8": text}]} for second, text in cues]
    return json.dumps({"events": [{"tStartMs": 0}, *events]})


def read(yt_dlp, url=URL, timeout=5):
    return YouTube(downloader=yt_dlp).read(url, timeout)


def failure(*arguments):
    with pytest.raises(ServiceError) as caught:
        read(*arguments)
    return f"{caught.value.cause}: {caught.value}"


@pytest.mark.parametrize(
    "url",
    [
        f"{URL}&list=PL1&t=4s",
        f"youtu.be/{ID}?si=x",
        f"https://m.youtube.com/watch?app=desktop&v={ID}",
        f"https://youtube.com/shorts/{ID}/",
        f"https://www.youtube.com/live/{ID}",
        f"//www.youtube-nocookie.com/embed/{ID}",
    ],
)
def test_any_spelling_reaches_yt_dlp_as_the_plain_link(url):
    yt_dlp = YtDlp().add(json3((0, "Hi")))
    assert (video_id(url), read(yt_dlp, url).url, yt_dlp.asked) == (ID, URL, [URL])


@pytest.mark.parametrize(
    "url",
    [
        f"https://youtube.com.other.example/watch?v={ID}",
        f"https://youtube.com@other.example/watch?v={ID}",
        f"ftp://youtube.com/watch?v={ID}",
        f"{URL}x",
        "https://www.youtube.com/embed/videoseries?list=PL1",
        "https://www.youtube.com/@channel1234",
        "http://[",
        "",
    ],
)
def test_other_links_are_refused(url):
    yt_dlp = YtDlp()
    assert failure(yt_dlp, url).startswith("rejected")
    assert (video_id(url), yt_dlp.asked) == (None, [])


def test_a_page_has_stretches_that_end_with_a_sentence_where_they_can():
    cues = (1, "It is"), (2, "\n"), (27, "long.\n"), (29, "# On"), (60, "and"), (3725, "on")
    page = read(YtDlp().add(json3(*cues)))
    assert page.text == "# [0:01]\nIt is long.\n# [0:29]\nOn and\n# [1:02:05]\non"
    assert (page.kind, page.title, page.authors) == ("video", "Bridges", ("Civil TV",))
    assert page.published == date(2024, 3, 5)


def test_human_subtitles_in_the_spoken_language_come_first():
    yt_dlp = YtDlp().add(json3((0, "machine")), "de-orig", automatic=True)
    yt_dlp.add(json3((0, "English")), "en").add(json3((0, "Deutsch")), "de-DE")
    assert read(yt_dlp).text.endswith("Deutsch")


def test_automatic_subtitles_are_the_original_ones():
    yt_dlp = YtDlp(language="fr").add("chat", "live_chat", "json").add("", "fr")
    yt_dlp.add(json3((0, "translated")), "fr", automatic=True, query="&tlang=fr")
    yt_dlp.add(json3((0, "dubbed")), "en-orig", automatic=True)
    yt_dlp.add(json3((0, "parlé")), "fr-orig", automatic=True)
    assert read(yt_dlp).text.endswith("parlé")


def vtt(*cues):
    timed = (f"{n}\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    return "\n".join(["WEBVTT\n\nNOTE not spoken\n", *timed])


def test_rolling_repeats_go_and_spoken_repeats_stay():
    body = vtt(" \nR&amp;D<00:00:00.500><c> no</c>", "R&amp;D no\n ", "R&amp;D no\nno", "no\nno")
    assert read(YtDlp().add(body, ext="vtt", automatic=True)).text == "# [0:00]\nR&D no no no"
    assert read(YtDlp().add(vtt("Go!", "<i>Go!</i>"), ext="vtt")).text == "# [0:00]\nGo! Go!"


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("Private video. Sign in if you've been granted access", "blocked: The video is private"),
        ("Sign in to confirm you’re not a bot.", "blocked: YouTube asks for a bot check"),
        ("Sign in to confirm your age.", "blocked: The video needs a login"),
        ("missing subtitles languages because a PO token", "blocked: YouTube withholds"),
        ("Video unavailable", "gone"),
        ("No supported JavaScript runtime could be found", "unusable: The video has no subtitles"),
        (DownloadError("HTTP Error 429: Too Many Requests"), "rate_limit"),
        (DownloadError("Unable to download API page"), "unreachable"),
        (KeyError("player"), "unusable: The video cannot be read"),
    ],
)
def test_a_failure_says_why(problem, expected):
    assert failure(YtDlp(problem)).startswith(expected)


@pytest.mark.parametrize("ext", ["json3", "vtt"])
def test_bad_subtitles_are_not_called_absent(ext):
    assert "cannot be read" in failure(YtDlp().add("<html>Sorry</html>", ext=ext))
    assert "empty" in failure(YtDlp().add("", ext=ext))


def test_a_hanging_download_ends_on_time():
    release = threading.Event()
    assert failure(lambda _: release.wait(), URL, 0.05).startswith("timeout")
    release.set()


def test_the_real_yt_dlp_is_confined_and_fetches_subtitles_through_the_proxy():
    track = {"ext": "json3", "url": "http://captions.example/track"}

    class Listed(YoutubeDL):
        def extract_info(self, url, download):
            with pytest.raises(DownloadError, match="No suitable extractor"):
                super().extract_info("http://other.example/video", download=False)
            return {"subtitles": {"en": [track]}}

    with Web() as web:
        web.add(track["url"], json3((3, "Hello")))
        assert YouTube(web.url, Listed).read(URL, 20).text == "# [0:03]\nHello"
        assert [request.url for request in web.requests] == [track["url"]]


def test_the_real_extractor_says_when_subtitles_are_withheld():
    class Withheld(YtDlp):
        def extract_info(self, url, download):
            with YoutubeDL(self.options) as real:
                real.get_info_extractor("Youtube")._report_pot_subtitles_skipped(ID, "mweb")
            return self.info

    assert failure(Withheld()) == "blocked: YouTube withholds the subtitles from programs."
