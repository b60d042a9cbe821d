import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.pool import Job, Pool

JOB = Job("http://a.example/", "", "text/plain")
PARSER = """
import os, re, socket
from twosource.integrations.pages import Page
from twosource.integrations.parse_worker import serve

def parse(job, body):
    print("noise")
    if body == b"crash":
        os._exit(139)
    if body == b"hang":
        re.match("(a+)+b", "a" * 99)
    if body.isdigit():  # holds its worker until the test hangs up
        socket.create_connection(("127.0.0.1", int(body))).recv(1)
    return Page(url=job.url, title=str(os.getpid()), read_at=0, text=" ".join(os.environ))

serve(parse)
"""


@pytest.fixture
def pool():
    with closing(Pool([sys.executable, "-c", PARSER])) as pool:
        yield pool


def test_a_crash_or_hang_costs_one_page(pool, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert "OPENAI_API_KEY" not in pool.parse(JOB, b"", 20).text
    with pytest.raises(ServiceError, match="crashed"):
        pool.parse(JOB, b"crash", 20)
    worker = int(pool.parse(JOB, b"", 20).title)
    with pytest.raises(ServiceError, match="too long"):
        pool.parse(JOB, b"hang", 0.3)
    assert pool.parse(JOB, b"", 20).url == JOB.url
    pool.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_slow_pages_do_not_hold_up_another(pool):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(4) as threads:
        server.settimeout(60)
        slow = [
            threads.submit(pool.parse, JOB, b"%d" % server.getsockname()[1], 60) for _ in range(4)
        ]
        held = [server.accept()[0] for _ in slow]
        assert pool.parse(JOB, b"", 30).url == JOB.url
        assert not any(page.done() for page in slow)
        for connection in held:
            connection.close()


@pytest.mark.parametrize(("body", "status"), [(b"", 0), (b"hang", 1)])
def test_a_worker_ends_without_its_parent(body, status):
    job = b'{"url": "", "title": "", "content_type": ""}'
    request = b'{"job": %s, "size": %d, "seconds": 0}\n%s' % (job, len(body), body)
    command = [sys.executable, "-c", PARSER]
    assert subprocess.run(command, input=request, timeout=20).returncode == status


def test_only_a_process_that_comes_back_starts_more_workers(pool, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or start(*a, **k))
    pool.warm()
    pool.warm()
    assert len(started) == 1
    pool.parse(JOB, b"", 20)
    pool.warm()
    assert len(started) > 1


def test_a_worker_that_cannot_start_is_reported():
    pool = Pool([sys.executable, "-c", ""])
    with closing(pool), pytest.raises(ServiceError, match="cannot start"):
        pool.parse(JOB, b"", 20)


def test_a_script_without_a_main_guard_runs_once_and_imports_no_parser(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import sys\n"
        "from twosource.integrations.pages.documents import read_document\n"
        "print(read_document(b'<p>Hello</p>', 'a.html', '').text, 'trafilatura' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, script], timeout=30) == b"Hello False\n"
