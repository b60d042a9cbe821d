import re
from pathlib import Path

import pytest

from twosource import skills
from twosource.agent.loop.tools import TOOLS

LIBRARY = skills.load(None)
GUIDES = {name: skill for name, skill in LIBRARY.skills.items() if not skill.is_method}
each_skill = pytest.mark.parametrize("skill", GUIDES.values(), ids=GUIDES)


def test_all_load_within_the_size_limit():
    assert LIBRARY.warnings == []
    assert set(GUIDES) == {
        "archive-research", "citations", "deep-research", "lead-research", "search-operators",
        "site-index", "web-scraping",
    }  # fmt: skip


def test_the_manual_lists_them():
    manual = (Path(__file__).parents[2] / "docs/skills.md").read_text()
    assert re.findall(r"^\| `([\w-]+)`", manual, re.MULTILINE) == list(GUIDES)


@each_skill
def test_cross_references_exist_and_lead_elsewhere(skill):
    named = re.findall(r'read_skill\("([^"]*)"\)', skill.body)
    assert len(named) == skill.body.count("read_skill")
    assert set(named) <= set(GUIDES) - {skill.name}


@each_skill
def test_tools_and_their_arguments_exist(skill):
    calls = re.findall(r"`(\w+)\(([^`]*)\)`", skill.body)
    assert calls
    for tool, arguments in calls:
        names = re.findall(r"(?:^|, )(\w+)", arguments)
        assert set(names) <= set(TOOLS[tool].model_fields), tool
    known = set(TOOLS).union(*(tool.model_fields for tool in TOOLS.values()))
    assert set(re.findall(r"`(\w+)[`=]", skill.body)) <= known
