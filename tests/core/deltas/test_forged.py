"""Payloads of deltas that the encoder never writes, and what it does write beside the reference decoder."""

import ml_dtypes
import numpy as np
import pytest

import huffpack
from huffpack.core.frames.decoding import scan_all
from tests import reference
from tests.core.deltas.payloads import BAD, BASE, GOOD, KEY, archive, draft, restore
from tests.reference.forge import Draft, frame
from tests.reference.frames import NOTE
from tests.support import guarded


class Guarded:
    def __init__(self, content):
        self.content = content

    def fetch(self, key, offset, size):
        return guarded(self.content[offset : offset + size])


@pytest.mark.parametrize("name", GOOD)
def test_good_payloads_stay_inside_their_buffers(name, kernel):
    expected = reference.decompress(GOOD[name], {KEY: BASE})
    out = guarded(bytes(len(expected)))
    scan_all(guarded(GOOD[name]), Guarded(BASE)).decode_into(out)
    assert out == expected


def test_a_delta_counts_floats_away_from_zero():
    steps = np.frombuffer(restore(GOOD["guided"]), "<u2").astype(int) - np.frombuffer(BASE, "<u2")
    assert list(steps) == [1, -1, 2, -3, -0x8000, 3, 0, -2]  # a step below -0.0 is 0.0


@pytest.mark.parametrize("name", BAD)
def test_bad_payloads_are_damage_and_no_wrong_base(name, kernel):
    with pytest.raises(huffpack.HuffpackError, match=r"^damaged data: .* (does not decode|has an invalid header)"):
        restore(BAD[name])


@pytest.mark.parametrize("offset", [1, 16, 2**63, 2**64 - 1])
def test_a_partner_past_the_end_is_a_wrong_base(offset):
    with pytest.raises(huffpack.HuffpackError, match=r"^wrong base: the data needs the test's base"):
        restore(archive(draft(0, 0, size=16, offset=offset, content=BASE, description=b"")))


def test_a_description_cannot_steer_a_terminal_or_flood_it():
    forged = frame(Draft(b"B\x1b[2J\xff\n" + b"x" * 5000, 0, NOTE), draft(0, 0))
    with pytest.raises(huffpack.HuffpackError, match="needs its base") as caught:
        huffpack.decompress(forged)
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 1200


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.bfloat16, "<f2", "<f4", "<f8", "<i4"])
def test_the_encoder_follows_the_format_on_every_kernel(dtype, kernel):
    rng = np.random.default_rng(0)
    values = rng.normal(0, 50, 9001)
    base, array = values.astype(dtype), (values + rng.normal(0, 1, len(values))).astype(dtype)
    packed = huffpack.compress_array(array, base=base)
    assert len(packed) < len(huffpack.compress_array(array))
    assert huffpack.decompress_array(packed, base=base).tobytes() == array.tobytes()
    if kernel == "scalar":
        assert reference.decompress(packed, {0: base.tobytes()}) == array.tobytes()
