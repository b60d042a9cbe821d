"""The verifier on labelled claims, in batches or alone. It is shown no label.

Usage: python -m benchmarks.verifier DATA [--batch 20] [--rows 40] [--seed 1]

The model is the one in the settings. Each claim gets its evidence's best passages as quotes.
"""

import argparse
import json
import random
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from twosource.agent import Config, engine
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Supported
from twosource.agent.research.verify import BATCH, verify
from twosource.agent.text import ranking
from twosource.integrations.pages import Page
from twosource.storage import open_database

EVIDENCE_CHARS = 1500


def sample(data: Path, count: int, seed: int) -> list[dict[str, str]]:
    """Return rows in random order: half supported, half unsupported or contradicted."""
    rows = list(map(json.loads, (data / "claims/claims.jsonl").read_text("utf-8").splitlines()))
    choose = random.Random(seed)
    chosen = []
    for labels in (("supported",), ("unsupported", "contradicted")):
        chosen += choose.sample([row for row in rows if row["label"] in labels], count // 2)
    return choose.sample(chosen, len(chosen))


def statement(number: int, row: dict[str, str]) -> Supported:
    url = f"http://source{number}.example/"
    page = Page(url=url, title="", read_at=datetime.now(UTC), text=row["evidence"])
    best = ranking.best_passages(page.text, [row["claim"]], EVIDENCE_CHARS)
    return Supported(row["claim"], quotes=tuple(Quote(page=page, start=a, end=b) for a, b in best))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for name, default in (("--batch", BATCH), ("--rows", 40), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    rows = sample(options.data, options.rows, options.seed)
    statements = [statement(number, row) for number, row in enumerate(rows)]
    with tempfile.TemporaryDirectory() as folder, open_database(Path(folder)) as db:
        config = Config(data_dir=folder)
        spec = engine.spec_for(config, "What do the sources say?")
        run = engine.open_run(config, db, spec, None, lambda: False, None)
        verified = verify(run, statements, batch=options.batch)
    if run.log.notices:
        raise SystemExit(" ".join(run.log.notices))
    for is_true, name in ((True, "Supported claims passed"), (False, "Other claims refused")):
        side = [
            s
            for s, row in zip(statements, rows, strict=True)
            if (row["label"] == "supported") == is_true
        ]
        print(
            f"{name}: {sum((each in verified.passed) == is_true for each in side)} of {len(side)}"
        )


if __name__ == "__main__":
    main()
