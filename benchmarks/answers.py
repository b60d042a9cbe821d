"""Whole answers from a model: what got past the checks, and how much was answered."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks import outage
from benchmarks.corpus import TODAY, Row, plain_http, rows, served
from standins.web import Web
from twosource import agent


def sample(folder: Path, count: int) -> list[Row]:
    """Questions with a short answer, evenly spaced through the file."""
    questions = rows(folder / "questions/questions.jsonl")
    short = [row for row in questions if row["answer_type"] == "short"]
    return [short[i * len(short) // count] for i in range(min(count, len(short)))]


def collect(folder: Path, questions: list[Row], method: str, **settings: object) -> Iterator[Row]:
    """Each question with its report, and the URLs that the web really served for it."""
    web = Web()
    with served(rows(folder / "questions/documents.jsonl"), web) as reach:
        for question in questions:
            # A folder for each question, so that no page comes from the cache.
            data_dir = agent.Config().data_dir / question["id"]
            config = agent.Config(**reach, **settings, today=TODAY, data_dir=data_dir)
            web.delivered.clear()
            report = agent.run(config, question["question"], method=method)
            outage.stop_at(config, report)
            kept = report.model_dump(mode="json")
            yield question | {"report": kept, "served": list(web.delivered)}


def cited(folder: Path, runs: list[Row]) -> Iterator[tuple[Row, Row, list[tuple[str, Row]]]]:
    """Each run and claim, with the claim's quotes and the data's own copy of their documents."""
    documents = rows(folder / "questions/documents.jsonl")
    by_url = {_key(plain_http(document["url"])): document for document in documents}
    for run in runs:
        urls = {source["number"]: _key(source["url"]) for source in run["report"]["sources"]}
        for claim in run["report"]["claims"]:
            yield run, claim, [(e["quote"], by_url[urls[e["source"]]]) for e in claim["evidence"]]


def integrity(folder: Path, runs: list[Row]) -> Row:
    """Counted against the data and the server's log, with none of the product's own checks."""
    claims = list(cited(folder, runs))
    return {
        "claims shown": len(claims),
        "claims rejected": sum(len(run["report"]["rejected"]) for run in runs),
        "links to a page never read": sum(
            _key(url) not in map(_key, run["served"])
            for run in runs
            for url in re.findall(r"\]\((http[^)]+)\)", run["report"]["markdown"])
        ),
        "quotes not on their page": sum(
            _letters(quote) not in _letters(f"{_title(page)} {page['text']}")
            for _, _, quotes in claims
            for quote, page in quotes
        ),
        "claims with digits not in their quote, title, date or question": [
            claim["text"]
            for run, claim, quotes in claims
            if not claim.get("formula")
            and _numbers(claim["text"])
            - _numbers(run["question"])
            - _numbers(" ".join(f"{q} {_title(page)} {page['date']}" for q, page in quotes))
        ],
    }


def coverage(runs: list[Row]) -> Row:
    reports = [run["report"] for run in runs]
    written = [report for report in reports if report["claims"] and report["method"] != "quotes"]
    costs = [report["usage"]["cost_usd"] for report in reports]
    return {
        "answered by the model": f"{len(written)}/{len(runs)}",
        "gold answer among the claims": f"{sum(map(_has_answer, runs))}/{len(runs)}",
        "seconds a question": round(sum(r["usage"]["seconds"] for r in reports) / len(runs), 1),
        "tokens a question": sum(
            r["usage"]["input_tokens"] + r["usage"]["output_tokens"] for r in reports
        )
        // len(runs),
        "dollars a question": None if None in costs else round(sum(costs) / len(runs), 4),
    }


def _has_answer(run: Row) -> bool:
    text = " ".join(claim["text"] for claim in run["report"]["claims"]).lower()
    return any(
        re.search(rf"(?<!\w){re.escape(answer.lower())}(?!\w)", text)
        for answer in run["answers"] + run["aliases"]
    )


def _title(document: Row) -> str:
    return str(document["title"] or document["domain"])


def _key(url: str) -> str:
    return _letters(re.sub(r"%[0-9A-Fa-f]{2}|[^\x00-\x7f]|#.*", "", url))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _numbers(text: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))}
