"""Contacts found on real company pages, against the labels that came with them.

    python -m benchmarks.leads FOLDER [--audience TEXT]

FOLDER holds gzipped pages, which `index.jsonl` beside it lists with `file`, `url` and, for some,
`labels`. They are served on loopback. The first figure is code's alone; with a model set, a whole
lead search follows.
"""

import argparse
import csv
import gzip
import io
import json
import re
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import outage
from standins.search import SearchServer
from standins.web import Web
from twosource import agent
from twosource.agent import assistant
from twosource.agent.conversation.actions import Action
from twosource.agent.conversation.situation import Message
from twosource.agent.leads import contacts, discovery
from twosource.integrations.domains import registered_domain
from twosource.integrations.pages import Page
from twosource.integrations.pages.extract import extract_all

Found = dict[str, set[str]]  # by domain


def load(folder: Path) -> tuple[dict[str, bytes], Found]:
    """The pages by URL, on plain HTTP as the stand-in needs them, and the labelled phones."""
    pages: dict[str, bytes] = {}
    labels: Found = defaultdict(set)
    for line in (folder.parent / "index.jsonl").read_text().splitlines():
        entry = json.loads(line)
        if Path(entry["file"]).parent.name == folder.name:
            body = gzip.decompress((folder.parent / entry["file"]).read_bytes())
            url = entry["url"].replace("https://", "http://")
            pages[url] = body.replace(b"https://", b"http://")
            labels[registered_domain(url)].update(entry.get("labels", {}).get("TEL", ()))
    return pages, labels


def by_code(pages: dict[str, bytes]) -> Found:
    found: Found = defaultdict(set)
    for url, body in pages.items():
        content = extract_all(body, "text/html", url)._asdict()
        page = Page(url=url, read_at=datetime.now(UTC), **content)
        both = (*contacts.phones(page), *contacts.emails(page))
        found[registered_domain(url)].update(contact.value for contact in both)
    return found


def by_search(pages: dict[str, bytes], note: str) -> tuple[agent.Report, Found]:
    homes = {discovery.home_of(url): body for url, body in reversed(pages.items())}
    homes |= {url: body for url, body in pages.items() if url in homes}
    hits = [{"url": url} for url in homes]
    with (
        Web() as web,
        SearchServer(lambda _: hits) as search,
        tempfile.TemporaryDirectory() as data,
    ):
        for url, body in (homes | pages).items():
            web.add(url, body, content_type="text/html")
        config = agent.Config(
            proxy=web.url, searxng_url=search.url, search="searxng", readers="direct",
            reranker="off", data_dir=data,
        )  # fmt: skip
        saving = Action(kind="save_audience", text=note)
        assistant.act(config, saving, Message(conversation="benchmark", text=note))
        report = agent.run(config, str(len(homes)), method="leads", conversation="benchmark")
        outage.stop_at(config, report)
        text = report.attachments[0].read_text("utf-8-sig") if report.attachments else ""
    rows = csv.DictReader(io.StringIO(text))
    return report, {r["Domain"]: {r["Email"], r["Phone"].lstrip("'")} - {""} for r in rows}


def score(found: Found, labels: Found) -> str:
    def numbers(of: Found) -> set[tuple[str, str]]:
        return {
            (domain, re.sub(r"\D", "", value)[-10:])
            for domain, values in of.items()
            for value in values
            if labels[domain] and "@" not in value
        }

    got, wanted = numbers(found), numbers(labels)
    lines = [f"  {domain}: {', '.join(sorted(v)) or '-'}" for domain, v in sorted(found.items())]
    right, wrong = len(got & wanted), len(got - wanted)
    return "\n".join([f"{right} of {len(wanted)} labelled phones, {wrong} not labelled", *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--audience", default="sells products or services to businesses")
    options = parser.parse_args()
    pages, labels = load(options.folder.resolve())
    print("Code alone:", score(by_code(pages), labels), flush=True)
    if agent.Config().has_model:
        report, found = by_search(pages, options.audience)
        print("Lead search:", score(found, labels))
        print(report.markdown, report.usage, *report.rejected, sep="\n")


if __name__ == "__main__":
    main()
