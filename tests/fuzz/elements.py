"""The decoders of all element methods. An input is a payload with its size, or a script for one.

A change to one byte of a payload nearly always breaks a count, and decoding stops there. A script keeps the counts
right, so that it reaches lists within lists, grids of any shape, and predictions that overflow.
"""

import random
import struct

import numpy as np

from huffpack import compress_array
from tests.core.elements.predictable import picture, sound
from tests.fuzz.payloads import (
    LARGE,
    as_input,
    blocks_of,
    check_payload,
    damaged,
    draw_bytes,
    frozen_archives,
    guided,
    read_input,
    stream,
)
from tests.fuzz.support import Choices
from tests.reference.frames import ELEMENTS

MAX_SIZE = 4000
SCRIPTED = 1
LANES = 32
MOST_LISTS = 24  # in a script, that are not plain


def field(value, size=1):
    return value.to_bytes(size, "little")


class Script:
    """Each method returns the bytes of a list of `n` elements, or None if it has none for such a list."""

    def __init__(self, choices):
        self.choices, self.lists_left = choices, MOST_LISTS

    def any_list(self, n, width):
        if not n:
            return b""
        self.lists_left -= 1
        method = self.choices.pick(self.METHODS) if self.lists_left > 0 else Script.plain
        return method(self, n, width) or self.plain(n, width)

    def divisor(self, n, least, most):
        wanted = least + self.choices.integer() % (most - least + 1)
        return next((k for k in range(wanted, least - 1, -1) if n % k == 0), None)

    def up_to(self, most):
        return self.choices.integer(2) % (most + 1)

    def plain(self, n, width):
        return b"\0" + stream(draw_bytes(self.choices, n * width))

    def constant(self, n, width):
        return bytes([0, 1, self.choices.integer()])

    def differences(self, n, width):
        return n > 1 and b"\2" + field(1 + self.up_to(n - 2), 3) + self.any_list(n, width)

    def columns(self, n, width):
        k = self.divisor(n, 2, 9)
        return k and bytes([3, k]) + b"".join(self.any_list(n // k, width) for _ in range(k))

    def lookup(self, n, width):
        m = 1 + self.up_to(min(n, 1 << 16) - 1)
        return width > 1 and b"\5" + field(m, 3) + self.any_list(m, width) + self.any_list(n, 1 + (m > 256))

    def decimals(self, n, width):
        if width < 4:
            return None
        flags = (2 if width == 4 else self.choices.integer() % 3) | self.choices.integer() & 4
        step, divisor = ((1 + self.choices.integer() / 255) * 2.0 ** (self.choices.integer() % 80) for _ in range(2))
        positions = np.arange(0, n, 1 + self.choices.integer(), "<u4")[: self.up_to(n) * 64 // 63]
        start = struct.pack("<BBdd", 7, flags, step / 2 ** self.choices.pick([0, 40]), divisor)
        lists = [self.any_list(n, 8 if flags & 1 else 4), b"\0\0" * bool(len(positions)) + positions.tobytes()]
        lists += [self.any_list(len(positions), width), self.any_list(n * (flags >> 2), width)]
        return start + field(len(positions), 3) + b"".join(lists)

    def fields(self, n, width):
        logs = [log % 4 for log in self.choices.take(1 + self.choices.integer() % 5)] or [0]
        count, spare = divmod(n * width, sum(1 << log for log in logs))
        records = 1 if count * len(logs) == n and self.choices.integer() & 1 else count
        if spare:
            return None
        lists = (field(log) + self.any_list(count, 1 << log) for log in logs)
        return b"\x0d" + field(records, 3) + field(len(logs), 2) + b"".join(lists)

    def channels(self, n, width):
        k = width < 8 and self.divisor(n, 2, 16)
        return k and bytes([10, k]) + draw_bytes(self.choices, k * (k - 1)) + self.any_list(n, width)

    def value_range(self, n, width):
        start = bytes([11, self.choices.integer() % (8 * width)]) + draw_bytes(self.choices, width)
        return start + self.any_list(n, min(width, 4))

    def residuals(self, n, width, rows, cells, shares):
        """With three classes and no inertia, a cell is of class 1 if it starts a row, and otherwise of class 2.

        That holds while only the left neighbour counts, and no symbol is 0. Only class 2 gets the most shift.
        """
        shift = self.choices.integer() & 1
        symbols = [draw_bytes(self.choices, count).replace(b"\0", b"\1") for count in (cells - n, rows, n - rows)]
        escapes = sum(part.count(255) for part in symbols)
        if 4 * escapes > n * width:
            symbols, escapes = [part.replace(b"\xff", b"\xfe") for part in symbols], 0
        guide = bytes([3, shift, 0]) + shares + field(escapes, 3) + self.any_list(escapes, 4)
        plane = [draw_bytes(self.choices, count) for count in (cells - n + rows, n - rows)]
        return guide + guided(*symbols) + (guided(*plane) if shift and n > rows else b"")

    def image(self, n, width):
        k = self.divisor(n, 1, 16) if self.choices.integer() & 1 else 1
        m = n // k if k > 1 else n - self.up_to(n - 1)
        layers, columns = -(-n // m), 1 + self.up_to(m - 1)
        steps = -(-m // (LANES * columns)) * max(columns + 1, 66) + 62
        if width == 8 or layers * (steps + 64) * LANES > 3 * n + 8192:
            return None
        top = int.from_bytes(draw_bytes(self.choices, width)) % 2**31
        start = bytes([8, k]) + field(m, 3) + field(columns, 3) + field(top, width) + field(self.up_to(15))
        sets = [48, 34, *[42] * 14][: k if k > 1 else min(layers, 3)]
        rows = n // m * -(-m // columns) + -(-(n % m) // columns)
        weights = draw_bytes(self.choices, sum(sets))
        return start + weights + self.residuals(n, width, rows, layers * steps * LANES, b"\x10\0\0")

    def signal(self, n, width):
        if width == 8 or (columns := -(-n // LANES)) < LANES:
            return None
        order, fraction, sharing, spans = (self.up_to(most) for most in (32, 15, 5, max(columns // 256 - 1, 0)))
        codes = stream(draw_bytes(self.choices, order * (spans + 1) * (LANES >> sharing)))
        start = bytes([9, order, fraction, sharing]) + field(spans + 1, 2) + codes
        return start + self.residuals(n, width, -(-n // columns), columns * LANES, b"")

    METHODS = plain, constant, differences, columns, lookup, decimals, fields, channels, value_range, image, signal


def build(options, choices):
    log, is_swapped, n = choices.integer() % 4, choices.integer() & 1, choices.integer(2)
    n = min(n << 6, 1 << 22 - log) if options & LARGE == LARGE and n % 16 == 0 else n % 10_000
    payload = field(log | 4 * (is_swapped and log > 0)) + Script(choices).any_list(n, 1 << log)
    return n << log, damaged(choices, payload)


def seeds():
    arrays = [picture(shape, size=9, noise=0.1) for shape in ((24, 64), (3, 32, 66), (32, 66, 3))]
    arrays += [picture((24, 50), "u4", size=1 << 26, noise=1 << 14), sound(600, (2,), size=9), sound(9000, size=3)]
    archives = frozen_archives() + [compress_array(array, level=6) for array in arrays]
    yield from (as_input(*block) for block in blocks_of(archives, ELEMENTS) if len(block[1]) < MAX_SIZE)
    rng = random.Random(0)
    for method in range(len(Script.METHODS)):
        for log in range(4):
            yield bytes([SCRIPTED, log, 0, *field(1200, 2), method]) + bytes(rng.choices(range(40), k=60))
    for layer in 0, 4224:  # one layer, and three
        yield bytes([SCRIPTED, 0, 0, *field(6336, 2), 9, 0, *field(layer, 2), 65, 0]) + rng.randbytes(99)


def check(data):
    if choices := Choices(data):
        options = choices.integer()
        check_payload(data, ELEMENTS, *(build if options & SCRIPTED else read_input)(options, choices))
