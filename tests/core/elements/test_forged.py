"""Payloads that the encoder would never write, damage, and false headers."""

import json
import sys

import numpy as np
import pytest

import huffpack
from huffpack import HuffpackError, compress_array, decompress_array
from huffpack.core.frames.notes import MAX_NOTE, read_note, write_note
from tests import reference
from tests.compression.arrays.kinds import KINDS
from tests.core.elements.payloads import (
    Part,
    archive,
    chain,
    columns,
    differences,
    exceptions,
    field,
    little,
    lookup,
    plain,
    stream,
    window,
    words,
)
from tests.reference.forge import Draft, frame, pack
from tests.reference.frames import ELEMENTS, NOTE, read_frame
from tests.reference.reader import Reader
from tests.support import guarded


def nested(levels):
    return plain([0, 7]) if levels == 1 else differences(1, nested(levels - 1))


def many_classes(last):
    """Eight classes in each of 31 tiers, and `last` words in the last."""
    tiers = [tier for tier in range(31) for _ in range(255)] + [31] * last
    return words(list(range(len(tiers))), tiers, [7] * len(tiers), []), [254] * len(tiers)


GOOD = {
    "ten-levels": (nested(10), [0, 7]),
    "255-without-escapes": (window([255, 1], base=0xFFFF), [254, 0]),
    "escape-with-low-bits": (window([255], shift=0x84, planes=Part(b"\3"), escapes=[0x1234]), [0x891B]),
    "plane-past-its-bits": (window([1], shift=2, streams=1, planes=stream([200])), [204]),
    "unused-entry": (lookup([5, 6, 7], plain([2, 0, 2], 1)), [7, 5, 7]),
    "unsorted-words": (words([9, 3, 5, 4], [31, 2, 2, 2], [0, 2, 1, 0], [1, 0]), [5, 9, 4, 3]),
    "256-classes": many_classes(255),
}

# Each comes with the content that a decoder would find if it overlooked the rule.
BAD = {
    "eleven-levels": (nested(11), [0, 7]),
    "method": (chain(field(30), stream([1, 0])), [1]),
    "shift": (window([0], shift=9, planes=Part(b"\1\0")), [1]),
    "stream-bit": (window([1], streams=1), [1]),
    "plane-padding": (window([0], shift=2, planes=Part(b"\5")), [1]),
    "few-escapes": (window([255, 255], escapes=[9]), [9, 255]),
    "many-escapes": (window([255, 1], escapes=[9, 9]), [9, 1]),
    "more-escapes-than-elements": (window([255], escapes=[9, 9]), [9]),
    "no-distance": (differences(0, plain([0, 0])), [0, 0]),
    "long-distance": (differences(2, plain([1, 2])), [1, 2]),
    "one-column": (columns(plain([1, 2])), [1, 2]),
    "no-columns": (columns(), [0]),
    "ragged-columns": (columns(plain([1]), plain([2])), [1, 2, 0]),
    "mask-padding": (exceptions(4, [2], [0]), [4]),
    "empty-table": (lookup([], plain([0], 1)), [0]),
    "long-table": (lookup([5, 6], plain([0], 1)), [5]),
    "index": (lookup([5], plain([0, 1], 1)), [5, 0]),
    "wide-index": (lookup([0] * 257, plain([257] * 257)), [0] * 257),
    "lookup-in-lookup": (lookup([5], plain([0], 1), stored_table=lookup([5], plain([0], 1))), [5]),
    "many-words": (words([1, 2], [0, 1], [0], []), [1]),
    "tier": (words([1, 2], [0, 32], [0, 0], []), [1, 1]),
    "class": (words([1], [0], [0, 1], []), [1, 0]),
    "257-classes": many_classes(511),
    "long-run": (words([1, 2], [0, 0], [0, 0], [1, 0, 0]), [2, 1]),
    "short-run": (words([1, 2], [0, 0], [0] * 600, [0]), [1] * 600),
    "run-padding": (words([1, 2], [0, 0], [0, 0], [1, 0, 1], length=2), [2, 1]),
    "left-over": (chain(plain([1]), Part(b"\0")), [1]),
}

BAD_STARTS = {
    "reserved-bit": archive(plain([1]), b"\1\0", first=9),
    "swapped-bytes": archive(plain([1], 1), b"\1", first=4),
    "half-an-element": archive(plain([1]), b"\1\0\0"),
    "window-of-bytes": archive(window([1], width=1), b"\1", first=0),
}


@pytest.mark.parametrize("name", GOOD)
def test_unusual_payloads_decode(name, kernel):
    part, values = GOOD[name]
    forged = archive(part, little(values, 2))
    assert huffpack.decompress(forged) == reference.decompress(forged) == little(values, 2)


@pytest.mark.parametrize("name", [*BAD, *BAD_STARTS])
def test_each_rule_is_enforced(name):
    forged = BAD_STARTS.get(name) or archive(BAD[name][0], little(BAD[name][1], 2))
    with pytest.raises(HuffpackError, match="does not decode"):
        huffpack.decompress(guarded(forged))
    with pytest.raises(reference.FormatError):
        reference.decompress(forged)


def test_largest_block():
    def zeros(size):
        # Differences and windows at every level, with every element an escape, take the most scratch memory.
        n, part = size // 2, chain(field(0), field(1), field(0))
        for _ in range(9):
            head = chain(field(1), field(8), field(1), field(0, 2))
            part = chain(head, field(1), field(0), field(1), field(255), field(n, 3), part)
        return archive(part, bytes(size))

    assert huffpack.decompress(zeros(1 << 22)) == bytes(1 << 22)
    with pytest.raises(HuffpackError, match="does not decode"):
        huffpack.decompress(zeros((1 << 22) + 2))


@pytest.mark.parametrize("width", [1, 2, 4, 8])
def test_every_short_distance(width, kernel):
    residuals = np.frombuffer(np.random.default_rng(5).bytes(601 * width), f"<u{width}")
    for distance in [*range(1, 70), 127, 128, 255, 256, 257, 600]:
        padded = np.concatenate([residuals, np.zeros(-residuals.size % distance, residuals.dtype)])
        expected = padded.reshape(-1, distance).cumsum(0, residuals.dtype).ravel()[:601].tobytes()
        part = differences(distance, chain(field(0), stream(residuals.tobytes())))
        assert huffpack.decompress(archive(part, expected, width.bit_length() - 1)) == expected


@pytest.mark.parametrize("width", [2, 4, 8])
def test_every_shift(width, kernel):
    rng, dtype = np.random.default_rng(6), f"<u{width}"
    for shift in range(8 * width - 7):
        base, rotated = rng.integers(1 << 8 * width, dtype="u8"), shift % 2
        offsets = rng.integers(256 << shift, size=131, dtype="u8")
        planes = [pack((offsets % (1 << shift) >> k & 255).tolist(), min(8, shift - k)) for k in range(0, shift, 8)]
        values = (offsets + base).astype(dtype)
        expected = (values >> 1 | values << 8 * width - 1 if rotated else values).tobytes()
        symbols, raw = (offsets >> shift).tolist(), Part(b"".join(planes))
        part = window(symbols, shift=shift | rotated << 7, base=int(base), planes=raw, width=width)
        assert huffpack.decompress(archive(part, expected, width.bit_length() - 1)) == expected


def test_a_class_has_at_most_14_bits():
    m = (1 << 15) + 1
    forged = archive(
        words(list(range(m)), [0] * m, [1] + [2] * (m - 1), [1] * 14), little([m - 2] + [m - 1] * (m - 1), 2)
    )
    assert huffpack.decompress(forged)[:4] == little([m - 2, m - 1], 2)


@pytest.mark.parametrize("name", KINDS)
def test_every_flipped_bit_is_refused(name):
    packed = bytearray(compress_array(KINDS[name][0](401)))
    for bit in range(8 * len(packed)):
        packed[bit // 8] ^= 1 << bit % 8
        try:
            decompress_array(packed)
        except HuffpackError:
            packed[bit // 8] ^= 1 << bit % 8
        else:
            pytest.fail(f"bit {bit} can flip unnoticed")


@pytest.mark.parametrize("name", KINDS)
def test_cut_payloads_stay_within_their_buffer(name):
    block = read_frame(Reader(compress_array(KINDS[name][0](401))))[1]
    for length in range(0, len(block.payload), 1 + len(block.payload) // 40):
        forged = frame(Draft(block.payload[:length], len(block.content), ELEMENTS, b"", b""))
        with pytest.raises(HuffpackError, match="does not decode"):
            huffpack.decompress(guarded(forged))


def with_note(note, size=8):
    payload = note if isinstance(note, bytes) else b"A" + json.dumps(note).encode()
    return frame(Draft(payload, 0, NOTE), Draft(b"\1\0" if size else b"", size))


def record(*fields, size=8):
    return {"fields": fields, "size": size, "aligned": False}


def test_a_header_by_hand():
    array = decompress_array(with_note([record(["a", ["<u2", [2]], 4]), [1, 1], "F"]))
    assert (array.shape, array["a"].shape) == ((1, 1), (1, 1, 2))


@pytest.mark.parametrize(
    "note",
    [
        *(["<f4", shape] for shape in ([3], [1], [], [-2, -1], [2.0], [True, 2], "2", 2, [1] * 70 + [2], [1 << 62, 4])),
        *(
            [name, [1]]
            for name in ("|O8", "O", "|T16", "f8", "<f3", "<i4,<i4", "<M8[x]", "<M8[0s]", "finfo", "int64", 8)
        ),
        [["<f4", [2]], [1]],
        [record(["a", "|O8", 0]), [1]],
        [record(["a", "<f8", 1]), [1]],
        [record(["a", "<f4", -4]), [1]],
        [record(["a", "<f4", 0], ["a", "<f4", 4]), [1]],
        [record(["a", ["<f4", [1 << 40]], 0]), [1]],
        [record(["a", "<f4"]), [1]],
        [record(size=1 << 70), [1]],
        ["<f4", [2], "C"],
        ["<f4"],
        *(b"A", b"A\xff", b"A" + b"[" * 100_000, b'A["<f4",[' + b"9" * 5000 + b"]]"),
    ],
    ids=lambda note: ascii(note)[:50],
)
def test_false_headers(note):
    with pytest.raises(HuffpackError, match="header"):
        decompress_array(with_note(note))


def test_an_empty_array_with_an_impossible_shape():
    with pytest.raises(HuffpackError, match="header"):
        decompress_array(with_note(["<f8", [0, 1 << 62, 1 << 62]], size=0))


def test_what_is_no_array():
    packed = compress_array(np.arange(5))
    for data in (huffpack.compress(b"abc"), with_note(b"Zebra"), with_note(b"")):
        with pytest.raises(HuffpackError, match="use decompress"):
            decompress_array(data)
    for data in (b"", b"junk", packed[:-1], packed + b"\0", packed + packed):
        with pytest.raises(HuffpackError):
            decompress_array(data)


def test_a_missing_ml_dtypes_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(ImportError, match=r"huffpack\[ml_dtypes\]"):
        decompress_array(with_note(["float8_e5m2fnuz", [2, 1, 4]]))


def test_notes_are_tied_to_their_position():
    block = write_note(b"hello", 77)
    assert read_note(b"xy" + block, 2, 77) == b"hello"
    for data, position in [(block, 78), (block[:-1], 77), (b"", 0)]:
        with pytest.raises(HuffpackError):
            read_note(data, 0, position)
    with pytest.raises(ValueError, match="at most"):
        write_note(bytes(MAX_NOTE + 1))
