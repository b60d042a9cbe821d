"""A BERT cross-encoder's forward pass in numpy, which spares users an install of torch."""

import json
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from twosource.integrations.reranker import CONFIG, TOKENIZER, WEIGHTS

Matrix = NDArray[np.float32]
BATCH = 16
MOST_TOKENS = 256


class CrossEncoder:
    """Passages are laid end to end, a row a token, so that no work goes into padding."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / CONFIG).read_text("utf-8"))
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise ValueError("not a BERT model")
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._weights: dict[str, Matrix] = {
            name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
            for name, tensor in load_file(folder / WEIGHTS).items()
        }
        if len(self._weights["classifier.bias"]) != 1:
            raise ValueError("not a model with one score")
        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(min(MOST_TOKENS, config["max_position_embeddings"]))
        self._tokenizer = tokenizer.compile()

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        batches = (passages[i : i + BATCH] for i in range(0, len(passages), BATCH))
        return [float(score) for batch in batches for score in self._forward(question, batch)]

    def _forward(self, question: str, passages: Sequence[str]) -> Matrix:
        pairs = [self._tokenizer.encode((question, passage)) for passage in passages]
        edges = [0, *accumulate(len(pair.ids) for pair in pairs)]
        x = np.concatenate([self._embed(pair.ids, pair.type_ids) for pair in pairs])
        for n in range(self._layers):
            layer = f"encoder.layer.{n}"
            attended = self._attention(f"{layer}.attention.self", x, edges)
            if n == self._layers - 1:  # the score is read from each pair's first token alone
                x, attended = x[edges[:-1]], attended[edges[:-1]]
            x = self._merge(f"{layer}.attention.output", attended, x)
            x = self._merge(
                f"{layer}.output", _gelu(self._dense(f"{layer}.intermediate.dense", x)), x
            )
        return self._dense("classifier", np.tanh(self._dense("pooler.dense", x)))[:, 0]

    def _embed(self, ids: list[int], types: list[int]) -> Matrix:
        x = self._weights["embeddings.word_embeddings.weight"][ids]
        x += self._weights["embeddings.token_type_embeddings.weight"][types]
        x += self._weights["embeddings.position_embeddings.weight"][: len(ids)]
        return self._norm("embeddings.LayerNorm", x)

    def _attention(self, name: str, x: Matrix, edges: list[int]) -> Matrix:
        query, key, value = (
            self._dense(f"{name}.{part}", x).reshape(len(x), self._heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        mixed = np.empty_like(x)
        for start, end in pairwise(edges):
            logits = query[:, start:end] @ key[:, start:end].swapaxes(1, 2)
            shares = np.exp((logits - logits.max(-1, keepdims=True)) / math.sqrt(key.shape[-1]))
            heads = shares / shares.sum(-1, keepdims=True) @ value[:, start:end]
            mixed[start:end] = heads.swapaxes(0, 1).reshape(end - start, -1)
        return mixed

    def _merge(self, name: str, x: Matrix, residual: Matrix) -> Matrix:
        return self._norm(f"{name}.LayerNorm", self._dense(f"{name}.dense", x) + residual)

    def _dense(self, name: str, x: Matrix) -> Matrix:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, x: Matrix) -> Matrix:
        spread = np.sqrt(x.var(-1, keepdims=True) + self._epsilon)
        normal: Matrix = (x - x.mean(-1, keepdims=True)) / spread
        return normal * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(x: Matrix) -> Matrix:
    """By the usual approximation with tanh, since numpy has no erf."""
    gated: Matrix = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)))
    return gated
