import pytest

from twosource.integrations.domains import canonical, host_of, registered_domain, within


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        ("https://News.BBC.co.uk./a", "bbc.co.uk"),
        ("https://alice.github.io/x", "alice.github.io"),
        ("http://www.a.example/x", "a.example"),
        ("http://192.0.2.7:8080/", "192.0.2.7"),
        ("http://[2001:db8::1]/", "2001:db8::1"),
        ("https://bank.com@evil.test/", "evil.test"),
        ("https://www.bücher.de/", "xn--bcher-kva.de"),
        ("shop.example.com", "example.com"),
    ],
)
def test_registered_domain(url, domain):
    assert registered_domain(url) == domain


def test_a_domain_covers_its_subdomains_only():
    assert within("https://docs.a.com/x", ["b.com", "A.com"])
    assert within("https://nasa.gov/", [".gov"])
    assert not within("https://nota.com/", ["a.com", ""])
    assert not within("https://a.com.evil.test/a.com", ["a.com"])


def test_canonical_joins_spellings_and_keeps_pages_apart():
    key = canonical("http://a.com/x?a=1&b=2")
    assert canonical("https://WWW.a.com:443/x/?b=2&utm_source=n&a=1&gclid=9#top") == key
    others = ["/x", "/X", "/x?a=2", ":81/x", "/x?q=%E4", "/x?q=%F6", "/%E4", "/%F6"]
    assert len({canonical(f"http://a.com{rest}") for rest in others}) == len(others)


@pytest.mark.parametrize("url", ["", "http://[", "http://", "http://a..b/", "http://\ud800/"])
def test_a_malformed_url_has_no_host(url):
    assert (host_of(url), registered_domain(url), canonical(url)) == ("", "", url)
    assert not within(url, ["a.com"])
