from ipaddress import ip_address

import pytest

from twosource.integrations.attempts import Deadline
from twosource.integrations.errors import ServiceError
from twosource.integrations.web.guard import Guard, is_public

# These tests only classify text: none of them opens a socket.
PUBLIC = "93.184.216.34"


def refusal(call, *arguments):
    with pytest.raises(ServiceError) as caught:
        call(*arguments)
    return caught.value.cause


@pytest.mark.parametrize(
    "host",
    """localhost LOCALHOST. app.localhost 127.0.0.1 127.0.0.1. 2130706433 0x7f.1 017700000001 127.1
    0 10.0.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 [::1] [::] [fe80::1] [fc00::1] [fec0::1]
    [::ffff:127.0.0.1] [::ffff:100.64.0.1] [64:ff9b::7f00:1] [2002:7f00:1::] [::127.0.0.1]
    a.example@127.0.0.1 127。0。0。1""".split(),  # noqa: SIM905
)
def test_private_hosts_are_refused_without_a_look_up(host):
    assert refusal(Guard(None, False).admit, f"http://{host}/") == "private"


@pytest.mark.parametrize(
    "url",
    ["", "file:///x", "ftp://a.example", "http://", "http://[", "http://a b/", "http://a..b/",
     "http://a.example:99999/", "http://%31%32%37.0.0.1/", "http://0177.0.0.1/"],
)  # fmt: skip
def test_malformed_links_are_refused(url):
    assert refusal(Guard(None, False).admit, url) == "rejected"


@pytest.mark.parametrize("address", [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2606::1"])
def test_public_addresses_pass(address):
    assert is_public(ip_address(address))


def test_one_private_address_refuses_the_name():
    guard = Guard(lambda host: [PUBLIC, "127.0.0.1"], False)
    assert refusal(guard.addresses, "a.example", Deadline(5)) == "private"


def test_a_vpns_made_up_addresses_pass_only_where_every_name_gets_one():
    fake = ["198.18.0.7"]
    vpn = Guard(lambda host: fake, False)
    assert vpn.addresses("a.example", Deadline(5)) == fake
    assert vpn.is_shareable("https://a.example/", Deadline(5))
    assert refusal(vpn.addresses, "wiki.corp", Deadline(5)) == "private"
    assert refusal(vpn.admit, "http://198.18.0.7/") == "private"
    plain = Guard(lambda host: fake if host == "a.example" else [PUBLIC], False)
    assert refusal(plain.addresses, "a.example", Deadline(5)) == "private"
