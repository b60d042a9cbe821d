import json

import pytest

from tests.command import twosource
from tests.world import FACT, filler

TOLL = "The Tarn toll is €12."


@pytest.fixture
def world(world):
    world.publish_many(FACT, "The Tarn toll is €9.", count=3)
    return world


def split(*claims):
    return {"language": "en", "claims": [{"claim": claim, "query": claim} for claim in claims]}


@pytest.mark.parametrize("model", [True, False])
def test_each_claim_gets_a_verdict_with_quotes(world, model):
    claims = [FACT, TOLL, "Otters guard the gates."]
    world.replies["ClaimList"] = split(*claims)
    done = twosource("check", "--json", " ".join(claims), env=world.env(model=model))
    report = json.loads(done.stdout)
    assert [(c["text"], c["verdict"], c["label"]) for c in report["claims"]] == [
        (FACT, "verified", "confirmed"),
        (TOLL, "disputed", "disputed"),
        (claims[2], "unverifiable", "unconfirmed"),
    ]
    assert report["claims"][1]["evidence"][0]["quote"] == "The Tarn toll is €9."
    assert f"**Disputed:** {TOLL}\n- “The Tarn toll is €9.” [[" in report["markdown"]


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
    world.replies = {"ClaimList": split(FACT), "Verdict": {"reason": "", "verdict": "supported"}}
    report = world.ask(wrong, method="check")
    assert [(claim.text, claim.verdict) for claim in report.claims] == [(wrong, "unverifiable")]


def test_a_failed_search_is_no_verdict(world):
    report = world.ask(FACT, method="check", model=False, searxng_url="http://127.0.0.1:1")
    assert (report.status, report.claims) == ("failed", [])


@pytest.mark.parametrize(
    ("claim", "page"),
    [
        ("The pier is 5,000 metres long.", "It is a myth that the pier is 5,000 metres long."),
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
