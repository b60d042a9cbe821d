import os
import signal
import socket
import subprocess
import sys

import pytest

from standins.slack import APP_TOKEN, BOT_TOKEN, Slack
from standins.telegram import TOKEN, Telegram
from tests.bots.harness import config_for
from twosource.agent import UsageError
from twosource.bots.logs import redactor
from twosource.bots.serve import serve

SERVE = """
from twosource.agent import Config
from twosource.bots import logs, serve
logs.configure(Config(), "DEBUG")
serve.serve(Config(mock=True))
"""

LOG = """
import logging
from twosource.agent import Config
from twosource.bots import logs
logs.configure(Config(), "INFO")
token = Config().secrets()[0]
try:
    raise ValueError(token.replace(":", "%3A"))
except ValueError:
    logging.getLogger("any").exception("GET /bot%s/getMe", token)
"""


@pytest.fixture(scope="module")
def env():
    with Telegram() as telegram, Slack() as slack:
        yield telegram.env | slack.env


@pytest.fixture
def closed_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict.fromkeys(["telegram_bot_token", "slack_bot_token", "slack_app_token"]), "No bot"),
        ({"slack_app_token": None}, "needs SLACK_APP_TOKEN"),
        ({"slack_bot_token": None}, "needs SLACK_BOT_TOKEN"),
        ({"telegram_bot_token": "1:wrong-token"}, "refused TELEGRAM_BOT_TOKEN"),
        ({"slack_bot_token": "xoxb-wrong-token"}, "refused SLACK_BOT_TOKEN"),
        ({"slack_app_token": "xapp-wrong-token"}, "refused SLACK_APP_TOKEN"),
    ],
)
def test_a_wrong_token_is_named_but_not_shown(env, change, message):
    with pytest.raises(UsageError, match=message) as caught:
        serve(config_for(env, **change))
    assert "wrong-token" not in str(caught.value)


@pytest.mark.parametrize("platform", ["Telegram", "Slack"])
def test_when_no_platform_can_be_reached_each_is_named(env, closed_url, platform):
    with pytest.raises(UsageError, match=f"{platform} cannot be reached"):
        serve(config_for(env, telegram_api_url=closed_url, slack_api_url=closed_url))


def test_one_process_answers_on_both_platforms_and_exits_on_sigterm():
    with Telegram() as telegram, Slack() as slack:
        env = os.environ | telegram.env | slack.env
        command = [sys.executable, "-c", SERVE]
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
            try:
                telegram.say("What does it cost?")
                slack.dm("What does it cost?")
                for chat in (telegram, slack):
                    chat.wait_until(lambda chat=chat: len(chat.messages) > 1, timeout=30)
                    assert "demo" in chat.messages[1].text.lower()
                process.send_signal(signal.SIGTERM)
                log = process.communicate(timeout=6)[1]
            finally:
                process.kill()
    assert process.returncode == 0
    assert "Listening on Slack" in log
    assert not any(words in log for words in (TOKEN, BOT_TOKEN, APP_TOKEN, "Traceback"))
    assert "slack_bolt" not in log  # its debug lines hold people's messages


def test_logs_hide_a_token_in_messages_and_tracebacks():
    env = os.environ | {"TELEGRAM_BOT_TOKEN": TOKEN}
    log = subprocess.run(
        [sys.executable, "-c", LOG], env=env, capture_output=True, text=True
    ).stderr
    assert "GET /bot[redacted]/getMe" in log
    assert "ValueError: [redacted]" in log


def test_a_placeholder_key_is_left_in_prose_but_a_short_password_is_hidden():
    redact = redactor(config_for({}, openai_api_key="ollama", proxy="http://me:pw@proxy.example"))
    assert redact("ollama at http://me:pw@proxy") == "ollama at http://me:[redacted]@proxy"
