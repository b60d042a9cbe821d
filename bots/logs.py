"""Logging, and the redaction that keeps keys out of logs and chats."""

import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from twosource.agent import Config

# Local model servers take placeholder keys such as "ollama", which are also ordinary words.
SHORTEST_SECRET = 8
_CHATTY = (
    "httpx",
    "httpx2",
    "httpcore",
    "telegram",
    "slack_bolt",
    "slack_sdk",
    "markdown_it",
    "aiosqlite",
)


def redactor(config: Config) -> Callable[[str], str]:
    """Return a function that hides every configured secret, also where a URL has encoded it."""
    secrets = config.secrets()
    forms = {form for secret in secrets for form in (secret, quote(secret, safe=""))}
    patterns = [
        re.escape(form) if len(form) >= SHORTEST_SECRET else f"(?<=:){re.escape(form)}(?=@)"
        for form in sorted(forms, key=len, reverse=True)
    ]
    pattern = re.compile("|".join(patterns), re.IGNORECASE)
    return lambda words: pattern.sub("[redacted]", words) if secrets else words


def chat_redactor(config: Config) -> Callable[[str], str]:
    """Return a function that hides the secrets, and where the server's folders are."""
    folders = {
        "[data folder]": config.data_dir,
        "[notes folder]": config.notes_dir,
        "[skills folder]": config.skills_dir,
        "[program folder]": Path(__file__).parents[1],
        "[Python folder]": Path(sys.prefix) if sys.prefix != sys.base_prefix else None,
    }
    names = {
        str(form): name
        for name, folder in folders.items()
        if folder
        for form in (folder.expanduser().absolute(), folder.expanduser().resolve())
        if form.name
    }
    # A folder at the root, such as /data, is an everyday word unless a path goes on from it.
    patterns = (
        re.escape(path) + (r"(?![\w-])" if len(Path(path).parts) > 2 else r"(?=[/\\]\w)")
        for path in sorted(names, key=len, reverse=True)
    )
    pattern, redact = re.compile(rf"(?<![\w.~-])(?:{'|'.join(patterns)})"), redactor(config)
    return lambda words: pattern.sub(lambda found: names[found[0]], redact(words))


class _Redacting(logging.Formatter):
    def __init__(self, config: Config) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._redact = redactor(config)

    def format(self, record: logging.LogRecord) -> str:
        return self._redact(super().format(record))


def configure(config: Config, level: int | str) -> None:
    """Log to stderr, with secrets hidden in messages and tracebacks alike."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(config))
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _CHATTY:  # below warnings they log every request, with people's messages
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.getLogger().level))
