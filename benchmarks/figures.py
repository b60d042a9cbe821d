"""What code alone makes of supported claims with figures, as they are and with a digit altered."""

import random
import re
from collections import Counter
from pathlib import Path

from benchmarks.corpus import Row, rows
from twosource.agent.text import figures

ALTERATIONS = 20  # for each claim


def measure(folder: Path) -> Row:
    claims = rows(folder / "claims/claims.jsonl")
    supported = [row for row in claims if row["label"] == "supported" and row["has_number"]]
    rejected: Counter[str] = Counter()
    caught: list[bool] = []
    choices = random.Random(1)
    for row in supported:
        options = ["\n".join(quotes) for quotes in row["gold_quotes"] or []] or [row["evidence"]]
        evidence = min(options, key=lambda option: len(figures.missing(row["claim"], option)))
        rejected["all evidence"] += bool(figures.missing(row["claim"], row["evidence"]))
        rejected["all evidence, by digit matching"] += _lacks_digits(row["claim"], row["evidence"])
        rejected["gold quotes, by digit matching"] += all(
            _lacks_digits(row["claim"], option) for option in options
        )
        if figures.missing(row["claim"], evidence):
            rejected["gold quotes"] += 1
        else:
            altered = (_altered(row["claim"], choices) for _ in range(ALTERATIONS))
            caught += [bool(figures.missing(claim, evidence)) for claim in altered if claim]
    return {
        "wrongly rejected": {name: f"{n}/{len(supported)}" for name, n in sorted(rejected.items())},
        "altered and rejected": f"{sum(caught)}/{len(caught)}",
    }


def _lacks_digits(claim: str, evidence: str) -> bool:
    return bool(set(re.findall(r"\d+", claim)) - set(re.findall(r"\d+", evidence)))


def _altered(claim: str, choices: random.Random) -> str | None:
    """Any digit may change, whether or not the product reads it as part of a figure."""
    if not (digits := [i for i, character in enumerate(claim) if character in "0123456789"]):
        return None
    i = choices.choice(digits)
    return claim[:i] + choices.choice("0123456789".replace(claim[i], "")) + claim[i + 1 :]
