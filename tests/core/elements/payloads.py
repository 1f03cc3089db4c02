"""Writes lists by hand, for what the encoder never would. Each function gives a list's bytes and its description."""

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


def archive(part, content, first=1):
    """A frame of one block, whose check is right for `content`. `first` is the payload's first byte."""
    whole = chain(field(first), part)
    return frame(Draft(whole.payload, len(content), ELEMENTS, content, whole.description))
