"""Logging, and the redaction that keeps keys out of logs and chats."""

import logging
import re
from collections.abc import Callable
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
    """A function that hides every configured secret, also where a URL has encoded it."""
    secrets = config.secrets()
    forms = {form for secret in secrets for form in (secret, quote(secret, safe=""))}
    patterns = [
        re.escape(form) if len(form) >= SHORTEST_SECRET else f"(?<=:){re.escape(form)}(?=@)"
        for form in sorted(forms, key=len, reverse=True)
    ]
    pattern = re.compile("|".join(patterns), re.IGNORECASE)
    return lambda words: pattern.sub("[redacted]", words) if secrets else words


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
    logging.getLogger("stamina").setLevel(logging.ERROR)  # a retry is no news; its failure is
    for name in _CHATTY:  # below warnings they log every request, with people's messages
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.getLogger().level))
