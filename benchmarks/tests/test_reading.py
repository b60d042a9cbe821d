import gzip
import json

from benchmarks.reading import measure, overlap, summary
from standins.web import article


def test_the_benchmark_compares_words_and_figures_with_a_reference():
    row = {"text": "Tea costs 4.50, cake 7", "page_type": "menu"}
    assert overlap(row, "Tea costs 4.50", 0) == ("menu", 1, 4 / 6, 2, 1, 0)
    cut = {"text": "word " * 1600, "page_type": "long"}
    assert overlap(cut, "word " * 1600 + "more " * 900, 0).f == 1


def test_the_benchmark_counts_misses_and_unwanted_text(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(article("Fares", "One two three.").encode()))
    row = {"file": "a.gz", "url": "https://a.example/", "source": "own"}
    row |= {"must_contain": ["One  two", "four", "five"], "must_not_contain": ["three", "Privacy"]}
    (tmp_path / "index.jsonl").write_text(json.dumps(row))
    assert "precision 0.500  recall 0.333  F 0.400" in summary("all", measure(tmp_path))
