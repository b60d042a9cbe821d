"""Setup, doctor, notes and --out, run in this process for speed."""

import logging
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from tests.standins import slack, telegram
from tests.standins.model import NO_CREDIT
from tests.standins.readers import Readers
from tests.world import FACT, QUESTION
from twosource.agent import Config
from twosource.agent.config import variable_name
from twosource.agent.diagnostics import doctor
from twosource.bots.cli import app, envfile, platforms

ENV = Path(".env")


@pytest.fixture(autouse=True)
def keep_logging(monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    yield
    logging.captureWarnings(False)


def run(*arguments, env=None, typed=()):
    answers = "".join(f"{line}\n" for line in typed)
    return CliRunner().invoke(app, arguments, env=env, input=answers, catch_exceptions=False)


@pytest.fixture
def services(world, tmp_path):
    """The settings for a working stand-in of everything."""
    readers, *chats = map(world.enter_context, (Readers(), telegram.Telegram(), slack.Slack()))
    readers.rendered[doctor.PAGE] = "Example Domain"
    readers.captures[doctor.PAGE] = {"20250102030405": "<p>Example Domain</p>"}
    world.publish_many(FACT)
    settings = readers.settings() | {"notes_dir": tmp_path, "search": "searxng,exa"}
    settings["exa_mcp_url"] = world.search.exa_mcp_url
    env = {variable_name(name): str(value) for name, value in settings.items()}
    return world.env() | env | chats[0].env | chats[1].env


def test_doctor_calls_each_service_once(world, services):
    done = run("doctor", env=services)
    assert (done.exit_code, [line[:2] for line in done.stdout.splitlines()[:-2]]) == (
        0,
        ["ok"] * 13,
    )
    assert sorted(call.model for call in world.model.calls) == ["gpt-6-luna", "gpt-6.2-sol"]
    assert len(world.search.queries) == 2


def test_doctor_says_how_to_mend_each_fault(world, services):
    world.replies["any"] = lambda call: NO_CREDIT if call.model == "gpt-6-luna" else "OK"
    wrong = {
        "TWOSOURCE_DATA_DIR": "/dev/null/data",
        "SEARXNG_URL": f"{world.search.url}/wrong",
        "JINA_API_KEY": "wrong-secret",
        "TWOSOURCE_ARCHIVE_URL": world.web.url,
        "TWOSOURCE_SKILLS_DIR": "missing",
        "TWOSOURCE_NOTES_DIR": "missing",
        "TELEGRAM_BOT_TOKEN": "1:wrong-secret",
        "SLACK_BOT_TOKEN": "xoxb-wrong-secret",
        "SLACK_APP_TOKEN": "",
    }
    done = run("doctor", env=services | wrong)
    broken = "".join(line for line in done.stdout.splitlines() if line.startswith("broken"))
    assert [name for name in [*wrong, "out of credit"] if name not in broken] == []
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (1, "Broken: 10 of 13.")
    assert "secret" not in done.output


def test_doctor_wants_the_manifests_scopes(request):
    manifest = yaml.safe_load((request.config.rootpath / "docs/slack-manifest.yaml").read_text())
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == platforms.SLACK_SCOPES


def test_setup_walks_from_nothing_to_a_working_bot(world):
    chat = world.enter_context(telegram.Telegram())
    chat.say("/start", user=666)
    chat.say("/start")
    world.publish_many(FACT)
    model = ["sk-“x”", "sk-secret", "localhost:1", world.model.base_url, "small"]
    bots = ["not a token", telegram.TOKEN, "", "", "n", "y", "xapp-swapped", ""]
    env = world.env(model=False, telegram_api_url=chat.url)
    done = run("setup", env=env, typed=[*model, "", *bots, "y"])
    assert (done.exit_code, done.stdout.count(" is wrong: ")) == (0, 4)
    assert "It is @TwoSourceBot. Ids let in: 1." in done.stdout
    assert ENV.stat().st_mode & 0o777 == 0o600
    config = Config()
    assert (config.model, config.telegram_allow) == ("small", (telegram.USER,))
    assert config.secrets() == ["sk-secret", telegram.TOKEN]


def test_setup_keeps_an_existing_file_and_what_was_typed_before_a_break():
    lines = ["# mine", 'export OPENAI_API_KEY="sk-secret"', "", "TAVILY_API_KEY=old", "OTHER='a b'"]
    ENV.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    done = run("setup", typed=["", "", "new"])
    assert (done.exit_code, "sk-secret" in done.output) == (1, False)
    assert ENV.read_bytes().decode() == "\n".join(lines).replace("old", "new") + "\n"
    assert ENV.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("value", ["a b", "a #b", "it's", '"a"', "a\\nb", "a$b", "a\\'b"])
def test_a_written_value_is_read_back(value):
    envfile.update(ENV, {"TWOSOURCE_MODEL": value})
    assert Config().model == value


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffOPENAI_API_KEY=sk-1\nTWOSOURCE_TELEGRAM_ALLOW=1,-2",
        "OPENAI_API_KEY=sk-1\r\nTWOSOURCE_TELEGRAM_ALLOW=1,-2\r\n",
        "OPENAI_API_KEY='sk-1' # mine\nTWOSOURCE_TELEGRAM_ALLOW = \"1, -2\"\n",
        "\ufeffexport OPENAI_API_KEY=sk-1\r\nexport TWOSOURCE_TELEGRAM_ALLOW=1,-2\r\n",
    ],
)
def test_env_files_as_people_save_them(text):
    ENV.write_bytes(text.encode())
    assert (Config().secrets(), Config().telegram_allow) == (["sk-1"], (1, -2))


def test_notes_stay_in_their_conversation():
    assert run("notes", "--add", "We sell pumps").stdout == "Remembered as note 1.\n"
    run("notes", "--add", "Prices in euros")
    assert run("notes", "pump").stdout.startswith("1. We sell pumps (")
    assert run("notes", "--conversation", "other").stdout == ""
    assert run("notes", "--conversation", "other", "--forget", "1").exit_code == 2
    assert run("notes", "--add", " ").exit_code == run("notes", "--add", "a", "b").exit_code == 2
    assert run("notes", "--forget", "1").exit_code == 0
    assert [line[:9] for line in run("notes").stdout.splitlines()] == ["2. Prices"]


@pytest.mark.parametrize(
    ("name", "start"), [("a.md", FACT), ("a.HTML", "<!doctype"), ("a.pdf", "%PDF")]
)
def test_out_picks_the_format_by_suffix(world, name, start):
    world.publish_many(FACT)
    assert run("ask", QUESTION, "--out", name, env=world.env()).stdout.startswith(FACT)
    assert Path(name).read_bytes().startswith(start.encode())


@pytest.mark.parametrize(
    ("name", "reason"),
    [("a.txt", ".html"), ("no/a.md", "folder"), ("dir.md", "not a file"), ("in.md", "overwrite")],
)
def test_a_wrong_out_is_refused_before_the_run(world, name, reason):
    Path("dir.md").mkdir()
    Path("in.md").write_text(FACT)
    done = run("ask", QUESTION, "--file", "in.md", "--out", name, env=world.env())
    assert (done.exit_code, reason in done.stderr, world.search.queries) == (2, True, [])


def test_the_answer_is_printed_if_its_folder_goes_during_the_run(world, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    world.publish_many(FACT)
    world.find = lambda query: (folder.exists() and folder.rename(tmp_path / "b"), world.hits)[1]
    done = run("ask", QUESTION, "--out", "gone/a.md", env=world.env())
    assert (done.exit_code, done.stdout[: len(FACT)]) == (2, FACT)
    assert "gone/a.md cannot be written" in done.stderr
