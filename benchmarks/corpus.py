"""A folder of questions and documents, served on loopback as a small web with a search engine.

python -m benchmarks.corpus FOLDER    prints the settings that point twosource at it
"""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from standins.search import SearchServer
from standins.web import Web, article
from twosource.agent.text import ranking, words

Row = dict[str, Any]
HITS = 10
TODAY = date(2025, 2, 15)  # when the answers in the data held


def rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@contextmanager
def served(documents: list[Row], web: Web | None = None) -> Iterator[dict[str, str]]:
    """Serve all documents in one index, and give the Config arguments that reach them."""
    pages = {plain_http(document["url"]): document for document in documents}
    index = [words.terms(f"{page['title'] or ''} {page['text']}") for page in pages.values()]

    def find(query: str) -> list[Row]:
        scored = zip(ranking.bm25(set(words.terms(query)), index), pages, strict=True)
        best = [url for score, url in sorted(scored, reverse=True)[:HITS] if score]
        return [{"url": url, "title": _title(pages[url]), "snippet": ""} for url in best]

    with web or Web() as web, SearchServer(find) as search:
        for url, page in pages.items():
            web.add(url, article(_title(page), *page["text"].split("\n"), published=page["date"]))
        yield {
            "proxy": web.url,
            "searxng_url": search.url,
            "search": "searxng",
            "readers": "direct",
        }


def plain_http(url: str) -> str:
    """The stand-in is a proxy without TLS."""
    return url.replace("https://", "http://", 1).partition("#")[0]


def _title(document: Row) -> str:
    return str(document["title"] or document["domain"])


if __name__ == "__main__":
    with served(rows(Path(sys.argv[1]) / "documents.jsonl")) as settings:
        print(f"TWOSOURCE_PROXY={settings['proxy']}")
        print("TWOSOURCE_READERS=direct")
        print(f"SEARXNG_URL={settings['searxng_url']}\nTWOSOURCE_SEARCH=searxng", flush=True)
        threading.Event().wait()
