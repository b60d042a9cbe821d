import pytest

from tests.world import filler, finding, page, quote
from twosource.agent.evidence import agreement, checks, location
from twosource.agent.evidence.independence import are_independent, is_own_page
from twosource.agent.text.spans import Span

TEXT = """# Plans in 2026
It’s not true that the Pro plan is free. The Pro plan costs $149 a month. Support is included.
| Plan | Seats |
| Team | 25 |
Revenue reached $1.2 million, which the founder called "a good start"."""


def located(text):
    return [each.text for each in location.locate(page(TEXT), text, [Span(0, len(TEXT))])]


def test_a_quote_is_widened_to_its_sentence():
    assert located("the Pro plan is free") == ["It’s not true that the Pro plan is free."]


def test_a_misquote_finds_the_pages_words():
    assert located("The pro plan costs $49 a month") == ["The Pro plan costs $149 a month."]


def test_a_quote_with_an_ellipsis_is_two_spans():
    assert located("Support is included ... | Team | 25 |") == [
        "Support is included.",
        "| Team | 25 |",
    ]


@pytest.mark.parametrize("text", ["", "plan", "Customers adore the generous refund policy."])
def test_an_invented_quote_is_nowhere(text):
    assert located(text) == []


@pytest.mark.parametrize(
    ("claim", "part"),
    [
        ("In 2026 the Pro plan costs $149 per month.", "The Pro plan costs $149 a month."),
        ("The Team plan has 25 seats.", "| Team | 25 |"),
        ("Revenue was $1,200,000.", "Revenue reached $1.2 million"),
        ("The founder called revenue “a good start”.", 'which the founder called "a good start".'),
        ("Der Pro-Tarif kostet 149 $ im Monat.", "The Pro plan costs $149 a month."),
    ],
)
def test_ordinary_claims_pass(claim, part):
    assert checks.claim_fault(claim, [quote(TEXT, part)]) is None


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("The Pro plan costs $49 a month.", "figure"),
        ("The Pro plan has 25 seats.", "figure"),
        ("The Pro plan costs less at shop.example.", "address"),
        ("The Pro plan is 'the best value anywhere'.", "quotation"),
        ("The Pro plan from Globex costs $149.", "name"),
        ("Penguins enjoy swimming.", "something else"),
        ("The Pro plan doesn't cost $149 a month.", "negation"),
        ("...", "nothing"),
    ],
)
def test_faulty_claims_get_their_reason(claim, reason):
    assert reason in checks.claim_fault(claim, [quote(TEXT, "The Pro plan costs $149 a month.")])


def test_the_question_vouches_for_no_figure():
    evidence = [quote("The Pro plan is cheap.")]
    assert "figure" in checks.claim_fault("The Pro plan costs $9.", evidence, "Is Pro $9?")


def test_a_models_citation_marks_and_control_characters_go():
    assert checks.tidy("It is\n**long** [1, 99] [[2]](http://x.example)\u202e.") == "It is long."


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
    assert are_independent(first.quotes[0], second.quotes[0]) is independent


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


@pytest.mark.parametrize(
    "address",
    ["...evil.com/x", "_evil.com_", "пример.рф/x", "evil。com", "viaduct.com", "https://tarn.co"],
)
def test_no_spelling_of_an_invented_address_passes(address):
    evidence = [quote("The viaduct is long, see tarnviaduct.com or https://tarn.com/buy.")]
    assert "address" in checks.claim_fault(f"The viaduct is long, see {address}", evidence)


@pytest.mark.parametrize(
    "claim",
    ["The viaduct is by Norman Bechtel.", "The viaduct: von Gustav Bechtel und der Firma Zorblax."],
)
def test_invented_names_fail_in_any_wording(claim):
    assert "name" in checks.claim_fault(
        claim, [quote("The viaduct is by Norman Foster.")], "", "en"
    )


@pytest.mark.parametrize(
    ("subject", "claim"),
    [
        ("Boeing 747", "The Boeing 747 came out in 1969."),
        ("Node.js", "Node.js came out in 1969."),
        ("Yesterday", 'The song "Yesterday" came out in 1969.'),
        ("", "According to a.example, it came out in 1969."),
    ],
)
def test_a_claim_may_name_the_questions_subject(subject, claim):
    evidence = [quote(f"This is about the {subject}. It came out in 1969.", "It came out in 1969.")]
    assert checks.claim_fault(claim, evidence, f"When did {subject} come out?", "en") is None


def test_a_translation_into_a_language_that_code_does_not_know_passes():
    evidence = [quote("The company is headquartered in London, United Kingdom.")]
    assert checks.claim_fault("Bolaget har sitt säte i Storbritannien.", evidence, "", "sv") is None


@pytest.mark.parametrize(
    ("text", "is_fragment"),
    [
        ("Bridge over the Tarn", True),
        ("Ban Ki-moon", True),
        ("Ada Okafor is CEO of Acme.", False),
        ("The bridge's 7 tallest piers", True),
        ("Opening times in 2026", True),
        ("The toll is high", False),
        ("Opened in 2004", False),
        ("Acme employs 80 people", False),
        ("Ada Okafor founded Acme", False),
        ("Pro plan for $49", False),
        ("Die Brücke trägt eine Autobahn", False),
        ("Toll: 9", False),
        ("橋は長い", False),
    ],
)
def test_a_bare_name_is_no_claim(text, is_fragment):
    assert checks.is_fragment(text) is is_fragment


def test_a_second_wording_does_not_crowd_out_a_page_that_disagrees():
    claim = "The viaduct toll is 9 euros for cars."
    chorus = page("\n".join([claim] * 30))
    rival = page("The viaduct toll is 12 euros.").model_copy(update={"url": "http://b.example/"})
    found = agreement.bearing_on([claim, claim], [chorus, rival])
    assert [each.page for each in found] == [chorus, rival]


def test_the_end_of_a_prompt_is_not_part_of_a_claim():
    assert checks.tidy("It opened in 2004.</page>") == "It opened in 2004."
