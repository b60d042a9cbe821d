import pytest

from standins.world import FACT, filler
from tests.replies import agrees, cites, reads, statements, verifies

TOLL, RIGHT = "The Tarn toll is €12.", "The Tarn toll is €9."


@pytest.fixture
def world(world):
    world.publish_many(FACT, "The Tarn toll is €9.", count=3)
    return world


def judges(verdict, correction="", edit=None):
    """A judge who rules on the first claim, by every quote."""

    def judge(call):
        side = {"supporting" if verdict == "correct" else "against": cites(call, "")}
        edits = [{"old": TOLL, "new": edit, "cites": cites(call, "€9")}] if edit else []
        ruling = {"claim": 1, "verdict": verdict, "correction": correction, **side}
        return {"verdicts": [ruling], "edits": edits}

    return judge


def split(*claims):
    return {"language": "en", "claims": [{"claim": claim, "query": claim} for claim in claims]}


@pytest.mark.parametrize("model", [True, False])
def test_each_claim_gets_a_verdict_with_quotes(world, model):
    claims = [FACT, TOLL, "Otters guard the gates."]
    world.replies["ClaimList"] = split(*claims)
    report = world.ask(" ".join(claims), "check", model=model).model_dump()
    assert [(c["text"], c["verdict"], c["label"]) for c in report["claims"]] == [
        (FACT, "verified", "confirmed"),
        (TOLL, "disputed", "disputed"),
        (claims[2], "unverifiable", "unconfirmed"),
    ]
    assert report["claims"][1]["evidence"][0]["quote"] == "The Tarn toll is €9."
    assert (report["claims"][1]["correction"], report["answered"]) == (RIGHT, "partly")
    assert report["markdown"].startswith("Correct: 1 · Wrong: 1 · Could not be checked: 1")
    assert f"**2. Wrong:** {TOLL}" in report["markdown"]
    assert f"> “{RIGHT}” (site" in report["markdown"]


def test_the_texts_own_source_and_its_copies_do_not_count(world):
    story = (
        "Otters guard the gates of the old mill every night from dusk "
        "until the first barge of the morning has passed."
    )
    world.hits.clear()
    for url in ("http://origin.example/a", "http://copy.example/"):
        world.publish(url, story, filler(1))
    world.publish("http://origin.example/b", "Otters guard the gates.")
    for text in (story, "Otters guard the gates. http://origin.example/a"):
        report = world.ask(text, method="check", model=False)
        assert [claim.verdict for claim in report.claims] == ["unverifiable"]


def test_a_model_cannot_change_the_claim_or_verify_a_wrong_figure(world):
    wrong = "The Tarn viaduct is 2,460 feet long."
    world.replies = {"ClaimList": split(FACT), "Rulings": judges("correct"), "Verdicts": agrees}
    report = world.ask(wrong, method="check")
    assert [(claim.text, claim.verdict) for claim in report.claims] == [(wrong, "unverifiable")]


def test_a_failed_search_is_no_verdict(world):
    report = world.ask(FACT, method="check", model=False, searxng_url="http://127.0.0.1:1")
    assert (report.status, report.claims) == ("failed", [])


@pytest.mark.parametrize(
    ("claim", "page"),
    [
        ("The pier is 5,000 metres long.", "It is a myth that the pier is 5,000 metres long."),
        ("Microsoft bought 500 bitcoin.", "MicroStrategy bought 500 bitcoin."),
        ("Acme acquired Bolt in 2021.", "Bolt acquired Acme in 2021."),
        ("Python 3.12 was released in 2023.", "Python 3.11 was released in 2022."),
        (
            "The pier is the tallest in Europe and opened to traffic in 2004.",
            "The pier is the longest in Europe and opened to traffic in 2004.",
        ),
    ],
)
def test_without_a_model_a_near_miss_settles_nothing(world, claim, page):
    world.publish("http://near.example/", page)
    assert world.ask(claim, method="check", model=False).claims[0].verdict == "unverifiable"


def test_a_figure_that_the_model_leaves_out_is_still_checked(world):
    world.replies["ClaimList"] = split(FACT)
    assert [c.text for c in world.ask(f"{FACT} {TOLL}", method="check").claims] == [FACT, TOLL]


@pytest.mark.parametrize(("verdict", "word"), [("wrong", "Wrong"), ("outdated", "Out of date")])
def test_it_says_what_is_right_instead_and_corrects_the_text(world, verdict, word):
    correction, edit = "It is €9.", "The Tarn toll is now €9."
    world.replies |= {"Rulings": judges(verdict, correction, edit), "Verdicts": agrees}
    report = world.ask(f"{TOLL} Drive safely!", "check")
    assert (report.claims[0].verdict, report.claims[0].correction) == ("disputed", correction)
    assert f"{word}:** {TOLL}\n\nThe sources say: {correction}" in str(report)
    assert f"> “{RIGHT}”" in str(report)
    assert f"**Corrected text**\n\n> {edit} Drive safely" in str(report)


def test_no_corrected_text_is_offered_with_an_edit_that_failed(world):
    world.replies["Rulings"] = judges("wrong", RIGHT, "The Tarn toll is €9 for lorries.")
    world.replies["Verdicts"] = verifies(unsupported="lorries")
    report = world.ask(TOLL, "check")
    assert (report.claims[0].correction, "Corrected text" in str(report)) == (RIGHT, False)


def test_a_supported_claim_stands_when_the_verifier_names_no_quote(world):
    world.replies["Verdicts"] = lambda call: {
        "statements": [{"n": n, "verdict": "supported"} for n, _, _ in statements(call)]
    }
    claim = world.ask(FACT, "check").claims[0]
    assert (claim.verdict, claim.label) == ("verified", "unconfirmed")


def test_the_quote_shown_for_a_correct_claim_has_its_figure(world):
    world.hits.clear()
    world.publish("http://a.example/", FACT, "The Tarn viaduct is very long.")

    def names_the_last(call):
        verdicts = agrees(call)["statements"]
        return {"statements": [each | {"quotes": each["quotes"][-1:]} for each in verdicts]}

    world.replies |= {"Rulings": judges("correct"), "Verdicts": names_the_last}
    claim = world.ask(FACT, "check").claims[0]
    assert claim.verdict != "verified" or FACT in [each.quote for each in claim.evidence]


@pytest.mark.parametrize(("source", "model"), [("file", True), ("url", True), ("url", False)])
def test_a_documents_own_claims_are_checked_against_other_sources(world, tmp_path, source, model):
    (file := tmp_path / "post.txt").write_text(f"{FACT} {TOLL}")
    world.web.add("http://own.example/", file.read_text(), content_type="text/plain")
    world.hits.insert(0, "http://own.example/")
    question, files = ("Check this", [file]) if source == "file" else (world.hits[0], [])
    topics = [{"claim": FACT, "query": "Tarn viaduct"}, {"claim": TOLL, "query": "Tarn toll"}]
    world.replies["ClaimList"] = {"language": "en", "source": "document", "claims": topics}
    report = world.ask(question, "check", files, model=model)
    assert [(c.text, c.verdict) for c in report.claims] == [(FACT, "verified"), (TOLL, "disputed")]
    assert all(each.url.startswith("http://site") for each in report.sources)
    assert source == "url" or TOLL not in world.search.queries


def test_a_claim_that_the_document_does_not_make_is_not_checked(world, tmp_path):
    (file := tmp_path / "post.txt").write_text(f"{FACT} {TOLL}")
    world.replies["ClaimList"] = split(FACT, "The Tarn toll is €77.") | {"source": "document"}
    assert [claim.text for claim in world.ask("Check this", "check", [file]).claims] == [FACT]


def test_a_paper_is_not_verified_with_its_neighbours_doi(world):
    doi = "https://doi.org/10.5555/cn.2023.073"
    entry = f"Fen Survey Team. Reed growth in brackish fens. Coastal Notes 14 (2023). {doi}4"
    above = f"Harbour Study Group. Tides of the outer sound. Coastal Notes 14 (2023). {doi}5"
    world.publish("http://fens.example/", above, entry)
    world.hits[:] = ["http://fens.example/"]
    claim = "The paper Reed growth in brackish fens has the DOI 10.5555/cn.2023.0735."
    world.replies |= {"Rulings": judges("correct"), "Verdicts": agrees}
    world.replies["PageNotes"] = reads(entry, claim)
    report = world.ask(claim, "check")
    assert world.calls("PageNotes")
    assert [each.verdict for each in report.claims] == ["unverifiable"]


def test_a_failed_judge_leaves_the_plain_verdicts_and_says_so(world):
    world.replies["Rulings"] = "Hmm."
    report = world.ask(TOLL, "check")
    assert (report.status, report.claims[0].correction) == ("partial", RIGHT)


def test_two_sites_that_each_state_half_a_claim_do_not_confirm_it(world):
    world.hits.clear()
    world.publish("http://a.example/", "The Tarn viaduct was designed by Ada Roux.")
    world.publish("http://b.example/", "The Tarn viaduct was built by Bolt Works.")
    world.replies |= {"Rulings": judges("correct"), "Verdicts": agrees}
    text = "The Tarn viaduct was designed by Ada Roux and built by Bolt Works."
    (claim,) = world.ask(text, "check").claims
    assert (claim.verdict, len(claim.evidence), claim.label) == ("verified", 2, "unconfirmed")


SHORT = "The Tarn viaduct is 900 metres long."


@pytest.mark.parametrize(
    ("edits", "corrected"),
    [
        ([(TOLL, RIGHT), (SHORT, FACT)], f"{RIGHT} {FACT}"),
        ([(TOLL, RIGHT)], None),
        ([(f"{TOLL} {SHORT}", f"{RIGHT} {SHORT}")], None),
        ([(TOLL, RIGHT), (SHORT, FACT), ("900 metres", "2,460 metres")], None),
        ([(TOLL, f"{RIGHT} {SHORT}"), (SHORT, FACT)], None),
    ],
    ids=["both", "one of two", "a figure left in", "overlapping", "a figure moved"],
)
def test_a_corrected_text_mends_every_wrong_claim(world, edits, corrected):
    def judge(call):
        return {
            "verdicts": [
                {"claim": n, "verdict": "wrong", "against": cites(call, right), "correction": right}
                for n, right in enumerate((RIGHT, FACT), 1)
            ],
            "edits": [{"old": old, "new": new, "cites": cites(call, "")} for old, new in edits],
        }

    world.replies |= {"ClaimList": split(TOLL, SHORT), "Rulings": judge, "Verdicts": agrees}
    report = world.ask(f"{TOLL} {SHORT}", "check")
    assert [claim.verdict for claim in report.claims] == ["disputed", "disputed"]
    shown = str(report).partition("**Corrected text**\n\n> ")[2].partition("\n")[0]
    assert (shown or None) == corrected


SECRET = "Project Nightjar will acquire Zorblax Holdings for 48 million euros in March."


@pytest.mark.parametrize(
    "query", [None, "", SECRET, "Project Nightjar will acquire Zorblax Holdings", "deal 48 million"]
)
def test_a_files_words_are_not_searched_for_want_of_a_topic(world, tmp_path, query):
    (file := tmp_path / "memo.txt").write_text(SECRET)
    claims = [{"claim": SECRET, "query": query}]
    world.replies["ClaimList"] = {"language": "en", "source": "document", "claims": claims}
    report = world.ask("Check this", "check", [file], model=query is not None)
    assert (world.search.queries, report.claims[0].verdict) == ([], "unverifiable")
    assert "a file's words stay private" in report.notices[0]


def test_only_the_messages_that_change_come_back_corrected(world):
    def judge(call):
        against = cites(call, RIGHT)
        return {
            "verdicts": [{"claim": 1, "verdict": "wrong", "against": against, "correction": RIGHT}],
            "edits": [{"old": TOLL, "new": RIGHT, "cites": against}],
        }

    world.replies |= {"ClaimList": split(TOLL), "Rulings": judge, "Verdicts": agrees}
    report = world.ask(f"Ann: Who drives?\nBo: I do. {TOLL}\nAnn: Thanks!", "check")
    assert f"**Corrected text**\n\n> Bo: I do. {RIGHT}\n\n**Sources" in str(report)
