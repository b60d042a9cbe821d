import pytest

from twosource.bots.channel import Incoming, Place
from twosource.bots.commands import intent


@pytest.mark.parametrize(
    ("text", "command", "rest", "explained"),
    [
        ("check valves for heat pumps", "research", "check valves for heat pumps", True),
        ("check the tower is 330 m tall", "check", "the tower is 330 m tall", True),
        ("Check: cats purr", "check", "cats purr", False),
        ("help desks compared", "research", "help desks compared", False),
        ("help", "help", "", False),
        ("Stop!", "stop", "", False),
        ("stop signs in Japan", "research", "stop signs in Japan", False),
        ("new heat pumps", "research", "new heat pumps", False),
        ("proof [2]", "proof", "[2]", False),
        ("leads 7", "leads", "7", False),
        ("leads 7 in Graz", "leads", "7 in Graz", True),
        ("proof of stake", "research", "proof of stake", True),
        ("export PDF", "export", "PDF", False),
        ("export docx", "export", "docx", False),
        ("export .XLSX", "export", ".XLSX", False),
        ("check https://a.example/news?", "check", "https://a.example/news?", False),
        ("export rules for chips", "research", "export rules for chips", True),
        ("remember we sell in Austria", "remember", "we sell in Austria", True),
        ("remember the Alamo?", "research", "remember the Alamo?", True),
        ("notes: heat pumps", "notes", "heat pumps", False),
        ("forget all", "forget", "all", False),
        ("forget me nots", "research", "forget me nots", True),
    ],
)
def test_a_first_word_in_slack(text, command, rest, explained):
    message = Incoming("k", "c", Place("c"), "u", text, private=True, first_word_commands=True)
    meant = intent.read(message)
    assert (meant.command, meant.text, bool(meant.note)) == (command, rest, explained)
