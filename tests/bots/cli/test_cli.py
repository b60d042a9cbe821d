import contextlib
import json
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from standins.world import FACT, QUESTION
from tests.command import COMMAND, twosource


def test_the_answer_goes_to_stdout_and_the_rest_to_stderr(world):
    world.publish_many(FACT)
    done = twosource("ask", QUESTION, env=world.env())
    assert (done.returncode, done.stdout[: len(FACT)]) == (0, FACT)
    assert done.stderr.startswith("Searching…")
    assert "tokens in" in done.stderr


def at_a_terminal(*arguments, typed=b"", env=()):
    """Run with stdin and stderr on a terminal. Return the exit status, stdout and the screen."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    env = os.environ | {"TERM": "xterm"} | dict(env)
    streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *arguments], env=env, **streams) as child:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # the child has closed the terminal
            while select.select([keyboard], [], [], 60)[0] and (chunk := os.read(keyboard, 4096)):
                shown += chunk
        try:
            printed = child.communicate(timeout=60)[0]
        finally:
            child.kill()
    os.close(keyboard)
    return child.returncode, printed.decode(), shown.decode()


def test_a_terminal_shows_progress_in_words(world):
    world.publish_many(FACT)
    status, printed, shown = at_a_terminal("ask", QUESTION, env=world.env())
    assert (status, printed[: len(FACT)]) == (0, FACT)
    assert re.search(r"… \d+ searches · \d+ pages read", shown), shown
    assert "Traceback" not in shown


def test_json_from_stdin_with_settings_from_a_windows_env_file(world):
    world.publish_many(FACT)
    lines = [f'export {name}="{value}"' for name, value in world.env(model=False).items()]
    Path(".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    report = json.loads(twosource("ask", "--json", stdin=QUESTION.encode("utf-16")).stdout)
    assert (report["question"], report["method"]) == (QUESTION, "quotes")
    assert report["claims"][0]["evidence"][0] == {"source": 1, "quote": FACT}
    assert set(report["sources"][0]) >= {"number", "url", "title", "published", "read_at"}


def test_the_demo_says_that_it_is_one():
    done = twosource("ask", "--mock", "Anything at all?")
    assert "This is a demo" in done.stdout
    assert "[[1]](https://" in done.stdout


def test_a_failed_run_exits_with_1_and_still_prints_json(world):
    env = world.env(model=False, searxng_url="http://127.0.0.1:1")
    done = twosource("ask", "--json", QUESTION, env=env)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")
    assert "SEARXNG_URL" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "env", "named"),
    [
        (["ask", "  "], {}, "empty"),
        (["ask", "why " * 9000], {}, "10,000"),
        (["ask", "Why?", "--method", "guess"], {}, "quotes"),
        (["ask", "Why?", "--method", "quick"], {}, "OPENAI_API_KEY"),
        (["ask", "Why?", "--budget", "0"], {}, "--budget"),
        (["ask", "Why?"], {"TWOSOURCE_MAX_RUNS": "many"}, "TWOSOURCE_MAX_RUNS"),
        (["ask", "Why?"], {"OPENAI_BASE_URL": "localhost:8080"}, "OPENAI_BASE_URL"),
        (["ask", "Why?"], {"OPENAI_API_KEY": "sk-secret “pasted”"}, "OPENAI_API_KEY"),
        (["ask", "Why?"], {"TWOSOURCE_SEARCH": "searxng"}, "SEARXNG_URL"),
        (["ask", "Why?"], {"TWOSOURCE_DATA_DIR": "/dev/null/data"}, "TWOSOURCE_DATA_DIR"),
        (["serve"], {}, "TELEGRAM_BOT_TOKEN"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_one_sentence(arguments, env, named):
    done = twosource(*arguments, env=env)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr
    assert "secret" not in done.stderr


def test_read_prints_a_page_or_says_why_not(world):
    world.publish("http://a.example/", FACT, title="Spans", published="2024-09-05")
    page = json.loads(twosource("read", "--json", world.hits[0], env=world.env()).stdout)
    assert (page["title"], page["published"], FACT in page["text"]) == ("Spans", "2024-09-05", True)
    refused = twosource("read", world.web.url)
    assert (refused.returncode, "private" in refused.stderr) == (1, True)


def test_a_deep_run_asks_only_at_a_terminal_and_leaves_a_trace():
    piped = json.loads(twosource("ask", "--mock", "--method", "team", "--json", "How long?").stdout)
    assert "Critique: critic → writer: pass" in twosource("trace", piped["run_id"]).stdout

    deep = ("ask", "--mock", "--method", "team", "How long?")
    status, printed, shown = at_a_terminal(*deep, typed=b"only the toll\ncancel\n")
    assert (status, printed, shown.count("at most $2.00")) == (130, "", 2)
