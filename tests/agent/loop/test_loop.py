import asyncio
import json
import re

import pytest
from aiohttp import web

from standins.model import Answer, Failure
from standins.readers import SCAN, docx, pdf
from standins.web import article
from standins.world import FACT, QUESTION, filler, honest
from twosource import agent
from twosource.storage import notes, open_database

DEEP = "http://deep.example/"


def read(url, **more):
    return ("read_page", {"url": url, **more})


def save(quote=FACT, url=DEEP, **more):
    return ("save_note", {"claim": quote, "source_url": url, "quote": quote, **more})


def search(query, **more):
    return ("web_search", {"query": query, **more})


def turns(world):
    return [call for call in world.model.calls if call.tools]


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_the_loop_reaches_what_the_first_round_cannot(world, api):
    world.publish(DEEP, FACT, listed=False)
    world.find = lambda query: [DEEP] if query == "viaduc longueur" else []
    world.rounds = [[search("viaduc longueur")], [save(), read(DEEP)]]
    report = world.ask(method="solo", model_api=api)
    assert (report.status, report.method, report.claims[0].text) == ("complete", "solo", FACT)


@pytest.mark.parametrize(
    ("scope", "missing", "method", "uses_tools"),
    [
        ("fact", [], "quick", False),
        ("broad", [], "solo", False),
        ("broad", [{"what": "its toll", "query": "toll"}], "solo", True),
        ("dig", [], "solo", True),
    ],
)
def test_auto_picks_by_scope_and_takes_up_tools_for_need(world, scope, missing, method, uses_tools):
    world.publish_many(FACT, count=2)
    world.replies["SearchPlan"] = lambda call: honest(call) | {"scope": scope}
    world.replies["Sorting"] = lambda call: honest(call) | {"missing": missing}
    assert (world.ask().method, bool(turns(world))) == (method, uses_tools)
    assert all(FACT in call.prompt for call in turns(world))


def test_a_round_of_accepted_saves_is_the_last_and_a_refusal_is_heard_at_once(world):
    world.publish(DEEP, FACT, listed=False)
    world.rounds = [[read(DEEP)], [save("It is made of solid gold.")], [save()], [search("more")]]
    assert world.ask(method="solo").claims[0].text == FACT
    assert (len(turns(world)), "Not saved" in turns(world)[-1].tool_results[-1]) == (3, True)


def test_a_researchers_gap_reaches_the_reader_through_the_writer(world):
    world.publish_many(FACT, count=2)
    world.rounds = [[("report_gap", {"what": "the lorry toll"})]]
    world.replies["Draft"] = lambda call: (
        honest(call) | {"gaps": re.findall("close them: (.*)", call.user)}
    )
    report = world.ask(method="solo")
    assert (report.gaps, len(turns(world))) == (["the lorry toll"], 1)
    assert "Not found: the lorry toll." in str(report)


def test_a_long_page_can_be_read_by_its_outline_and_in_order(world):
    body = "".join(
        f"<h2>Chapter {name}</h2>" + "".join(f"<p>{filler(f'{name}{n}')}</p>" for n in range(8))
        for name in "ABCD"
    )
    world.web.add(DEEP, article("Book", "BODY", FACT).replace("<p>BODY</p>", body))
    world.rounds = [[read(DEEP, view="outline")]]
    world.ask(method="solo")
    (outline,) = world.tool_outputs()
    count = len(re.findall(r"^Part \d+: ", outline, re.MULTILINE))
    assert (re.findall(r"Chapter (\w)", outline), FACT in outline) == (list("ABCD"), False)
    world.model.calls.clear()
    world.rounds = [[read(DEEP, view="in_order", part=n)] for n in range(1, count + 2)]
    world.ask(method="solo", max_rounds=count + 2, context_tokens=30_000)
    *parts, beyond = world.tool_outputs()
    text = "".join(parts)
    places = [text.index(filler(f"{name}{n}")[-60:]) for name in "ABCD" for n in range(8)]
    assert (places, FACT in parts[-1]) == (sorted(places), True)
    assert beyond == f"Error: This page has parts 1 to {count}."


def test_it_stops_when_a_round_brings_nothing_new(world):
    world.publish(DEEP, FACT)
    world.rounds = [[search(f"wording {n}")] for n in range(9)]
    world.ask(method="solo")
    assert len(turns(world)) == 1


def test_it_stops_at_its_limit_of_rounds(world):
    world.find = lambda query: [f"http://{query}.example/"] if len(query) < 4 else []
    world.rounds = [[search(f"q{n}")] for n in range(9)]
    world.ask(method="solo", max_rounds=3)
    assert len(turns(world)) == 3


def test_errors_go_back_to_the_model_as_text(world):
    world.publish(DEEP, FACT, listed=False)
    world.rounds = [
        [read(DEEP), read("http://gone.example/"), ("fly", {}), ("read_page", {"part": "x"})],
        [save("The viaduct is made of solid gold."), save(url="http://unread.example/")],
        [save(value="460 metres"), save()],
    ]
    report = world.ask(method="solo")
    shown = "\n".join(world.tool_outputs())
    for reason in ("404", "no such tool", "arguments", "not on that page", "not been read", "460"):
        assert reason in shown
    assert [claim.text for claim in report.claims] == [FACT]


def test_reading_tools_run_at_once(world):
    urls, together = [f"http://slow{n}.example/" for n in range(5)], asyncio.Barrier(5)

    async def serve(_):
        await asyncio.wait_for(together.wait(), 20)
        return web.Response(text=FACT)

    for url in urls:
        world.web.handle(url, serve)
    world.rounds = [list(map(read, urls))]
    assert world.ask(method="solo").usage.pages_read == 5


def test_a_long_loop_fits_an_8k_window_and_keeps_its_findings(world):
    urls = [f"http://long{n}.example/" for n in range(24)]
    for url in urls:
        world.publish(url, *(filler(f"{url}{n}") for n in range(30)), listed=False)
    world.publish(DEEP, FACT, listed=False)
    world.rounds = [[read(DEEP), save()], *([*map(read, urls[n::6])] for n in range(6))]
    report = world.ask(method="solo", context_tokens=8000)
    assert len(turns(world)) == 8
    schemas = len(json.dumps(turns(world)[0].body["tools"]))
    assert max(len(call.prompt) + schemas for call in turns(world)) / 4 < 7000
    assert report.claims[0].text == FACT


def test_the_model_can_ask_for_more_of_a_page(world):
    world.publish(DEEP, *map(filler, range(30)), FACT, listed=False)
    world.rounds = [[read(DEEP, focus="viaduct")], [read(DEEP, focus="viaduct", part=2)]]
    world.ask(method="solo", context_tokens=8000)
    first, second = world.tool_outputs()
    assert (FACT in first, FACT in second, "part 2 of" in second) == (True, False, True)
    assert world.fetched() == [DEEP]


@pytest.mark.parametrize(
    "reply", ["The viaduct is long.", Failure(400, message="This model does not support tools")]
)
def test_a_model_without_tools_gets_a_full_first_round_answer(world, reply):
    world.publish_many(FACT)
    world.replies[None] = reply
    report = world.ask(method="solo")
    assert (report.status, report.claims[0].label) == ("complete", "confirmed")


def test_an_endless_loop_leaves_enough_to_write(world):
    world.publish_many(FACT)
    world.find = lambda query: [*world.hits, f"http://{len(world.model.calls)}.example/"]
    world.replies[None] = lambda call: Answer(tool_calls=[search(str(len(world.model.calls)))])
    report = world.ask(method="solo", max_rounds=99, max_tokens=30_000)
    assert (report.status, report.claims[0].text) == ("partial", FACT)
    assert world.calls("Draft")
    assert report.usage.input_tokens + report.usage.output_tokens <= 30_000


@pytest.mark.parametrize(
    "domains", [{"only_domains": "https://www.Good.example/"}, {"skip_domains": "bad.example"}]
)
def test_domain_filters_hold_on_every_route(world, domains):
    world.publish("http://www.bad.example/", FACT)
    world.publish("http://docs.good.example/", FACT)
    world.web.add("http://good.example/go", status=302, headers={"Location": world.hits[0]})
    bad = "http://bad.example/x"
    world.rounds = [
        [
            *(read(bad), read("http://good.example/go"), search("x", only_domains=["bad.example"])),
            *(("read_data", {"url": bad}), ("site_index", {"site": "bad.example"})),
            ("read_snapshot", {"url": bad, "day": "2020-01-01"}),
        ]
    ]
    report = world.ask(method="solo", **domains)
    assert [source.url for source in report.sources] == ["http://docs.good.example/"]
    assert report.usage.pages_read == 1
    assert not [request for request in world.web.requests if "bad.example" in request.url]


@pytest.mark.parametrize("model", [True, False])
def test_the_answer_on_page_612_of_700_is_cited_with_its_page(world, model):
    pages = [filler(n)[:80] for n in range(700)]
    pages[611] = FACT
    world.web.add(DEEP, pdf(*pages), content_type="application/octet-stream")
    report = world.ask(f"{QUESTION} {DEEP}", model=model)
    assert f"[[1, p. 612]]({DEEP}#page=612)" in str(report)
    assert all(call.tokens["input"] < 4000 for call in world.model.calls)


def test_a_scanned_hit_is_listed_as_unreadable(world):
    world.publish(DEEP, FACT)
    world.hits.append("http://scan.example/a.pdf")
    world.web.add(world.hits[1], pdf(SCAN), content_type="application/pdf")
    assert "http://scan.example/a.pdf could not be read: It is a scanned" in str(world.ask())


def test_a_page_that_drips_is_dropped_at_its_deadline(world):
    world.publish(DEEP, FACT)
    world.publish("http://drip.example/", FACT, delay=60)
    report = world.ask(page_timeout=4)
    assert (report.claims[0].text, report.usage.pages_read) == (FACT, 1)


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.html", "a.md", "a.txt"])
def test_a_file_is_a_source_and_stays_out_of_searches(world, tmp_path, name):
    paragraph = f"<w:p><w:r><w:t>{FACT}</w:t></w:r></w:p>"
    content = {"a.pdf": pdf(FACT), "a.docx": docx(paragraph), "a.html": f"<p>{FACT}</p>".encode()}
    (tmp_path / name).write_bytes(content.get(name, FACT.encode("utf-16")))
    report = world.ask(files=[tmp_path / name])
    assert (report.claims[0].text, report.sources[0].url) == (FACT, f"file:{name}")
    assert "](file:" not in str(report)
    assert not any("2,460" in query for query in world.search.queries)


def test_a_missing_file_is_named_before_anything_is_spent(world):
    with pytest.raises(agent.UsageError, match=r"nowhere\.pdf"):
        world.ask(files=["nowhere.pdf"])
    assert world.search.queries == []


def test_after_private_text_only_given_urls_and_public_words_go_out(world, tmp_path):
    (tmp_path / "plan.txt").write_text("Project Zephyrine starts in spring.")
    world.publish(DEEP, FACT)
    world.rounds = [[read(f"{DEEP}?q=Zephyrine"), search("zephyrine news"), search("Tarn")]]
    world.ask(method="solo", files=[tmp_path / "plan.txt"])
    assert "zephyrine" not in str([world.fetched(), world.search.queries]).lower()
    assert "Tarn" in world.search.queries


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "secret.md").write_text("The password is swordfish.")
    (folder := tmp_path / "notes").mkdir()
    (folder / "tarn-viaduct.md").write_text(f"# Survey\n\n{FACT}")
    (folder / "link.md").symlink_to(tmp_path / "secret.md")
    return folder


def test_notes_are_searched_cited_and_added_to_but_never_overwritten(world, folder):
    world.rounds = [
        [("search_notes", {"query": "viaduct"})],
        [("read_note", {"name": "tarn-viaduct.md"}), save(url="note:tarn-viaduct.md")],
        [("save_research", {"title": "../Tarn viaduct"})],
    ]
    report = world.ask(method="solo", notes_dir=folder)
    assert (report.claims[0].text, report.claims[0].label) == (FACT, "unconfirmed")
    assert (folder / "tarn-viaduct.md").read_text().startswith("# Survey")
    assert FACT in (folder / "tarn-viaduct-2.md").read_text()
    with open_database(world.config().data_dir) as db:
        assert len(db.wait(notes.search(db, "terminal", 'viaduct" OR', 5))) == 1
        assert db.wait(notes.search(db, "another", "viaduct", 5)) == []


def test_no_name_leads_out_of_the_notes_folder(world, folder):
    names = ["../secret.md", "link.md", str(folder.parent / "secret.md"), "a\0b.md"]
    calls = [("read_note", {"name": name}) for name in names]
    world.rounds = [[*calls, ("search_notes", {"query": "password"})]]
    world.ask(method="solo", notes_dir=folder)
    assert world.tool_outputs() == ["Error: There is no note of that name.", "No note matches."]


def test_the_same_question_again_downloads_no_page(world):
    world.publish_many(FACT)
    first = world.ask()
    world.web.requests.clear()
    assert world.ask().claims == first.claims
    assert world.fetched() == []


@pytest.mark.parametrize(("is_all_asked", "answered"), [(False, "partly"), (True, "yes")])
def test_a_reference_alone_answers_only_a_request_for_one(world, is_all_asked, answered):
    world.publish(DEEP, "Nothing of note.", listed=False)
    reference = {"url": DEEP, "style": "apa", "is_all_asked": is_all_asked}
    world.rounds = [[read(DEEP)], [("add_reference", reference)]]
    report = world.ask(f"{QUESTION} Cite in APA.", "solo")
    assert (report.claims, report.answered) == ([], answered)
