import io
import json
from contextlib import nullcontext

import pytest

from standins.world import FACT
from twosource.storage import notes, open_database

DEEP = "http://deep.example/"


def read(url):
    return ("read_page", {"url": url})


def save(url):
    return ("save_note", {"claim": FACT, "source_url": url, "quote": FACT})


@pytest.mark.parametrize(
    "call",
    [
        ("web_search", {"query": "nothing"}),
        ("search_notes", {"query": "nothing"}),
        ("site_index", {"site": DEEP, "contains": "nothing"}),
    ],
)
def test_after_an_empty_result_the_model_may_try_another_way(world, call):
    world.publish(DEEP, FACT, listed=False)
    world.web.add(f"{DEEP}sitemap.xml", f"<urlset><url><loc>{DEEP}</loc></url></urlset>")
    world.rounds = [[call], [read(DEEP), save(DEEP)]]
    assert [claim.text for claim in world.ask(method="solo").claims] == [FACT]


def test_a_note_may_name_the_url_that_redirected(world):
    world.publish(f"{DEEP}new", FACT, listed=False)
    world.web.add(f"{DEEP}old", status=301, headers={"Location": f"{DEEP}new"})
    world.rounds = [[read(f"{DEEP}old"), save(f"{DEEP}old")]]
    assert [source.url for source in world.ask(method="solo").sources] == [f"{DEEP}new"]


def test_the_model_is_told_when_data_is_only_a_sample(world):
    rows = [{"name": f"Item {n}", "about": "plain " * 40} for n in range(1500)]
    world.web.add(DEEP, json.dumps(rows), content_type="application/json")
    world.rounds = [[("read_data", {"url": DEEP, "focus": "plain"})]]
    world.ask(method="solo")
    assert "Stopped before the end" in world.tool_outputs()[0]


def test_a_video_is_cited_with_its_time(world, monkeypatch):
    class Downloader:
        def extract_info(self, url, download):
            return {"title": "A talk", "subtitles": {"en": [{"ext": "vtt", "url": DEEP}]}}

        def urlopen(self, url):
            return io.BytesIO(f"WEBVTT\n\n01:05.000 --> 01:09.000\n{FACT}\n".encode())

    monkeypatch.setattr("yt_dlp.YoutubeDL", lambda options: nullcontext(Downloader()))
    url = "https://youtu.be/abcdefghijk"
    world.rounds = [[("youtube_transcript", {"url": url}), save(url)]]
    assert "watch?v=abcdefghijk&t=65" in str(world.ask(method="solo"))


def test_private_words_do_not_go_to_the_archive(world, tmp_path):
    (tmp_path / "plan.txt").write_text("Project Zephyrine is at http://[wiki#top now.")
    world.publish(DEEP, FACT)
    world.rounds = [[("site_index", {"site": DEEP, "contains": "zephyrine", "source": "archive"})]]
    world.ask(method="solo", files=[tmp_path / "plan.txt"], wayback_url=world.web.url)
    assert "private material" in world.tool_outputs()[0]


def test_a_conversations_own_note_is_not_copied_to_the_folder(world, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    with open_database(world.config().data_dir) as db:
        number = db.wait(notes.add(db, "terminal", "research", FACT))
    world.rounds = [
        [("read_note", {"name": str(number)}), save(f"note:{number}")],
        [("save_research", {"title": "Tarn viaduct"})],
    ]
    world.ask(method="solo", notes_dir=folder)
    with open_database(world.config().data_dir) as db:
        assert FACT in db.wait(notes.get(db, "terminal", number + 1)).text
    assert list(folder.iterdir()) == []
