"""A small local model that tells how well a passage answers a question."""

from collections.abc import Sequence
from typing import Protocol

DEFAULT_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Reranker(Protocol):
    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """One logit a passage: near 10 for a plain answer, near -10 for another subject."""
