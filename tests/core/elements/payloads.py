"""Writes lists by hand, for what the encoder never would. Each function gives a list's bytes and its description."""

import struct
from typing import NamedTuple

from tests.reference.forge import Draft, frame, pack
from tests.reference.frames import ELEMENTS


class Part(NamedTuple):
    payload: bytes = b""
    description: bytes = b""


def chain(*parts):
    return Part(b"".join(part.payload for part in parts), b"".join(part.description for part in parts))


def field(value, size=1):
    return Part(*[value.to_bytes(size, "little")] * 2)


def little(values, width):
    return b"".join(value.to_bytes(width, "little") for value in values)


def stream(content):
    return chain(field(0), Part(bytes(content)))


def plain(values, width=2):
    return chain(field(0), stream(little(values, width))) if values else Part()


def window(symbols, *, shift=0, streams=0, base=0, planes=Part(), escapes=(), count=None, width=2):  # noqa: B008
    head = chain(field(1), field(shift), field(streams), field(base, width))
    return chain(
        head, planes, stream(symbols), field(len(escapes) if count is None else count, 3), plain(escapes, width)
    )


def differences(distance, residuals):
    return chain(field(2), field(distance, 3), residuals)


def columns(*lists):
    return chain(field(3), field(len(lists)), *lists)


def exceptions(common, mask, others, width=2):
    return chain(field(4), field(common, width), stream(mask), plain(others, width))


def lookup(table, indices, width=2, stored_table=None):
    stored = stored_table or plain(table, width)
    return chain(field(5), field(len(table), 3), stored, Part(b"", little(table, width)), indices)


def words(listed, tiers, symbols, bits, *, length=None, width=2):
    table = chain(plain(listed, width), Part(b"", little(listed, width)), stream(tiers), Part(b"", bytes(tiers)))
    run = chain(field(len(bits) if length is None else length, 4), Part(pack(bits, 1)))
    return chain(field(6), field(len(listed), 3), table, stream(symbols), run)


def decimals(integers, *, flags=0, step=1.0, divisor=100.0, patches=(), count=None, corrections=(), width=8):
    """`patches` are pairs of a position and an element."""
    size = 8 if flags & 1 else 4
    integers = [integer % (1 << 8 * size) for integer in integers]
    form = field(int.from_bytes(struct.pack("<dd", step, divisor), "little"), 16)
    head = chain(field(7), field(flags), form, field(len(patches) if count is None else count, 3))
    positions, values = [position for position, _ in patches], [value for _, value in patches]
    hidden = Part(b"", little([integers[position] for position in positions if position < len(integers)], size))
    tail = chain(plain(values, width), plain(corrections, width))
    return chain(head, plain(integers, size), plain(positions, 4), hidden, tail)


def fields(records, *lists, count=None):
    """Each list is a pair of a width and the elements."""
    parts = [chain(field(width.bit_length() - 1), plain(values, width)) for width, values in lists]
    return chain(field(13), field(records, 3), field(len(lists) if count is None else count, 2), *parts)


def archive(part, content, first=1):
    """A frame of one block, whose check is right for `content`. `first` is the payload's first byte."""
    whole = chain(field(first), part)
    return frame(Draft(whole.payload, len(content), ELEMENTS, content, whole.description))
