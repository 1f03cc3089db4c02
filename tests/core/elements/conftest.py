import pytest

from tests.reference import elements


@pytest.fixture
def methods_read(monkeypatch):
    """The names of the methods that the reference decoder meets, in order."""
    seen = []

    def spy(reader, n, width, within, read_list=elements.read_list):
        if n:
            seen.append(elements.METHODS[reader.data[reader.offset]].__name__)
        return read_list(reader, n, width, within)

    monkeypatch.setattr(elements, "read_list", spy)
    return seen
