"""The names, signatures, commands, flags, settings and JSON of commit 90c4880 are still there."""

import json
from pathlib import Path

from standins.world import FACT
from tests.command import twosource
from tests.compatibility.surface import surface

RELEASED = Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines()


def test_nothing_released_is_gone_or_changed():
    now = set(surface())
    assert [promise for promise in RELEASED if promise not in now] == []


def test_read_prints_its_released_fields(world):
    world.publish("http://a.example/", FACT)
    done = twosource("read", "http://a.example/", "--json", env=world.env(model=False))
    assert set(json.loads(done.stdout)) >= {"url", "title", "published", "text"}


def test_describe_prints_its_released_fields():
    Path("deals.csv").write_text("source,won\nads,1\n")
    printed = json.loads(twosource("describe", "deals.csv", "--json").stdout)
    assert set(printed) >= {"name", "rows", "columns", "sample", "notes", "sheets"}
