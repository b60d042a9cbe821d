import pytest

from tests.bots.harness import running
from tests.standins.network import Authority, Proxy
from tests.standins.slack import APP_TOKEN, BOT_TOKEN, Slack
from tests.standins.telegram import TOKEN, Telegram
from twosource.agent import UsageError
from twosource.bots.cli import health
from twosource.bots.slack.check import check_app_token, check_bot_token
from twosource.bots.telegram.check import check_token, recent_senders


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
            check_bot_token(slack.url, BOT_TOKEN)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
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
        for check, url in ((check_token, telegram.url), (check_bot_token, slack.url)):
            with pytest.raises(UsageError, match="SSL_CERT_FILE"):
                check(url, TOKEN)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
        monkeypatch.setenv("HTTPS_PROXY", proxy.http)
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
    assert check_token(telegram.url, TOKEN) == "@TwoSourceBot"
    assert recent_senders(telegram.url, TOKEN) == {7: "User"}
    assert len(telegram.unconfirmed) == 1
    slack.scopes = {"commands", "chat:write"}
    assert check_bot_token(slack.url, BOT_TOKEN) == slack.scopes
    check_app_token(slack.url, APP_TOKEN)
    for check, url, setting in (
        (check_token, telegram.url, "TELEGRAM_BOT_TOKEN"),
        (check_bot_token, slack.url, "SLACK_BOT_TOKEN"),
        (check_app_token, slack.url, "SLACK_APP_TOKEN"),
    ):
        with pytest.raises(UsageError, match=f"refused {setting}"):
            check(url, "1:wrong")
