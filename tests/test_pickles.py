"""New pickles name only public paths, so that modules can move."""

import io
import pickle

import pytest

from huffpack import ESCAPE, Code, Counts, counts

CODE = Code.from_data("abracadabra", escape=True)


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("huffpack."), (module, name)
        return super().find_class(module, name)


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize(
    "value",
    [CODE, ESCAPE, CODE.codewords, CODE.weights, CODE.stats(), Counts({"a": 2}), counts("aab"), counts([1, 2], [3, 4])],
    ids=lambda value: type(value).__name__,
)
def test_only_public_paths_are_named(value, protocol):
    back = PublicUnpickler(io.BytesIO(pickle.dumps(value, protocol))).load()
    assert back == value
    assert isinstance(value, type(back))
