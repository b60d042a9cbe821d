import pytest

from standins.world import FACT, QUESTION, page
from twosource.agent.evidence.findings import Proposal, ground
from twosource.agent.evidence.pages import alike, bears_on
from twosource.agent.evidence.quotes import locate
from twosource.agent.text.spans import Span

PRO = "The Pro plan costs $149 a month."
TEXT = f"""# Plans in 2026
It’s not true that the Pro plan is free. {PRO} Support is included.
| Plan | Seats |
| Team | 25 |"""


def located(text):
    return [each.text for each in locate(page(TEXT), text, [Span(0, len(TEXT))])]


def grounded(text=TEXT, **proposal):
    return ground(page(text), Proposal(**proposal), [Span(0, len(text))], "Is Pro $9?")


def test_a_quote_is_widened_to_its_sentence():
    assert located("the Pro plan is free") == ["It’s not true that the Pro plan is free."]


def test_a_misquote_finds_the_pages_words():
    assert located("The pro plan costs $49 a month") == [PRO]


def test_the_parts_around_an_ellipsis_are_one_span_if_close_and_else_two():
    quote = "Support is included ... | Team | 25 |"
    assert located(quote) == [TEXT[TEXT.index("Support") :]]
    far = TEXT.replace("| Plan", "Nothing to see here.\n" * 60 + "| Plan")
    found = locate(page(far), quote, [Span(0, len(far))])
    assert [each.text for each in found] == ["Support is included.", "| Team | 25 |"]


@pytest.mark.parametrize("text", ["", "plan", "Customers adore the generous refund policy."])
def test_an_invented_quote_is_nowhere(text):
    assert located(text) == []


@pytest.mark.parametrize("value", ["$49", "$9", "25"])
def test_a_value_must_be_in_its_own_quote(value):
    assert f"figure {value}" in grounded(quote=PRO, claim=PRO, value=value).reason


def test_a_claim_that_says_more_gives_way_to_its_quote():
    assert grounded(quote=PRO, claim="Pro costs $49, says shop.example.").claim == PRO


def test_a_reader_that_cannot_copy_is_found_by_its_claim():
    assert grounded(quote="It is dear.", claim="Pro plan costs $149 monthly").quote.text == PRO


ENTRY = "Fen Survey Team. Reed growth in brackish fens. Coastal Notes 14, 86-91 (2023). "
DOI = "https://doi.org/10.5555/cn.2023.073"
REFERENCES = f"""# References
- Harbour Study Group. Tides of the outer sound. Coastal Notes 14, 80-85 (2023). {DOI}5
- {ENTRY}{DOI}4"""


@pytest.mark.parametrize("in_value", [True, False])
def test_a_paper_never_gets_its_neighbours_doi(in_value):
    def proposed(doi):
        claim = f"The paper Reed growth in brackish fens has the DOI {doi}."
        return grounded(REFERENCES, quote=f"{ENTRY}{DOI}4", claim=claim, value=doi * in_value)

    assert "0735" in proposed(f"{DOI}5").reason
    assert proposed(f"{DOI}4").quote.text == f"{ENTRY}{DOI}4"


@pytest.mark.parametrize(
    ("text", "queries", "bears"),
    [
        (FACT, [QUESTION], True),
        ("Viaducts cross the Tarn.", ["Tarn viaduct toll prices"], True),
        ("The Tarn is a river.", ["Tarn viaduct toll prices"], False),
        ("Bread needs a long rest.", [QUESTION], False),
        ("Die Brücken sind alt und die Maut ist hoch.", [QUESTION, "Brücke Maut"], True),
        (FACT, [], False),
    ],
)
def test_a_page_needs_half_of_some_querys_words(text, queries, bears):
    assert bears_on(page(text), queries) is bears


def test_a_second_wording_does_not_crowd_out_a_page_that_disagrees():
    claim = "The viaduct toll is 9 euros for cars."
    chorus = page("\n".join([claim] * 30))
    rival = page("The viaduct toll is 12 euros.", "http://b.example/")
    assert rival in [each.page for each in alike([claim, claim], [chorus, rival], 0.5)]
