"""The decoder of deltas behind its checks, on every kernel, and beside the reference decoder.

An input is a byte of size, and what follows the reference in a payload. That gets a right reference, and a right check
if the reference decoder takes it.
"""

from types import SimpleNamespace

import numpy as np

from huffpack import HuffpackError
from huffpack.core.frames.decoding import scan_all
from tests.core.deltas import payloads
from tests.fuzz.support import REFUSED, Choices, exact, on_every_kernel, reference
from tests.reference import Reader, decompress
from tests.reference.forge import Draft, frame
from tests.reference.frames import DELTAS, read_frame

MAX_SIZE = 1024
BASE = payloads.BASE + np.random.default_rng(0).normal(size=120).astype("<f2").tobytes()
PARTNERS = SimpleNamespace(fetch=lambda key, offset, size: exact(BASE[offset : offset + size]))
REFERENCE_SIZE = 20


def seeds():
    for archive in payloads.GOOD.values():
        block = read_frame(Reader(archive), {payloads.KEY: BASE})[1]
        yield bytes([len(block.content)]) + block.payload[REFERENCE_SIZE:]
    yield bytes([240, 4, 23, 1, 1, 7, 0, 2, 0, 0, 1, 1, 0])


def decode(archive):
    try:
        return scan_all(exact(archive), PARTNERS).decode()
    except HuffpackError as error:
        assert "checksum" not in str(error), "it takes a payload that the reference decoder refuses or reads otherwise"
        return REFUSED


def check(data):
    choices = Choices(data)
    size = choices.integer()
    payload = payloads.reference(size, base=BASE) + choices.rest()
    archive = frame(Draft(payload, size, DELTAS, base={payloads.KEY: BASE}), indexed=True)
    assert on_every_kernel(decode, archive) == reference(decompress, archive, {payloads.KEY: BASE})
