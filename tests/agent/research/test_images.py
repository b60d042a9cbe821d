"""Screenshots and photos are read by the model, and an unreadable file need not end a question."""

from pathlib import Path

import pytest

from standins.model import Failure
from standins.readers import image
from standins.world import FACT, QUESTION, filler
from twosource import agent
from twosource.agent import engine

FILES = {
    "shot.png": image(),
    "notes.txt": FACT.encode(),
    "cut.pdf": b"%PDF-1.7 cut off",
    "cut.xlsx": b"PK\x03\x04 cut off",
    "phone.heic": b"\0\0\0\x18ftypheic" + bytes(99),
}
TROUBLES = {
    "no model": "There is no model",
    "refuses images": "use a model that takes images",
    "drops images": "saw no image",
    "blank": "found no text",
}


@pytest.fixture(autouse=True)
def files(world, clean_environment):
    for name, data in FILES.items():
        Path(name).write_bytes(data)
    world.replies["Transcript"] = {"sees_page": True, "markdown": FACT}


def optional(world, *names, **settings):
    spec = engine.spec_for(config := world.config(**settings), QUESTION, files=names)
    return engine.perform(config, spec.replace(files_optional=True))


def test_an_image_is_quoted_and_its_reading_is_shown_to_be_checked(world):
    report = world.ask(files=["shot.png"])
    assert (report.status, report.sources[0].url) == ("complete", "file:shot.png")
    assert report.claims[0].evidence[0].quote == FACT
    assert "shot.png is an image. Its text is a model's reading" in str(report)
    assert report.notices[0].endswith(f"Check it against the image: “{FACT}”")
    assert [len(call.images) for call in world.calls("Transcript")] == [1]


def test_an_image_is_no_second_source(world):
    world.publish("http://a.example/", FACT)
    assert [claim.label for claim in world.ask(files=["shot.png"]).claims] == ["unconfirmed"]


def test_the_claims_in_an_image_are_checked_on_the_web(world):
    world.publish_many(FACT)
    claims = [{"claim": FACT, "query": "Tarn viaduct length"}]
    world.replies["ClaimList"] = {"language": "en", "source": "document", "claims": claims}
    report = agent.run(world.config(), "Check", method="check", files=["shot.png"])
    assert FACT in world.calls("ClaimList")[0].user and "a model's reading" in str(report)
    assert report.sources and all(source.url.startswith("http") for source in report.sources)


@pytest.mark.parametrize("trouble", TROUBLES)
def test_the_reader_is_told_why_an_image_was_not_read(world, trouble):
    world.publish_many(FACT)
    world.model.takes_images = trouble != "refuses images"
    world.replies["Transcript"] = {"sees_page": trouble == "blank", "markdown": ""}
    has_model = trouble != "no model"
    with pytest.raises(
        agent.UsageError, match=f"shot.png cannot be read.*{TROUBLES[trouble]}"
    ) as e:
        world.ask(files=["shot.png"], model=has_model)
    assert world.search.queries == []
    for report in (
        world.ask(files=["shot.png", "notes.txt"], model=has_model),
        optional(world, "shot.png", model=has_model),
    ):
        assert (report.status, report.claims[0].text) == ("partial", FACT)
        assert str(e.value) in report.notices


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cut.pdf", "damaged"),
        ("cut.xlsx", "damaged"),
        ("phone.heic", "HEIC"),
        ("gone.md", "No such"),
    ],
)
def test_an_unreadable_file_ends_only_a_question_that_needs_it(world, name, cause):
    world.publish_many(FACT)
    with pytest.raises(agent.UsageError, match=f"{name}.*{cause}") as error:
        world.ask(files=[name])
    for report in (world.ask(files=[name, "notes.txt"]), optional(world, name)):
        assert (report.status, report.claims[0].text) == ("partial", FACT)
        assert str(error.value) in report.notices


def test_when_no_file_can_be_read_each_is_named(world):
    world.model.takes_images = False
    with pytest.raises(agent.UsageError, match=r"cut\.pdf cannot.*HEIC.*shot\.png cannot"):
        world.ask(files=["cut.pdf", "phone.heic", "shot.png"])


def test_an_outage_fails_only_a_question_that_needs_the_image(world):
    world.publish_many(FACT)
    world.replies["Transcript"] = Failure(401)
    report = world.ask(files=["shot.png"])
    assert (report.status, world.search.queries) == ("failed", [])
    assert "shot.png cannot be read" in str(report) and "OPENAI_API_KEY" in str(report)


def test_later_photos_of_the_same_name_are_each_read(world):
    world.replies["FollowUp"] = {"follows_up": True, "question": QUESTION}
    agent.run(world.config(), QUESTION, files=["shot.png"], conversation="c")
    later = [Path(folder, "shot.png") for folder in "ab"]
    for width, path in enumerate(later, start=1):
        path.parent.mkdir()
        path.write_bytes(image(size=(300 * width, 30)))
    world.replies["Transcript"] = lambda call: {
        "sees_page": True,
        "markdown": f"{len(call.images[0])} bytes. {filler('photo')}",
    }
    report = agent.run(world.config(), "And these?", files=later, conversation="c")
    sizes = {len(call.images[0]) for call in world.calls("Transcript")[1:]}
    assert [f"“{size} bytes." in " ".join(report.notices) for size in sizes] == [True, True]
