"""Blocks against a base, whose reference is right. An input is the rest of a payload, or a script for that.

A script's guided planes have parts of the right sizes. What a payload decodes to must also survive the encoder.
"""

import numpy as np

from huffpack.core.frames.partners import delta_block_into, delta_bound
from tests.core.deltas import payloads
from tests.fuzz.payloads import as_input, blocks_of, check_payload, damaged, draw_bytes, guided, read_input, stream
from tests.fuzz.support import REFUSED, Choices, exact, is_sampled, on_every_kernel, reference
from tests.reference.forge import FRAME_START
from tests.reference.frames import DELTAS

MAX_SIZE = 1024
SCRIPTED = 1
REFERENCE_SIZE = 20
ENCODING_COST = 3  # as many other inputs
_rng = np.random.default_rng(0)
BASE = payloads.BASE + b"".join(_rng.normal(size=40).astype(dtype).tobytes() for dtype in ["<f2", "<f4", "<f8"] * 40)
BASE += _rng.bytes(1 << 14)


def draw_plane(choices, exponents):
    if (count := choices.integer() % 17) <= 1:
        return bytes([count]) + stream(draw_bytes(choices, len(exponents) * count))
    first = choices.integer()
    sizes = np.bincount(np.clip(exponents - first, 0, count - 1), minlength=count).tolist()
    return bytes([count, first]) + guided(*(draw_bytes(choices, size) for size in sizes))


def build(choices):
    width = 1 << choices.integer() % 4
    mantissa, n = choices.integer() % (8 * width - 1), choices.integer(2) % (len(BASE) // width)
    magnitudes = np.frombuffer(BASE, f"<u{width}", n).astype(np.int64) & (1 << 8 * width - 1) - 1
    exponents = np.clip((magnitudes >> mantissa) - 896 * (width == 8), 0, 255)
    planes = b"".join(draw_plane(choices, exponents) for _ in range(width))
    return n * width, damaged(choices, bytes([width, mantissa]) + planes)


def seeds():
    for size, payload in blocks_of(payloads.GOOD.values(), DELTAS):
        yield as_input(size, payload[REFERENCE_SIZE:])
    for log, mantissa, first in (0, 3, 5), (1, 10, 12), (1, 7, 120), (2, 23, 120), (3, 52, 120):
        yield from (bytes([SCRIPTED, log, mantissa, 70, high, 5, first, 2, 1, 9, 1, 3, 7, 7, 9]) for high in (0, 9))


def encode(content, width, mantissa):
    out = np.empty(delta_bound(len(content)), np.uint8)
    length = delta_block_into(exact(content), exact(BASE[: len(content)]), payloads.KEY, 0, width, mantissa, 0, out)
    return out[:length].tobytes()


def check(data):
    if not (choices := Choices(data)):
        return
    options = choices.integer()
    size, rest = build(choices) if options & SCRIPTED else read_input(options, choices)
    size %= len(BASE)
    content = check_payload(data, DELTAS, size, reference(payloads.reference, size, 0, BASE) + rest, BASE)
    if content is not REFUSED and size and rest[0] and is_sampled(data[1:], ENCODING_COST):
        (block,) = blocks_of([FRAME_START + on_every_kernel(encode, content, *rest[:2])], DELTAS)
        assert check_payload(data, DELTAS, *block, BASE) == content
