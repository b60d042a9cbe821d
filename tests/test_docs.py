import re
import runpy
import shlex
from functools import partial
from pathlib import Path

import pytest
import typer

from standins.telegram import Telegram
from tests.bots.harness import running, visible, wait_until_closed
from tests.command import twosource
from twosource import agent
from twosource.agent import engine
from twosource.agent.config import Config, variable_name
from twosource.bots.cli.providers import PROVIDERS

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


def test_the_readmes_first_command_shows_each_mark():
    command = re.search(r"scripts/twosource (.*)", PAGES[0].read_text())[1]
    answer = twosource(*shlex.split(command)).stdout
    assert [mark for mark in ("✓ 1,240 metres", "four†", "€4.20‡") if mark not in answer] == []


def test_the_readmes_chat_is_what_the_bot_says():
    quoted = "".join(re.findall(r"^>(.*)", PAGES[0].read_text(), re.MULTILINE))
    turns = [turn.split("**twosource:**") for turn in quoted.split("**You:**")[1:]]
    assert len(turns) == 2
    with Telegram() as chat, running(chat.env, engine.perform, mock=True):
        for typed, shown in turns:
            before = len(chat.messages)
            chat.say(typed.strip())
            for piece in filter(None, map(str.strip, shown.split("…"))):
                chat.wait_until(partial(has_said, chat, before, piece), timeout=60)
            wait_until_closed(chat)


def has_said(chat, since, words):
    return any(words in " ".join(visible(each.text).split()) for each in chat.messages[since:])


def test_the_skill_graph_example_runs():
    example = re.search(r"```markdown\n(.*?)```", page("skill-graphs"), re.DOTALL)[1]
    Path("vendor-review.md").write_text(example)
    config = Config(mock=True, skills_dir=Path.cwd())
    report = agent.run(config, "How long is the Larkmouth Bridge?", method="vendor-review")
    assert (report.method, report.status) == ("vendor-review", "complete")


@pytest.mark.parametrize("provider", PROVIDERS[:-1], ids=lambda provider: provider.name)
def test_each_recipe_is_what_setup_writes(provider):
    recipe = re.search(rf"### {provider.name}\n\n```sh\n(.*?)```", page("providers"), re.DOTALL)[1]
    Path(".env").write_text(recipe)
    assert Config().has_model
    lines = {f"{variable_name(name)}={value}" for name, value in provider.settings.items()}
    assert lines <= set(recipe.splitlines())


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_the_python_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", page("python"), re.DOTALL)[1])
    assert capsys.readouterr().out.startswith("complete ")


@pytest.mark.parametrize("path", [*PAGES, ROOT / ".env.example"], ids=lambda path: path.name)
def test_links_and_settings_exist(path):
    text = path.read_text()
    links = re.findall(r'(?:\]\(|src=")([\w./-]+)[#)"]', text)
    assert [link for link in links if not (path.parent / link).exists()] == []
    assert set(re.findall(r"TWOSOURCE_\w+", text)) <= set(map(variable_name, Config.model_fields))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_linked_headings_exist(path):
    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", path.read_text())
    assert [
        link for link in links if link[1] not in anchors(path.parent / (link[0] or path.name))
    ] == []


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
