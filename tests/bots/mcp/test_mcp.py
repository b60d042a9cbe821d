"""The real `twosource mcp`, driven by the SDK's own client."""

import asyncio
import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from aiohttp import web
from mcp import Client, StdioServerParameters, stdio_client

from standins import leadworld
from standins.world import FACT, QUESTION, filler, honest
from tests.command import COMMAND, twosource
from twosource import agent
from twosource.agent.diagnostics import inspection
from twosource.storage import open_database

SECRET = "The vault code is 731,904."


@asynccontextmanager
async def connected(*flags, env=None):
    arguments, log = [*COMMAND[1:], "mcp", *flags], Path("server.log")
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=os.environ | (env or {}))
    with log.open("w") as errors:
        async with asyncio.timeout(120), Client(stdio_client(server, errors)) as client:
            yield client
    assert "Traceback" not in log.read_text()


async def answer(client, tool, **arguments):
    """Return the structured content, which the client has checked against the output schema."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


def stored(column):
    """Return a column of every run, oldest first, as JSON."""
    with open_database(agent.Config().data_dir) as db:
        rows = db.wait(db.read(f"SELECT {column} FROM runs ORDER BY created_at"))
    return [json.loads(row[0] or "null") for row in rows]


def statuses():
    return [report and report["status"] for report in stored("report")]


def budgets():
    return [frozen["settings"]["budget_usd"] for frozen in stored("frozen")]


@pytest.fixture
def stuck(world):
    """Settings for a world whose one search hit never loads, so that a run ends only if stopped."""

    async def never(request):
        while request.transport:
            await asyncio.sleep(0.05)
        return web.Response(status=503)

    world.web.handle("http://slow.example/", never)
    world.hits.append("http://slow.example/")
    return world.env(page_timeout=200)


async def test_the_demo_lists_five_described_tools_and_answers():
    async with connected("--mock") as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        report = await answer(client, "research", question="How long is the Larkmouth Bridge?")
    assert {name: tool.input_schema.get("required") for name, tool in tools.items()} == {
        "research": ["question"],
        "check": ["text"],
        "read_page": ["url"],
        "proof": ["run_id"],
        "find_leads": None,
    }
    assert all(tool.output_schema["properties"] for tool in tools.values())
    claim = tools["research"].output_schema["$defs"]["Claim"]["properties"]
    assert all(f"- {label}" in tools["research"].description for label in claim["label"]["enum"])
    verdicts = claim["verdict"]["anyOf"][0]["enum"]
    assert all(f"- {verdict}" in tools["check"].description for verdict in verdicts)
    assert "1,240 metres" in report["markdown"]
    assert "This is a demo" in report["markdown"]


async def test_research_sends_progress_and_a_report_that_proof_backs(world):
    world.publish_many(FACT)
    progress = []

    async def on_progress(number, total, message):
        progress.append((number, message))

    async with connected(env=world.env()) as client:
        result = await client.call_tool(
            "research", {"question": QUESTION}, progress_callback=on_progress
        )
        report = agent.Report.model_validate(result.structured_content)
        shown = await answer(client, "proof", run_id=report.run_id, source=1)
        missing = await refusal(client, "proof", run_id=report.run_id, source=99)
        no_search = await refusal(client, "find_leads", after=report.run_id)
    assert (report.status, report.claims[0].label) == ("complete", "confirmed")
    assert [part.text for part in result.content] == [report.markdown, f"run_id: {report.run_id}"]
    assert [number for number, _ in progress] == list(range(1, len(progress) + 1))
    assert any("pages read" in message for _, message in progress)
    assert f"**{FACT}**" in shown["markdown"]
    assert "99" in missing
    assert "no lead search" in no_search


async def test_check_gives_verdicts_also_without_a_model(world):
    world.publish_many(FACT)
    async with connected(env=world.env(model=False)) as client:
        wrong = await answer(client, "check", text="The Tarn viaduct is 3,100 metres long.")
        needs_model = await refusal(client, "find_leads", audience=leadworld.AUDIENCE)
    assert wrong["claims"][0]["verdict"] == "disputed"
    assert wrong["claims"][0]["evidence"][0]["quote"] == FACT
    assert "OPENAI_API_KEY" in needs_model


async def test_read_page_gives_a_long_page_in_parts(world):
    url = "http://a.example/"
    world.publish(url, FACT, *map(filler, range(80)), title="Spans", published="2024-09-05")
    async with connected(env=world.env()) as client:
        first = await answer(client, "read_page", url=url)
        last = await answer(client, "read_page", url=url, start=first["next_start"])
        past = await refusal(client, "read_page", url=url, start=10**6)
        gone = await refusal(client, "read_page", url=f"{url}gone")
    assert (first["title"], first["published"], last["next_start"]) == ("Spans", "2024-09-05", None)
    assert first["text"] + last["text"] == inspection.read(world.config(), url).text
    assert "lower start" in past
    assert "404" in gone


async def test_a_configured_key_is_hidden_in_results(world):
    key = "sk-made-up-for-this-test"
    world.publish_many(f"The Tarn viaduct is 2,460 metres long, says {key}.")
    async with connected(env=world.env(openai_api_key=key)) as client:
        result = await client.call_tool("research", {"question": QUESTION})
    assert "[redacted]" in result.structured_content["claims"][0]["evidence"][0]["quote"]
    assert key not in result.model_dump_json()


async def test_find_leads_goes_on_after_an_earlier_search_within_one_budget(world):
    leadworld.populate(world)
    async with connected("--budget", "1", env=world.env()) as client:
        first = await answer(client, "find_leads", audience=leadworld.AUDIENCE, count=2)
        calls = len(world.model.calls)
        second = await answer(client, "find_leads", after=first["run_id"], count=2)
        shown = await answer(client, "proof", run_id=second["run_id"])
    before, after = (
        {firm.domain for firm in leadworld.MATCHES if f"[{firm.domain}]" in report["markdown"]}
        for report in (first, second)
    )
    assert before and after and not before & after
    assert any(domain in shown["markdown"] for domain in after)
    assert first["usage"]["model_calls"] == calls
    reading = first["usage"]["cost_usd"] - stored("report")[0]["usage"]["cost_usd"]
    assert reading > 0
    assert budgets() == [pytest.approx(1 - reading), 1]


async def test_a_caller_can_lower_the_budget_and_never_raise_it(world):
    world.publish_many(FACT)
    async with connected("--budget", "0.25", env=world.env()) as client:
        poor = await answer(client, "research", question=QUESTION, budget_usd=1e-6)
        assert (poor["status"], world.model.calls) == ("partial", [])
        await answer(client, "check", text=FACT, budget_usd=100)
        await answer(client, "research", question=QUESTION, deep=True, budget_usd=100)
    assert budgets() == [1e-6, 0.25, 0.25]


async def test_cancelling_stops_a_run_and_frees_its_slot_for_the_one_that_waits(world, stuck):
    said = []

    async def on_progress(number, total, message):
        said.append(message)

    async with connected(env=stuck | {"TWOSOURCE_MAX_RUNS": "1"}) as client:

        def ask(question):
            arguments = {"question": question}
            call = client.call_tool("research", arguments, progress_callback=on_progress)
            return asyncio.create_task(call)

        running = ask(QUESTION)
        await until(world.fetched)
        dropped, waiting = ask("How old is it?"), ask("Tarn viaduct: how long?")
        await until(lambda: said.count("Waiting for another run to end") >= 2)
        world.hits.clear()
        world.publish_many(FACT)
        assert FACT in (await answer(client, "read_page", url=world.hits[0]))["text"]
        assert statuses() == [None]
        dropped.cancel()
        await asyncio.wait([dropped])
        running.cancel()
        assert FACT in (await waiting).content[0].text
    assert statuses() == ["stopped", "complete"]


def started(env):
    """Start the server with no SDK in between, and ask it a question."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    server = subprocess.Popen([*COMMAND, "mcp"], env=os.environ | env, text=True, **pipes)
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    call = {"name": "research", "arguments": {"question": QUESTION}, "_meta": {"progressToken": 1}}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
    return server


async def test_disconnecting_stops_the_run_and_stdout_has_only_the_protocol(world, stuck):
    with started(stuck | {"TWOSOURCE_BUGDET": "1"}) as server:
        try:
            await until(world.fetched)
            printed, logged = server.communicate(timeout=60)
        finally:
            server.kill()
    assert (server.returncode, statuses()) == (0, ["stopped"])
    assert {json.loads(line)["jsonrpc"] for line in printed.splitlines()} == {"2.0"}
    assert "TWOSOURCE_BUGDET is not a setting" in logged
    assert "Traceback" not in logged


async def test_ctrl_c_ends_the_server(world, stuck):
    with started(stuck) as server:
        try:
            await until(world.fetched)
            server.send_signal(signal.SIGINT)
            assert server.wait(timeout=60) == -signal.SIGINT
        finally:
            server.kill()


async def test_no_argument_reads_a_local_file(world, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (file := folder / "vault.md").write_text(f"# Vault\n\n{SECRET}\n")
    world.publish_many(FACT)
    private = world.ask("What is the vault code?", files=[file], model=False)
    assert SECRET in private.markdown
    world.replies["SearchPlan"] = lambda call: honest(call) | {"scope": "dig"}
    world.rounds = [
        [("search_notes", {"query": "vault"}), ("read_note", {"name": "vault.md"})],
        [("read_page", {"url": file.as_uri()})],
    ]
    async with connected(env=world.env(notes_dir=folder)) as client:
        for url in (str(file), "notes/vault.md", file.as_uri(), f"file:{file}"):
            assert "no local file" in await refusal(client, "read_page", url=url)
        assert "no such run" in await refusal(client, "proof", run_id=private.run_id)
        question = f"What do {file} and {file.as_uri()} say of the vault code?"
        results = [
            await client.call_tool("research", {"question": question, "files": [str(file)]}),
            await client.call_tool("check", {"text": str(file)}),
        ]
        world.rounds = [[("read_note", {"name": "vault.md"})]]
        assert any("no note of that name" in output for output in world.tool_outputs())
        results.append(await client.call_tool("research", {"question": question, "deep": True}))
    assert not world.rounds
    assert "731,904" not in f"{results} {world.model.calls}"


async def test_bad_input_is_a_tool_error_that_says_why(world):
    cases = [
        ("research", {"question": "  "}, "The question is empty"),
        ("research", {"question": "why " * 9000}, "10,000"),
        ("research", {}, "question"),
        ("research", {"question": QUESTION, "budget_usd": 0}, "greater than 0"),
        ("research", {"question": QUESTION, "budget_usd": "NaN"}, "budget_usd"),
        ("research", {"question": QUESTION}, "SEARXNG_URL"),
        ("check", {"text": ""}, "empty"),
        ("read_page", {"url": world.web.url}, "private"),
        ("read_page", {"url": "http://"}, "cannot be read"),
        ("read_page", {"url": "http://[oops/"}, "cannot be read"),
        ("read_page", {"url": "http://a.example/" + "a" * 9000}, "too long"),
        ("proof", {"run_id": "123456789012"}, "no such run"),
        ("find_leads", {}, "Give either"),
        ("find_leads", {"audience": "shops", "after": "abc"}, "Give either"),
        ("find_leads", {"audience": "shops", "count": 101}, "100"),
        ("find_leads", {"audience": "shops " * 900}, "4,000"),
    ]
    env = world.env(proxy="", searxng_url=f"{world.web.url}/no-search-here")
    async with connected(env=env) as client:
        for tool, arguments, named in cases:
            assert named in await refusal(client, tool, **arguments), (tool, arguments)


def test_a_wrong_flag_or_a_missing_extra_gets_one_sentence():
    wrong = twosource("mcp", "--budget", "0")
    assert (wrong.returncode, wrong.stdout, "--budget" in wrong.stderr) == (2, "", True)

    Path("mcp.py").write_text("raise ModuleNotFoundError(name='mcp')")  # it hides the SDK
    missing = twosource("mcp")
    assert (missing.returncode, missing.stdout, missing.stderr.count("\n")) == (2, "", 1)
    assert "with [mcp]" in missing.stderr and "scripts/environment mcp" in missing.stderr
    assert "--budget" in twosource("mcp", "--help").stdout
