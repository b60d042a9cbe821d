import pytest

from standins.network import Authority, Proxy
from standins.slack import Slack
from standins.telegram import Telegram
from tests.bots.harness import config_for, running
from twosource.agent import UsageError
from twosource.bots.cli import health, platforms


def doctor(env, **settings):
    """Make `doctor`'s checks of the platforms, up to the first that raises UsageError."""
    return [check().state for check in platforms.checks(config_for(env, **settings)).values()]


def ask(chat, words):
    (chat.dm if isinstance(chat, Slack) else chat.say)(words)
    chat.wait_for(f"Answer to {words}")


@pytest.mark.parametrize("name", ["Telegram", "Slack"])
def test_a_platform_that_is_down_at_the_start_fails_health_and_joins_later(telegram, slack, name):
    down, up = (telegram, slack) if name == "Telegram" else (slack, telegram)
    down.down = True
    with running(telegram.env | slack.env):
        ask(up, "one")
        up.wait_until(lambda: f"{name} has been disconnected" in (health.trouble() or ""))
        down.down = False
        ask(down, "two")
        up.wait_until(lambda: health.trouble() is None)


def test_health_fails_while_either_platform_stays_away(telegram, slack):
    with running(telegram.env | slack.env):
        ask(telegram, "one")
        ask(slack, "two")
        telegram.down = slack.down = True
        slack.disconnect()
        slack.wait_until(lambda: (health.trouble() or "").count("disconnected") == 2)


@pytest.mark.parametrize(("warn", "dead_tickets"), [(False, 0), (True, 0), (True, 2)])
def test_a_lost_socket_and_a_dead_address_are_replaced(slack, warn, dead_tickets):
    with running(slack.env):
        ask(slack, "one")
        slack.dead_tickets = dead_tickets
        slack.disconnect(warn=warn)
        slack.lifelike, slack.retry_seconds = True, (0,) * 5
        slack.dm("two")
        slack.wait_for("Answer to two", timeout=30)
    assert slack.dead_tickets == 0


def test_no_proxy_is_obeyed_by_every_client(telegram, slack, monkeypatch):
    with Telegram() as proxy:  # it would answer each of these with a 404
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        with pytest.raises(UsageError, match=r"Slack cannot be reached.*HTTPS_PROXY"):
            doctor(slack.env)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert doctor(telegram.env | slack.env) == ["ok"] * 3
        with running(telegram.env | slack.env):
            ask(telegram, "one")
            slack.upload("a.txt", b"Oats", "two")
            slack.wait_for("Answer to two")
            slack.command("help")
            slack.wait_for("Ask me a question")


def test_a_companys_certificate_and_proxy_serve_the_checks_and_the_bots_alike(
    monkeypatch, tmp_path
):
    authority, telegram, slack = Authority(tmp_path), Telegram(), Slack()
    telegram.ssl_context = slack.ssl_context = authority.server_context()
    with telegram, slack, Proxy() as proxy:
        for chat in (telegram, slack):
            with pytest.raises(UsageError, match="SSL_CERT_FILE"):
                doctor(chat.env)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
        monkeypatch.setenv("HTTPS_PROXY", proxy.http)
        assert doctor(telegram.env | slack.env) == ["ok"] * 3
        with running(telegram.env | slack.env):
            ask(telegram, "one")
            slack.upload("a.txt", b"Oats", "two")
            slack.wait_for("Answer to two")
            slack.command("help")
            slack.wait_for("Ask me a question")
    assert {port for _, port in proxy.asked} == {telegram.port, slack.port}


def test_a_socks_proxy_carries_telegram_and_does_not_stop_slack(telegram, slack, monkeypatch):
    with Proxy() as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.socks)
        with running(telegram.env | slack.env):
            ask(telegram, "one")
            ask(slack, "two")
    assert {port for _, port in proxy.asked} == {telegram.port}


def test_tokens_are_checked_without_taking_a_message(telegram, slack):
    telegram.say("hello", user=7)
    assert doctor(telegram.env | slack.env) == ["ok"] * 3
    assert len(telegram.unconfirmed) == 1
    slack.scopes.remove("files:read")
    assert doctor(slack.env) == ["broken", "ok"]
    for setting in ("telegram_bot_token", "slack_bot_token", "slack_app_token"):
        with pytest.raises(UsageError, match=f"refused {setting.upper()}"):
            doctor(telegram.env | slack.env, **{setting: "1:wrong"})
