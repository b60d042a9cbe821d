import pytest

from standins.world import FACT, quote
from twosource.agent.evidence import checks, sums

TEXT = """# Plans in 2026
It’s not true that the Pro plan is free. The Pro plan costs $149 a month. Support is included.
| Plan | Seats |
| Team | 25 |
Revenue reached $1.2 million, which the founder called "a good start"."""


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
    assert checks.veto(claim, [quote(TEXT, part)]) is None


PRO = [quote(TEXT, "The Pro plan costs $149 a month.")]


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("The Pro plan costs $49 a month.", "figure"),
        ("The Pro plan has 25 seats.", "figure"),
        ("The Pro plan costs less at shop.example.", "address"),
        ("The Pro plan is 'the best value anywhere'.", "quotation"),
        ("The Pro plan is dear. " * 40, "too long"),
    ],
)
def test_what_has_no_origin_is_vetoed(claim, reason):
    assert reason in checks.veto(claim, PRO)


@pytest.mark.parametrize(
    ("claim", "doubt"),
    [
        ("The Pro plan from Globex costs $149.", "name Globex"),
        ("The Pro plan doesn't cost $149 a month.", "negation"),
        ("The Pro plan costs $9.", "$9 is in no quote, only from the user"),
    ],
)
def test_other_doubts_are_left_to_the_judge(claim, doubt):
    assert checks.veto(claim, PRO, "Is Pro $9?") is None
    assert doubt in " ".join(checks.doubts(claim, PRO, "Is Pro $9?"))


@pytest.mark.parametrize("text", ["It costs $149.", "See a.example.", "They call it “a start”."])
def test_text_that_cites_nothing_has_no_figure_link_or_quotation(text):
    assert checks.veto(text, ())


@pytest.mark.parametrize(
    "claim", ["The viaduct has two lanes.", "Three workers died on the viaduct."]
)
def test_a_small_number_in_words_is_a_figure_too(claim):
    quotes = [quote(FACT, url=f"http://{site}.example/") for site in "abc"]
    assert "figure" in (checks.veto(claim, quotes) or "")


SEASONS = "The first five seasons of Harbour Watch are on DVD. The network later ordered a revival."
PREMIERE = "The season premiered on March 3, 2019."
TOTAL = "Its total is now $1.04 billion."
MYTH = """Brandt didn't invent the telegraph, sorry \
Another common myth is that Brandt invented the telegraph."""
MARVENA = """In 2020, around 58,685 people resided in greater Marvena, \
of whom around 11,000 live in the historical island city."""
TRUE = {
    "Season 5 of Harbour Watch premiered on March 3, 2019.": [
        quote(f"{SEASONS} {PREMIERE}", PREMIERE)
    ],
    'The first episode, "Tarnwick", aired on March 3, 2019.': [
        quote("Episode 1Aired Mar 3, 2019TarnwickMara Voss returns.")
    ],
    "Skyhaven's total reached $1.04 billion after its 3D re-release.": [
        quote(f"Skyhaven 3D had a strong weekend. {TOTAL}", TOTAL)
    ],
    "Norvane staff decreased by 1,250.": [quote("Norvane staff decreased by 1,250 or -2.5%.")],
    "The war was fought between Britain and Korrat.": [
        quote("The war was between the British Empire and Korrat.")
    ],
    "Copper Lantern calls Ilo Brandt the real father of the telegraph.": [
        quote("Ilo Brandt is the real father of the telegraph.", url="http://copperlantern.com/")
    ],
    "It is a common myth that Brandt invented the telegraph.": [quote(MYTH)],
    "2020 lebten rund 58.685 Menschen in der Gemeinde Marvena, davon rund 11.000 in der "
    "historischen Inselstadt.": [quote(MARVENA)],
    "There is a credit for used EVs.": [
        quote("There is a credit if you bought an electric vehicle.")
    ],
    "$3,500 to $4,500, according to two van lines": [
        quote("A move costs $3,500."),
        quote("A move costs $4,500.", url="http://b.example/"),
    ],
    "For 20 people that is ${= 14 * 20 * 12} a year.": [
        quote("Plans start at $14 per user per month.")
    ],
    "Hidden costs": [],
    "Payback time": [],
    "Is it a home or an office?": [],
}


@pytest.mark.parametrize("text", TRUE, ids=lambda text: text[:24])
def test_a_true_statement_is_not_vetoed(text):
    given = "When did season 5 start?" if "Season" in text else "20 people" * ("{=" in text)
    assert checks.veto(sums.work_out(text, TRUE[text], given).rest, TRUE[text], given) is None


def test_a_models_citation_marks_and_control_characters_go():
    assert checks.tidy("It is\n**long** [1, 99] [[2]](http://x.example)\u202e.") == "It is long."


@pytest.mark.parametrize(
    "address",
    ["...evil.com/x", "_evil.com_", "пример.рф/x", "evil。com", "viaduct.com", "https://tarn.co"],
)
def test_no_spelling_of_an_invented_address_passes(address):
    evidence = [quote("The viaduct is long, see tarnviaduct.com or https://tarn.com/buy.")]
    assert "address" in checks.veto(f"The viaduct is long, see {address}", evidence)


def test_an_invented_name_is_doubted():
    evidence = [quote("The viaduct is by Norman Foster.")]
    assert "Bechtel" in next(checks.doubts("The viaduct is by Norman Bechtel.", evidence))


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
    assert checks.veto(claim, evidence, f"When did {subject} come out?") is None


def test_a_translation_into_a_language_that_code_does_not_know_passes():
    evidence = [quote("The company is headquartered in London, United Kingdom.")]
    assert checks.veto("Bolaget har sitt säte i Storbritannien.", evidence) is None


def test_the_end_of_a_prompt_is_not_part_of_a_claim():
    assert checks.tidy("It opened in 2004.</page>") == "It opened in 2004."


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        ("Read sys.argv[1] [1] and use **kwargs.[2]", "Read sys.argv[1] and use **kwargs."),
        ("Set x = [1, 2] or grid[0][1] to 2**8.", "Set x = [1, 2] or grid[0][1] to 2**8."),
        ("Use **argv** here[1], or **this.", "Use argv here, or this."),
        ("It is long.[3]", "It is long."),
    ],
)
def test_what_only_looks_like_a_mark_stays_if_the_source_has_it(text, tidied):
    source = "sys.argv[1], **kwargs, x = [1, 2], grid[0][1], 2**8, **argv** is long.[3]"
    assert checks.tidy(text, source) == tidied


def test_inches_open_no_quotation():
    sizes = [quote('Desks suit a 27" screen. Walls suit a 32" screen.')]
    assert checks.veto('Take 27" for desks and 32" for walls.', sizes) is None
    assert "quotation" in checks.veto('The 27" is "a steal".', sizes)


def test_a_host_is_known_whatever_follows_it_in_the_quote():
    assert checks.veto("monday.com is dear.", [quote("Monday.com:dear or not?")]) is None
