import pytest

from huffpack import compress
from tests.samples import noise, prose


@pytest.fixture(scope="session")
def large():
    """Enough for threads and for several spans, with text, noise and a constant stretch. No two blocks are alike."""
    text = prose(700_001)
    return text * 7 + noise(2_500_000) + bytes(3_000_000) + text * 3


@pytest.fixture(scope="session")
def large_archive(large):
    return compress(large)
