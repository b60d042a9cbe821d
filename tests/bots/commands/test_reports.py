"""`/check` and `/export`, on both platforms."""

import pytest

from standins.readers import SCAN, pdf
from standins.telegram import Telegram
from standins.world import FACT
from tests.bots.harness import running, table, wait_until_closed
from twosource.agent.engine import perform
from twosource.agent.report.export import FORMATS

POST = "http://blog.example/post"


@pytest.fixture(params=["telegram", "slack"])
def chat(request):
    return request.getfixturevalue(request.param)


def command(chat, words):
    return f"/{words}" if isinstance(chat, Telegram) else words


def say(chat, words):
    (chat.say if isinstance(chat, Telegram) else chat.dm)(command(chat, words))


@pytest.mark.parametrize("given", ["caption", "file before", "link"])
def test_check_takes_the_claims_of_a_file_or_a_link(world, chat, given):
    world.publish_many(FACT, count=2)
    world.publish(POST, f"{FACT} It was painted in May.", listed=False)
    claims = [{"claim": FACT, "query": "Tarn viaduct length"}]
    world.replies["ClaimList"] = {"language": "en", "source": "document", "claims": claims}
    text = f"{FACT} It was painted in May.".encode()
    with running(chat.env | world.env(), perform):
        if given == "caption":
            chat.upload("draft.txt", text, command(chat, "check"))
        elif given == "file before":
            chat.upload("draft.txt", text)
            chat.wait_for("for your next question")
            say(chat, "check")
        else:
            say(chat, f"check {POST}")
        wait_until_closed(chat, timeout=60)
    answer = chat.wait_for(FACT)
    assert "painted in May" in world.calls("ClaimList")[0].user
    assert "Correct" in answer.text
    assert answer.links and all("//site" in link for link in answer.links)


def test_check_with_nothing_to_check_says_what_it_takes(chat):
    with running(chat.env) as research:
        say(chat, "check")
        chat.wait_for("or a link after the command, or send a file")
    assert research.asked == []


def test_export_gives_every_format_that_help_names(chat):
    starts = {"html": b"<!doctype", "pdf": b"%pdf", "docx": b"pk", "xlsx": b"pk", "md": b"| plan"}
    with running(chat.env) as research:
        research.blocks = [table(["Plan", "Price"], ["Pro", "$9"])]
        say(chat, "help")
        chat.wait_for(", ".join(FORMATS))
        say(chat, "research prices")
        wait_until_closed(chat)
        for kind in FORMATS:
            say(chat, f"export {kind}")
            assert chat.wait_for_file(f".{kind}", timeout=30).data.lower().startswith(starts[kind])


@pytest.mark.parametrize(
    ("has_model", "said"), [(True, "for your next question"), (False, "scanned or empty PDF")]
)
def test_a_scan_sent_alone_is_kept_if_a_model_can_read_it(world, telegram, has_model, said):
    with running(telegram.env | world.env(model=has_model)):
        telegram.upload("scan.pdf", pdf(SCAN))
        telegram.wait_for(said, timeout=30)
