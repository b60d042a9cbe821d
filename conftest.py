"""Every test runs with no key, in an empty folder, and with only loopback to connect to."""

import logging
import os

import pytest

from standins.offline.sitecustomize import block_the_network
from standins.world import World

SETTINGS = (
    "TWOSOURCE_", "OPENAI_", "TAVILY_", "EXA_", "BRAVE_", "JINA_", "SEARXNG_", "TELEGRAM_", "SLACK_"
)  # fmt: skip

block_the_network()


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path, request):
    for name in list(os.environ):
        if name.upper().startswith(SETTINGS) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TWOSOURCE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("TWOSOURCE_READERS", "direct")
    monkeypatch.setenv("TWOSOURCE_RERANKER", "off")
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "standins" / "offline"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def clean_logging():
    """Undo a command's logging set-up, whose handler would write to a stream that is closed."""
    root = logging.getLogger()
    handlers, level = list(root.handlers), root.level
    yield
    root.handlers = handlers
    root.setLevel(level)
    logging.captureWarnings(False)


@pytest.fixture
def world():
    with World() as world:
        yield world
