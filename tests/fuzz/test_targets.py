"""Drives each fuzz target with its seeds and a few mutations of them, without atheris."""

import random
from importlib import import_module

import pytest

from tests.fuzz import TARGETS

MUTANTS = 200


def mutate(rng, data, tokens):
    at = rng.randrange(len(data) + 1)
    inserted = rng.choice([b"", rng.randbytes(1), rng.randbytes(1), rng.choice(tokens), data[at // 2 :][:4]])
    return data[:at] + inserted + data[at + rng.choice([0, 1, len(inserted), len(inserted)]) :]


@pytest.mark.parametrize("name", TARGETS)
def test_target_passes_its_seeds_and_their_mutants(name):
    target, rng = import_module(f"tests.fuzz.{name}"), random.Random(0)
    seeds, tokens = list(target.seeds()), getattr(target, "TOKENS", [b"\0", b"\xff"])
    assert seeds
    for data in [*seeds, *(mutate(rng, rng.choice(seeds), tokens) for _ in range(MUTANTS))]:
        target.check(data)
