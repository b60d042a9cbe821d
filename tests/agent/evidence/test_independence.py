import pytest

from standins.world import filler, finding, quote
from twosource.agent.evidence.independence import are_independent, is_own_page


@pytest.mark.parametrize(
    ("other", "independent"),
    [
        ("http://b.example/", True),
        ("http://news.a.example/", False),
        ("http://web.archive.org/web/2020id_/http://a.example/", False),
    ],
)
def test_independence_by_site(other, independent):
    first, second = finding("It is long."), finding("It is long.", other)
    assert are_independent(first.quote, second.quote) is independent


def test_syndicated_copies_count_once():
    story = f"{filler(1)} It is long. {filler(2)}"
    wire = quote(story, "It is long.")
    whole = quote(f"By our staff\n{story}", "It is long.", url="http://b.example/")
    own = " ".join(map(filler, range(3, 9)))
    embedded = quote(f"{own} {story[150:-150]} {own}", "It is long.", url="http://c.example/")
    assert not are_independent(wire, whole)
    assert not are_independent(wire, embedded)


def test_a_vendors_own_page():
    assert is_own_page("Blue Widget costs $9.", "http://www.blue-widget.example/pricing")
    assert not is_own_page("A blue widget costs $9.", "http://bluewidget.example/")
