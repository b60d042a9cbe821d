import httpx
import pytest

from standins.network import Authority
from standins.web import Web
from twosource.agent import UsageError
from twosource.agent.runtime import network

PROXY = "http://proxy.example:3128"


@pytest.mark.parametrize(
    ("env", "url", "expected"),
    [
        ({}, "https://a.example/", None),
        ({"HTTPS_PROXY": PROXY}, "https://a.example/", PROXY),
        ({"https_proxy": "proxy.example:3128/"}, "wss://a.example/", PROXY),
        ({"HTTPS_PROXY": PROXY}, "http://a.example/", None),
        ({"ALL_PROXY": "socks://p.example:1080/"}, "http://a.example/", "socks5://p.example:1080"),
        ({"ALL_PROXY": "socks5://p.example", "HTTPS_PROXY": PROXY}, "https://a.example/", PROXY),
    ],
)
def test_the_proxy_follows_the_scheme(monkeypatch, env, url, expected):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert network.proxy_for(url) == expected


@pytest.mark.parametrize(
    ("exempt", "direct", "proxied"),
    [
        ("a.example", "www.a.example", "ba.example"),
        ("b.example, .A.example", "www.a.example:8443", "c.example"),
        ("*.a.example", "me:word@www.a.example", "a.example.org"),
        ("a.example:8443", "a.example:8443", "a.example"),
        ("10.0.0.0/8", "10.1.2.3:11434", "11.1.2.3"),
        ("::1", "[::1]:11434", "[::2]"),
    ],
)
def test_no_proxy_takes_names_ports_and_ranges(monkeypatch, exempt, direct, proxied):
    monkeypatch.setenv("ALL_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", exempt)
    assert [network.proxy_for(f"https://{host}/") for host in (direct, proxied)] == [None, PROXY]


def test_a_client_without_socks_connects_directly(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.example")
    assert network.proxy_for("https://a.example/", socks=False) is None


@pytest.mark.parametrize("value", ["socks4://me:secret@p.example", "http://me:secret/x@p.example"])
def test_a_wrong_proxy_is_named_and_not_shown(monkeypatch, value):
    monkeypatch.setenv("HTTPS_PROXY", value)
    with pytest.raises(UsageError, match="HTTPS_PROXY is wrong") as caught:
        network.proxy_for("https://a.example/")
    assert "secret" not in str(caught.value)


def test_a_companys_authority_is_added_to_the_public_ones(monkeypatch, tmp_path):
    authority, web = Authority(tmp_path), Web()
    web.ssl_context = authority.server_context()
    with web:
        with pytest.raises(httpx.ConnectError) as caught:
            httpx.get(web.url, verify=network.ssl_context())
        assert "SSL_CERT_FILE" in network.unreachable("Slack", caught.value, web.url, "ITS_URL")
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
        assert httpx.get(web.url, verify=network.ssl_context()).status_code == 404
    assert network.ssl_context().cert_store_stats()["x509_ca"] > 50


def test_a_missing_certificate_file_is_named(monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    with pytest.raises(UsageError, match="SSL_CERT_FILE is wrong"):
        network.ssl_context()
