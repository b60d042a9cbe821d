"""Setup, doctor, notes and --out, run in this process for speed."""

import socket
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from standins import slack, telegram
from standins.model import NO_CREDIT, OVERFLOW, Answer
from standins.network import Authority, Proxy
from standins.readers import Readers
from standins.web import Web, article
from standins.world import FACT, QUESTION
from twosource.agent import Config
from twosource.agent.config import variable_name
from twosource.agent.diagnostics import doctor
from twosource.bots.cli import app, envfile, platforms, providers
from twosource.integrations.llm import Tokens, prices

ENV = Path(".env")


def run(*arguments, env=None, typed=()):
    answers = "".join(f"{line}\n" for line in typed)
    return CliRunner().invoke(app, arguments, env=env, input=answers, catch_exceptions=False)


def capable(call):
    if call.tools and not call.tool_results:
        return Answer(tool_calls=[("Weather", {"city": "Paris"})])
    return {"city": "Paris"} if call.shape else "OK"


@pytest.fixture
def core(world, tmp_path):
    """The settings for a working model and search, and for doctor's page behind a proxy."""
    authority, site = Authority(tmp_path), Web()
    site.ssl_context = authority.server_context("example.com")
    world.enter_context(site).add("/", article("Example Domain", "This domain is for examples."))
    proxy = world.enter_context(Proxy({443: site.port}))
    world.publish_many(FACT)
    world.replies["any"] = capable
    env = world.env(proxy=proxy.socks, contact="ann@a.example")
    return env | {"SSL_CERT_FILE": str(authority.file)}


@pytest.fixture
def services(world, core, tmp_path):
    """The settings for a working stand-in of everything."""
    readers, *chats = map(world.enter_context, (Readers(), telegram.Telegram(), slack.Slack()))
    readers.rendered[doctor.PAGE] = "Example Domain"
    readers.captures[doctor.PAGE] = {"20250102030405": "<p>Example Domain</p>"}
    settings = readers.settings() | {"notes_dir": tmp_path, "search": "searxng,exa"}
    settings["exa_mcp_url"] = world.search.exa_mcp_url
    env = {variable_name(name): str(value) for name, value in settings.items()}
    return core | env | chats[0].env | chats[1].env


def line(done, name):
    return next(line for line in done.stdout.splitlines() if line[8:].startswith(name))


def test_doctor_tries_each_service(world, services):
    done = run("doctor", env=services)
    assert [line[:2] for line in done.stdout.splitlines()[:-2]] == ["ok"] * 15, done.stdout
    assert sorted(c.model for c in world.model.calls) == ["gpt-6-luna"] * 3 + ["gpt-6.2-sol"] * 3
    assert (done.exit_code, len(world.search.queries)) == (0, 2)
    assert "1,050,000" in line(done, "Model gpt-6-luna")


def test_doctor_says_how_to_mend_each_fault(world, services):
    world.replies["any"] = lambda call: NO_CREDIT if call.model == "gpt-6-luna" else capable(call)
    wrong = {
        "TWOSOURCE_DATA_DIR": "/dev/null/data",
        "SSL_CERT_FILE": "",
        "SEARXNG_URL": f"{world.search.url}/wrong",
        "JINA_API_KEY": "wrong-secret",
        "TWOSOURCE_WAYBACK_URL": f"{world.web.url}/down",
        "TWOSOURCE_ARCHIVE_URL": world.web.url,
        "TWOSOURCE_SKILLS_DIR": "missing",
        "TWOSOURCE_NOTES_DIR": "missing",
        "TELEGRAM_BOT_TOKEN": "1:wrong-secret",
        "SLACK_BOT_TOKEN": "xoxb-wrong-secret",
        "SLACK_APP_TOKEN": "",
    }
    done = run("doctor", env=services | wrong)
    broken = "".join(line for line in done.stdout.splitlines() if line.startswith("broken"))
    unnamed = [name for name in [*wrong, "out of credit"] if name not in broken]
    assert unnamed == ["TWOSOURCE_ARCHIVE_URL"]  # the index stands in for it
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (1, "Broken: 11 of 15.")
    assert "secret" not in done.output


def test_doctor_blames_the_network_for_a_lost_page_but_not_for_a_certificate(core):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        lost = run("doctor", env=core | {"TWOSOURCE_PROXY": proxy})
    assert "Check the network" in line(lost, "Pages")
    untrusted = line(run("doctor", env=core | {"SSL_CERT_FILE": ""}), "Pages")
    assert "SSL_CERT_FILE" in untrusted
    assert "Check the network" not in untrusted


def test_version_is_that_of_the_installed_package():
    done = run("--version")
    assert (done.exit_code, done.stdout) == (0, f"twosource {version('twosource')}\n")


def small(call):
    return OVERFLOW if len(call.prompt) > 17_000 else capable(call)


def forgetful(call):
    return Answer("OK", usage={"input": 2048}) if len(call.prompt) > 9000 else capable(call)


@pytest.mark.parametrize(
    ("reply", "server", "state", "words"),
    [
        (capable, {}, "ok", "at least 8,000 tokens"),
        (capable, {"thinking": 1500, "thinking_stays_on": True}, "ok", "wrote JSON"),
        (capable, {"deployments": {"mine": "gpt-6.2-sol"}}, "ok", "called a tool"),
        (capable, {"thinking": 99_000, "thinking_stays_on": True}, "broken", "THINKING_TOKENS"),
        (
            capable,
            {"deployments": {"mine": "gpt-6.2-sol"}, "has_responses": False},
            "broken",
            "tools",
        ),
        ("Paris, of course.", {}, "broken", "not the JSON"),
        ({"city": "Paris"}, {}, "broken", "no usable tool call"),
        (capable, {"ollama_context": 4096}, "note", "only 4,096 tokens"),
        (capable, {"ollama_context": 32768}, "ok", "32,768"),
        (small, {}, "broken", "about 3,940 tokens"),
        (forgetful, {}, "broken", "about 2,048 tokens"),
    ],
)
def test_doctor_finds_what_a_model_can_do(world, core, reply, server, state, words):
    world.replies["any"] = reply
    vars(world.model).update(server)
    done = run("doctor", env=core | {"TWOSOURCE_MODEL": "mine", "TWOSOURCE_FAST_MODEL": ""})
    said = line(done, "Model mine")
    assert (said.split()[0], words in said, done.exit_code) == (state, True, state == "broken"), (
        said
    )


def test_doctor_notes_a_missing_cheap_model_and_settings_without_effect(world, core):
    world.model.deployments = {"gpt-6.2-sol": "gpt-6.2-sol"}
    ENV.write_text("TWOSOURCE_BUDGET=1\nhttps_proxy=http://proxy.example\n")
    done = run("doctor", env=core | {"TWOSOURCE_FAST_MODEL": "", "TWOSOURCE_CONTACT": ""})
    assert "gpt-6.2-sol reads every page" in line(done, "Model gpt-6-luna")
    for words in ("did you mean TWOSOURCE_BUDGET_USD?", "HTTPS_PROXY has no effect", "_CONTACT"):
        assert words in line(done, "Settings")


@pytest.mark.parametrize("trusted", [True, False])
def test_doctor_reaches_the_platforms_as_serve_does(world, core, tmp_path, trusted):
    chats, authority = (telegram.Telegram(), slack.Slack()), Authority(tmp_path, "Other")
    for chat in chats:
        chat.ssl_context = authority.server_context()
        core |= world.enter_context(chat).env
    proxy = world.enter_context(Proxy())
    core |= {"HTTPS_PROXY": proxy.http, "NO_PROXY": f"127.0.0.1:{chats[1].port}"}
    done = run("doctor", env=core | ({"SSL_CERT_FILE": str(authority.file)} if trusted else {}))
    for name in ("Telegram", "Slack bot", "Slack app"):
        assert line(done, name).startswith("ok") if trusted else "SSL_CERT_FILE" in line(done, name)
    assert set(proxy.asked) == {("127.0.0.1", chats[0].port)}


def test_doctor_wants_the_manifests_scopes(request):
    manifest = yaml.safe_load((request.config.rootpath / "docs/slack-manifest.yaml").read_text())
    wanted = platforms.SLACK_SCOPES | platforms.SLACK_EXTRA_SCOPES
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == wanted


@pytest.mark.parametrize(
    ("scopes", "state", "lacking"),
    [
        (slack.FIRST_SCOPES, "note", "assistant:write"),
        (slack.FIRST_SCOPES - {"chat:write"}, "broken", "chat:write"),
    ],
)
def test_doctor_needs_only_the_first_manifests_scopes(world, core, scopes, state, lacking):
    chat = world.enter_context(slack.Slack())
    chat.scopes = scopes
    done = run("doctor", env=core | chat.env)
    said = line(done, "Slack bot")
    assert (said.split()[0], done.exit_code) == (state, state == "broken"), done.stdout
    assert lacking in said and "slack-manifest.yaml from twosource's source repository" in said


def test_setup_walks_from_nothing_to_a_working_bot(world, core):
    chat = world.enter_context(telegram.Telegram())
    chat.say("/start", user=666)
    chat.say("/start")
    model = [
        "Mistral",
        "other",
        "localhost:1",
        world.model.base_url,
        "sk-“x”",
        "sk-secret",
        "small",
        "",
    ]
    bots = ["not a token", telegram.TOKEN, "", "", "n", "y", "xapp-swapped", ""]
    env = core | {"TWOSOURCE_TELEGRAM_API_URL": chat.url, "OPENAI_BASE_URL": None}
    done = run("setup", env=env, typed=[*model, "", "ann", "ann@a.example", *bots, "y"])
    assert (done.exit_code, done.stdout.count(" is wrong: ")) == (0, 5)
    assert "It is @TwoSourceBot. Ids let in: 1." in done.stdout
    assert ENV.stat().st_mode & 0o777 == 0o600
    config = Config()
    assert (config.model, config.telegram_allow) == ("small", (telegram.USER,))
    assert config.secrets() == ["sk-secret", telegram.TOKEN]


REST = ["", "", "", "", "n"]  # search, contact, Telegram, Slack, and no check


@pytest.mark.parametrize(
    ("typed", "url", "models", "at_once"),
    [
        (["1", "k"], None, ("gpt-6.2-sol", "gpt-6-luna"), 64),
        (
            ["azure", "https://x.openai.azure.com/", "k", "big", ""],
            "https://x.openai.azure.com/openai/v1",
            ("big", "big"),
            64,
        ),
        (
            ["OpenRouter", "k", "", ""],
            "https://openrouter.ai/api/v1",
            ("openai/gpt-6.1-sol", "openai/gpt-6-luna"),
            64,
        ),
        (["5", "k", "mine", ""], "https://api.anthropic.com/v1", ("mine", "claude-haiku-5-5"), 64),
        (["ollama", "", "gemma4:12b"], "http://127.0.0.1:11434/v1", ("gemma4:12b",) * 2, 1),
    ],
)
def test_setup_changes_provider_and_leaves_nothing_of_the_last(typed, url, models, at_once):
    assert run("setup", typed=["gemini", "gemini-secret", "", "", *REST]).exit_code == 0
    assert (Config().model_calls_at_once, Config().secrets()) == (4, ["gemini-secret"])
    assert run("setup", typed=[*typed, *REST]).exit_code == 0
    config = Config()
    assert (config.openai_base_url, config.model_calls_at_once) == (url, at_once)
    assert (config.model_for("strong"), config.model_for("fast")) == models
    assert "gemini" not in ENV.read_text()


def test_the_providers_models_have_prices():
    for provider in providers.PROVIDERS:
        for field in {"model", "fast_model"} & provider.settings.keys():
            model, url = provider.settings[field], provider.settings["openai_base_url"]
            assert prices.cost(model, Tokens(input=1000), url), model


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (["", "", "", "", "", "xoxb-1", "", "n"], "Slack needs both"),
        (["", "", "", "", "", "xoxb-1"], "Aborted"),
        (["ollama", "", "", *REST], "Ollama needs TWOSOURCE_MODEL"),
        (["gemini"], "Aborted"),
    ],
)
def test_setup_saves_no_half_of_a_topic(typed, words):
    ENV.write_text("OPENAI_API_KEY=sk-1\n")
    assert words in run("setup", typed=typed).output
    assert ENV.read_text() == "OPENAI_API_KEY=sk-1\n"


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
