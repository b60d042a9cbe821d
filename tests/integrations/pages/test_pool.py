import os
import subprocess
import sys
import time
from contextlib import closing

import pytest

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.pool import Job, Pool

JOB = Job("http://a.example/", "", "text/plain")
PARSER = """
import os, re
from twosource.integrations.pages import Page
from twosource.integrations.pages.worker import serve

def parse(job, body):
    print("noise")
    if body == b"crash":
        os._exit(139)
    if body == b"hang":
        re.match("(a+)+b", "a" * 99)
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
    start = time.monotonic()
    with pytest.raises(ServiceError, match="too long"):
        pool.parse(JOB, b"hang", 0.3)
    assert time.monotonic() - start < 1.2
    assert pool.parse(JOB, b"", 20).url == JOB.url
    pool.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.parametrize(("body", "status"), [(b"", 0), (b"hang", 1)])
def test_a_worker_ends_without_its_parent(body, status):
    job = b'{"url": "", "title": "", "content_type": ""}'
    request = b'{"job": %s, "size": %d, "seconds": 0}\n%s' % (job, len(body), body)
    command = [sys.executable, "-c", PARSER]
    assert subprocess.run(command, input=request, timeout=20).returncode == status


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
