"""Options and fixtures that all tests share."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from huffpack import compress
from tests.samples import noise, prose
from tests.support import kernel

__all__ = ["kernel"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--corpus", type=Path, help="a folder of Canterbury and Silesia files, for the cases that use them"
    )


@pytest.fixture(scope="session")
def corpus(request):
    """corpus("dickens") is that file's path. The test is skipped where no corpus holds it."""
    folder = request.config.getoption("--corpus")

    def find(name):
        if folder is None or not (folder / name).is_file():
            pytest.skip(f"needs --corpus with {name}")
        return folder / name

    return find


@pytest.fixture(scope="session")
def large():
    """Enough for threads and for several spans, with text, noise and a constant run. No two blocks are alike."""
    text = prose(700_001)
    return text * 7 + noise(2_500_000) + bytes(3_000_000) + text * 3


@pytest.fixture(scope="session")
def large_archive(large):
    return compress(large)
