"""Whether a report shows a conflict where the data's labels say that the sources disagree."""

from collections import defaultdict
from pathlib import Path

from benchmarks import outage
from benchmarks.corpus import TODAY, Row, rows, served
from twosource import agent


def measure(folder: Path, method: str = "quotes", **settings: object) -> Row:
    shown: defaultdict[str, list[bool]] = defaultdict(list)

    def ask(question: str, web: dict[str, str]) -> bool:
        config = agent.Config(**web, **settings, today=TODAY)
        report = agent.run(config, question, method=method)
        outage.stop_at(config, report)
        return bool(report.conflicts)

    with served(rows(folder / "questions/documents.jsonl")) as web:
        for row in rows(folder / "questions/questions.jsonl"):
            shown[row["kind"]].append(ask(row["question"], web))
    for row in rows(folder / "questions/snippet_conflicts.jsonl"):
        with served([_document(n, each) for n, each in enumerate(row["snippets"])]) as web:
            kind = "snippets, conflict" if row["conflict"] else "snippets, no conflict"
            shown[kind].append(ask(row["question"], web))
    return {kind: f"{sum(found)}/{len(found)}" for kind, found in sorted(shown.items())}


def _document(number: int, snippet: Row) -> Row:
    url = f"http://{snippet['host']}/{number}"
    return {"url": url, "domain": snippet["host"], "title": None, "date": None, **snippet}
