import re
from pathlib import Path

import pytest

from twosource import skills

METHOD = "spec: skill-graph/1\n"


def text(name="mine", body="Do this.", more=""):
    return f"---\nname: {name}\ndescription: Use it.\n{more}---\n{body}\n"


def test_a_new_file_is_in_the_next_index(tmp_path):
    assert "mine" not in skills.load(tmp_path).skills
    (tmp_path / "file.md").write_text(text(body="One\n---\nTwo", more="colour: red\n"))
    library = skills.load(tmp_path)
    skill = library.skills["mine"]
    assert "- mine: Use it." in library.index().splitlines()
    assert (skill.body, skill.meta["colour"]) == ("One\n---\nTwo", "red")
    assert (skill.path, library.warnings) == (tmp_path / "file.md", [])


def test_a_folder_with_a_windows_file(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/SKILL.md").write_text(text(body="Ä\nB"), "utf-8-sig", newline="\r\n")
    assert skills.load(tmp_path).skills["mine"].body == "Ä\nB"


def test_a_users_skill_replaces_a_built_in(tmp_path):
    (tmp_path / "a.md").write_text(text("citations"))
    assert skills.load(tmp_path).skills["citations"].body == "Do this."


def test_the_second_file_with_a_name_is_left_out(tmp_path):
    (tmp_path / "a.md").write_text(text(body="First"))
    (tmp_path / "b.md").write_text(text(body="Second"))
    library = skills.load(tmp_path)
    assert library.skills["mine"].body == "First"
    assert re.search(r"b\.md is left out: .*a\.md has the same name", library.warnings[0])


def test_bodies_at_the_limit_are_whole_and_methods_stay_out_of_the_index(tmp_path):
    (tmp_path / "a.md").write_text(text(body="é" * 6000))
    (tmp_path / "b.md").write_text(text("panel", "x" * 40_000, METHOD))
    library = skills.load(tmp_path)
    assert [len(library.skills[name].body) for name in ("mine", "panel")] == [6000, 40_000]
    assert library.skills["panel"].is_method
    assert "panel" not in library.index()


BROKEN = {
    "does not start with front matter": "# Just text",
    "between two --- lines": "---\nname: mine\n",
    "not valid YAML (line 4)": text(more="a: b: c\n"),
    "not valid YAML": text(more="day: 2024-13-45\n"),
    "front matter is not valid": text(more="a: !!python/name:os.getcwd\n"),
    "`key: value`": "---\n- a\n---\nText",
    "needs a `description`": "---\nname: mine\n---\nText",
    "needs a `name`": text("[a]"),
    "with no space": text("my skill"),
    "no text": text(body=""),
    "6,001 characters, and the limit is 6,000": text(body="x" * 6001),
    "the limit is 40,000": text(body="x" * 40_001, more=METHOD),
    "the limit is 1,024": text().replace("Use it.", "x" * 1025),
    "larger than": text(body="x" * 300_000),
    "not UTF-8": text(body="é"),
}


@pytest.mark.parametrize("reason", BROKEN)
def test_a_broken_file_is_named_and_left_out(tmp_path, reason):
    (tmp_path / "bad.md").write_text(BROKEN[reason], "latin-1")
    (tmp_path / "good.md").write_text(text("good"))
    library = skills.load(tmp_path)
    [warning] = library.warnings
    assert str(tmp_path / "bad.md") in warning
    assert reason in warning
    assert set(library.skills) == {"good", *skills.load(None).skills}


def test_other_files_are_skipped_but_a_dead_link_is_named(tmp_path):
    for name in ("README.md", ".draft.md", "notes.txt"):
        (tmp_path / name).write_text("Hello")
    (tmp_path / "images").mkdir()
    (tmp_path / "dead.md").symlink_to(tmp_path / "nothing")
    [warning] = skills.load(tmp_path).warnings
    assert "dead.md" in warning


def test_a_missing_folder_is_named(tmp_path):
    library = skills.load(tmp_path / "nowhere")
    assert "nowhere" in library.warnings[0]
    assert "citations" in library.skills


def test_the_manuals_example_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/skills.md").read_text()
    (tmp_path / "a.md").write_text(re.search(r"```markdown\n(.*?)```", manual, re.DOTALL)[1])
    assert "uk-companies" in skills.load(tmp_path).skills
