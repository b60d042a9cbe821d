import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer

from tests.command import twosource
from twosource.agent.config import Config, variable_name

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "scripts/reference.py"))


def test_the_generated_references_are_fresh(reference):
    for path, text in reference["pages"]().items():
        assert path.read_text() == text, "run scripts/reference.py"


def test_each_setting_has_one_row(reference):
    listed = re.findall(r"^\| `(\w+)` ", reference["settings"](), re.MULTILINE)
    assert sorted(listed) == sorted(map(variable_name, Config.model_fields))


def test_a_subcommand_is_listed_under_its_full_name(reference):
    app, inner = typer.Typer(), typer.Typer(rich_markup_mode=None)
    inner.command("add")(lambda: None)
    app.add_typer(inner, name="basket")
    text = reference["commands"](typer.main.get_group(app))
    assert text.startswith("### basket add\n")


def test_the_readmes_demo_runs():
    command = re.search(r"scripts/twosource (ask --mock .*)", PAGES[0].read_text())[1]
    assert "1,240 metres" in twosource(*shlex.split(command)).stdout


def test_the_python_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1])
    assert capsys.readouterr().out.startswith("complete ")


@pytest.mark.parametrize("path", [*PAGES, ROOT / ".env.example"], ids=lambda path: path.name)
def test_links_and_settings_exist(path):
    text = path.read_text()
    links = re.findall(r"\]\(([\w./-]+)[#)]", text)
    assert [link for link in links if not (path.parent / link).exists()] == []
    assert set(re.findall(r"TWOSOURCE_\w+", text)) <= set(map(variable_name, Config.model_fields))
