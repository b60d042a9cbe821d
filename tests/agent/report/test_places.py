import pytest

from standins.world import quote
from twosource.agent.report.places import place_of


@pytest.mark.parametrize(
    ("kind", "url", "place"),
    [
        (
            "text",
            "http://a.example/#top",
            ("", "http://a.example/#:~:text=A%20well%2Dknown%2C%20old%20fact."),
        ),
        ("video", "http://v.example/?v=x", ("1:02:03", "http://v.example/?v=x&t=3723s")),
        ("text", "file:a.txt", ("", "")),
    ],
)
def test_a_citation_opens_at_its_quote(kind, url, place):
    found = quote(
        "# [0:00]\nHello.\n# [1:02:03]\nA well-known, old fact.", "A well-known, old fact."
    )
    page = found.page.model_copy(update={"kind": kind, "url": url})
    assert place_of(found.model_copy(update={"page": page})) == place
    assert "1:02" not in found.framed
