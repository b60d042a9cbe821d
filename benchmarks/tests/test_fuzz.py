"""Ten times the input may cost about ten times as much, and no input crashes a parser."""

import random
import re

import pytest

from benchmarks import fuzz
from benchmarks.fuzz import Trial

SIZE = 600
REPETITIVE = [
    ("spans", Trial("Index", ".", "")),
    ("spans", Trial("| depot | pallets |\n", "| Depot 1 | 3 pallets |\n", "")),
    ("spans", Trial("", "It is one long line. ", "")),
    ("spans", Trial("", "'", "")),
    ("injection", Trial("Index", ".", "")),
    ("contacts", Trial("", "Tel. +49 30 1234567, ", "")),
    ("figures", Trial("| a | b (USD) |\n", "| x | 3 |\n", "")),
    ("figures", Trial("A", "½", "")),
    ("tables", Trial("a,b\n", "x,1\nNorth Total,1\n", "")),
]


@pytest.mark.parametrize(("parser", "trial"), REPETITIVE)
def test_input_that_is_easily_made_quadratic(parser, trial):
    assert not fuzz.outgrows(fuzz.PARSERS[parser], trial, 3000)


@pytest.mark.parametrize("parser", fuzz.PARSERS)
def test_random_repetitions(parser):
    choices = random.Random(parser)
    for trial in (fuzz.random_trial(choices) for _ in range(15)):
        assert not fuzz.outgrows(fuzz.PARSERS[parser], trial, SIZE), trial


def test_a_quadratic_pattern_is_caught():
    assert fuzz.outgrows(re.compile(r"\.+ ").search, Trial("", ".", ""), 1500)
