import os
import subprocess
import sys

import pytest

from standins.model import Failure
from standins.world import FACT
from tests.command import twosource
from twosource.agent import Config, UsageError
from twosource.agent.config import ignored_settings


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("TWOSOURCE_MODLE", "TWOSOURCE_MODEL"),
        ("twosource_max_second", "TWOSOURCE_MAX_SECONDS"),
        ("TWOSOURCE_TELEGRAM_TOKEN", "TELEGRAM_BOT_TOKEN"),
    ],
)
def test_a_misspelt_setting_is_told_the_nearest_name(monkeypatch, typed, meant):
    monkeypatch.setenv(typed, "1")
    assert ignored_settings() == [f"{typed.upper()} is not a setting: did you mean {meant}?"]


def test_a_vendors_setting_works_with_our_prefix_too(monkeypatch):
    monkeypatch.setenv("TWOSOURCE_OPENAI_API_KEY", "sk-1")
    assert (Config().secrets(), ignored_settings()) == (["sk-1"], [])


def test_the_terminal_warns_of_a_misspelt_setting():
    done = twosource("ask", "--mock", "How long is the bridge?", env={"TWOSOURCE_BUDGET": "1"})
    assert done.stderr.count("did you mean TWOSOURCE_BUDGET_USD?") == 1


def test_a_library_users_stderr_stays_empty(world):
    world.publish_many(FACT)
    world.replies["any"] = Failure(500)
    code = (
        "from twosource import agent\n"
        "print(agent.run(agent.Config(), 'How long is the Tarn viaduct?', on_event=len).status)"
    )
    env = os.environ | world.env() | {"TWOSOURCE_BUDGET": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("partial\n", "")


@pytest.mark.parametrize(
    ("url", "model", "at_openai", "fast"),
    [
        ("https://eu.api.openai.com/v1", "gpt-6.3-astra", True, "gpt-6-luna"),
        ("https://gateway.example/v1", "openai/gpt-6.2-sol", False, "openai/gpt-6-luna"),
        ("https://api.openai.com.example/v1", "llama", False, "llama"),
    ],
)
def test_the_fast_model_follows_the_server(url, model, at_openai, fast):
    config = Config(openai_base_url=url, model=model)
    assert (config.at_openai, config.model_for("fast")) == (at_openai, fast)


def test_ollamas_address_is_completed_and_gets_one_call_at_a_time():
    config = Config(openai_base_url="http://localhost:11434/")
    assert (config.openai_base_url, config.model_calls_at_once) == ("http://localhost:11434/v1", 1)


def test_a_socks_proxys_password_is_a_secret():
    assert Config(proxy="socks5://me:word@proxy.example:1080").secrets() == ["word"]


@pytest.mark.parametrize("contact", ["Ann", "ann@a.example\r\nX-Other: 1", "änn@a.example"])
def test_a_contact_must_fit_a_header(contact):
    with pytest.raises(UsageError, match="TWOSOURCE_CONTACT is wrong"):
        Config(contact=contact)
