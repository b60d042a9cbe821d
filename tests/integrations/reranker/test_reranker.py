"""The reference scores are those of transformers' BertForSequenceClassification, on torch."""

import asyncio
import hashlib
import json
import os
import random
import time

import numpy as np
import pytest
from aiohttp import web
from huggingface_hub import constants
from safetensors.numpy import save_file

from standins.server import Server
from twosource.integrations.errors import ServiceError
from twosource.integrations.reranker import DEFAULT_MODEL, FILES, hub
from twosource.integrations.reranker.bert import CrossEncoder
from twosource.integrations.reranker.loader import Loader

QUESTION = "How long is the Tarn viaduct?"
PASSAGES = [
    "The Tarn viaduct is 2,460 metres long.",
    "It opened in December 2004, near the café at Millau.",
    "Bread needs flour, water and salt.",
    "long " * 600,
]
TINY_SCORES = [-0.4836, -0.3605, -0.4295, -0.3766]
REAL_SCORES = [10.068, -11.120, -11.240, -10.797]
VOCABULARY = "[PAD] [UNK] [CLS] [SEP] how long is the tarn via ##duct metres cafe bread . , ?"


def tiny(folder):
    """A two-layer BERT with seeded random weights."""
    folder.mkdir(exist_ok=True)
    vocabulary = {word: n for n, word in enumerate(VOCABULARY.split())}
    sizes = {"word": len(vocabulary), "position": 32, "token_type": 2}
    shapes = {f"bert.embeddings.{k}_embeddings.weight": (n, 8) for k, n in sizes.items()}
    parts = {"bert.embeddings.LayerNorm": (8,), "bert.pooler.dense": (8, 8), "classifier": (1, 8)}
    for layer in ("bert.encoder.layer.0", "bert.encoder.layer.1"):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}.attention.{name}"] = (8, 8)
        parts |= {f"{layer}.intermediate.dense": (16, 8), f"{layer}.output.dense": (8, 16)}
        parts |= {f"{layer}.attention.output.LayerNorm": (8,), f"{layer}.output.LayerNorm": (8,)}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    draw = random.Random(1).random
    weights = {}
    for name, shape in shapes.items():
        values = np.array([draw() - 0.5 for _ in range(np.prod(shape))], np.float32).reshape(shape)
        weights[name] = values + 1 if name.endswith("Norm.weight") else values * 1.5
    save_file(weights, folder / "model.safetensors")
    config = {
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": 8, "intermediate_size": 16,
        "num_hidden_layers": 2, "num_attention_heads": 2, "layer_norm_eps": 1e-12,
        "max_position_embeddings": 32, "vocab_size": len(vocabulary), "id2label": {"0": "score"},
    }  # fmt: skip
    tokenizer = {
        "version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "BertPreTokenizer"},
        "normalizer": {"type": "BertNormalizer", "clean_text": True, "lowercase": True,
                       "handle_chinese_chars": True, "strip_accents": None},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {"type": "WordPiece", "vocab": vocabulary, "unk_token": "[UNK]",
                  "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
    }  # fmt: skip
    (folder / "config.json").write_text(json.dumps(config) + " " * 1_000_000)  # worth a bar
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


class Hub(Server):
    def __init__(self, folder):
        self.folder, self.requests, self.status, self.open = folder, 0, 200, True

    def routes(self):
        return [web.get("/acme/tiny/resolve/{revision}/{file}", self.file)]

    async def file(self, request):
        self.requests += 1
        while not self.open:
            await asyncio.sleep(0.01)
        body = (self.folder / request.match_info["file"]).read_bytes()
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"', "X-Repo-Commit": "a" * 40}
        return web.Response(body=body, headers=headers, status=self.status)


@pytest.fixture
def server(tmp_path, monkeypatch):
    with Hub(tiny(tmp_path / "published")) as server:
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server


def load(source, tmp_path):
    return Loader(str(source), tmp_path / "failed").get(10, lambda: False)


def test_scores_match_the_reference_across_batches(tmp_path):
    scores = CrossEncoder(tiny(tmp_path)).scores(QUESTION, PASSAGES * 5)
    assert scores == pytest.approx(TINY_SCORES * 5, abs=0.0005)


def test_the_real_model_matches_the_reference():
    folder = hub.cached(DEFAULT_MODEL) or pytest.skip("the model has not been downloaded")
    assert CrossEncoder(folder).scores(QUESTION, PASSAGES) == pytest.approx(REAL_SCORES, abs=0.02)


def test_downloads_once_with_a_bar_in_the_log(server, tmp_path, capsys, caplog):
    model = load("acme/tiny", tmp_path)
    assert model.scores(QUESTION, PASSAGES) == pytest.approx(TINY_SCORES, abs=0.0005)
    shown = capsys.readouterr()
    assert "[##########] 1/1 MB" in caplog.text and not (shown.out or shown.err)
    server.requests = 0
    load("acme/tiny", tmp_path)
    assert (server.requests, capsys.readouterr().err) == (0, "")


def test_a_failed_download_rests_for_an_hour_across_processes(server, tmp_path):
    server.status = 503
    for _ in range(2):
        with pytest.raises(ServiceError, match="could not be downloaded"):
            load("acme/tiny", tmp_path)
    assert server.requests == 1
    server.status = 200
    os.utime(tmp_path / "failed", (0, time.time() - 3700))
    assert load("acme/tiny", tmp_path).scores(QUESTION, []) == []


def test_a_slow_download_holds_no_run_and_serves_a_later_one(server, tmp_path):
    server.open = False
    loader = Loader("acme/tiny", tmp_path / "failed")
    for seconds, stopped in ((0.05, False), (60, True)):
        with pytest.raises(ServiceError, match="still loading"):
            loader.get(seconds, lambda stopped=stopped: stopped)
    server.open = True
    assert loader.get(10, lambda: False) is loader.get(0, lambda: False)


@pytest.mark.parametrize("file", FILES)
def test_a_damaged_folder_is_named(tmp_path, file):
    (tiny(tmp_path / "model") / file).write_text("{}")
    with pytest.raises(ServiceError, match="TWOSOURCE_RERANKER needs a BERT"):
        load(tmp_path / "model", tmp_path)
