"""Each skill's tools reach an answer that the first round, which finds nothing here, cannot."""

import json

import pytest

from standins.archive import Wayback
from standins.web import article
from standins.world import FACT, QUESTION, filler
from tests.command import twosource

SITE = "http://acme.example"


def use(world, skill, *rounds, question=QUESTION, **settings):
    assert world.ask(question, method="quick", cache_minutes=0, **settings).claims == []
    world.rounds = [[("read_skill", {"name": skill})], *rounds]
    report = world.ask(question, method="solo", cache_minutes=0, **settings)
    assert world.tool_outputs()[0].startswith("# ")
    assert not [output for output in world.tool_outputs() if output.startswith("Error")]
    return report


def saved(url, quote, claim=None):
    note = {"claim": claim or quote, "source_url": url, "quote": quote}
    return [("read_page", {"url": url}), ("save_note", note)]


def test_web_scraping(world):
    product = {"@type": "Product", "name": "Pro plan", "offers": {"price": "49"}}
    script = f'<script type="application/ld+json">{json.dumps(product)}</script>'
    world.web.add(f"{SITE}/shop", f'<html><head>{script}</head><body><div id="app"></div></body>')
    line, claim = "Product Pro plan: offers.price: 49", "The Pro plan price is 49."
    note = {"claim": claim, "source_url": f"{SITE}/shop", "quote": line}
    calls = [("read_data", {"url": f"{SITE}/shop"}), ("save_note", note)]
    report = use(world, "web-scraping", calls, question="What is the Pro plan price?")
    assert [evidence.quote for evidence in report.claims[0].evidence] == [line]


def test_site_index(world):
    urls = [f"{SITE}/viaduct", f"{SITE}/jobs"]
    listed = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    world.web.add(f"{SITE}/sitemap.xml", f"<urlset>{listed}</urlset>", content_type="text/xml")
    world.publish(urls[0], FACT, listed=False)
    index = ("site_index", {"site": SITE, "contains": "viaduct", "attach": True})
    report = use(world, "site-index", [index], saved(urls[0], FACT))
    assert report.claims[0].text == FACT
    assert f"**acme.example (1/1)**\n\n- [{urls[0]}]" in str(report)


def test_archive_research(world):
    old, url = "The Pro plan costs $29.", f"{SITE}/pricing"
    with Wayback() as archive:
        archive.add(url, "2020-03-01", article("Prices", old, filler(1)))
        archive.add(url, "2024-03-01", article("Prices", "The Pro plan costs $49.", filler(1)))
        report = use(
            world,
            "archive-research",
            [("list_snapshots", {"url": url})],
            [("compare_snapshots", {"url": url, "earlier": "2020-03-01", "later": "2024-03-01"})],
            [("save_note", {"claim": old, "source_url": url, "quote": old})],
            question="What did the Pro plan cost?",
            readers="direct,archive",
            archive_url=archive.url,
            wayback_url=archive.url,
        )
    changes = world.tool_outputs()[2]
    assert ("$29" in changes, "$49" in changes, filler(1) in changes) == (True, True, False)
    assert report.claims[0].text == old
    assert "Wayback Machine 2020-03-01" in str(report)


def test_search_operators(world):
    world.publish(f"{SITE}/a", FACT, listed=False)
    world.find = lambda query: ["http://noise.example/", f"{SITE}/a"] if '"Tarn"' in query else []
    search = {"query": '"Tarn" length', "only_domains": ["acme.example"], "recency": "year"}
    report = use(world, "search-operators", [("web_search", search)], saved(f"{SITE}/a", FACT))
    assert report.claims[0].text == FACT
    assert "noise" not in world.tool_outputs()[1]


def test_deep_research(world):
    other = FACT.replace("2,460", "2,640")
    world.publish(f"{SITE}/", FACT, listed=False)
    world.publish("http://critic.example/", other, listed=False)
    rounds = saved(f"{SITE}/", FACT), saved("http://critic.example/", other)
    assert len(use(world, "deep-research", *rounds).conflicts) == 1


@pytest.mark.parametrize(
    ("style", "reference"),
    [
        ("apa", "Okafor, A. (2024, September 5). *Spans*. acme.example. [http"),
        ("mla", "Okafor, Ada. “Spans.” *acme.example*, 5 Sept. 2024, [http"),
        ("chicago", "Okafor, Ada. “Spans.” acme.example. September 5, 2024. [http"),
    ],
)
def test_citations(world, style, reference):
    html = article("Spans", FACT, published="2024-09-05")
    world.web.add(
        f"{SITE}/", html.replace("<title>", '<meta name="author" content="Ada Okafor"><title>')
    )
    calls = [
        ("read_page", {"url": f"{SITE}/"}),
        ("add_reference", {"url": f"{SITE}/", "style": style}),
    ]
    report = use(world, "citations", calls)
    assert report.status == "complete"
    assert reference in str(report)


def test_lead_research(world):
    staff = "Acme has 45 staff in Graz."
    world.web.add(
        f"{SITE}/", article("Acme", filler(1)).replace('/privacy">Privacy', '/team">Staff')
    )
    world.publish(f"{SITE}/team", staff, listed=False)
    home = [("read_page", {"url": f"{SITE}/", "focus": "staff"})]
    rounds = home, saved(f"{SITE}/team", staff)
    report = use(world, "lead-research", *rounds, question="How many staff has Acme?")
    assert f"Link: Staff {SITE}/team" in world.tool_outputs()[1]
    assert report.claims[0].text == staff


def test_the_commands_show_the_index_and_name_a_broken_file(tmp_path):
    (tmp_path / "mine.md").write_text("---\nname: mine\ndescription: Use for tides.\n---\nBODY")
    (tmp_path / "broken.md").write_text("no front matter")
    env = {"TWOSOURCE_SKILLS_DIR": str(tmp_path)}
    listed, prompt = twosource("skills", env=env), twosource("prompt", env=env).stdout
    assert "mine: Use for tides." in listed.stdout
    assert "broken.md" in listed.stderr
    assert ("Use for tides." in prompt, "BODY" in prompt) == (True, False)
