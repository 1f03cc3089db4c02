"""Blocks of deltas, as docs/format-bases.md defines them."""

from itertools import product

from tests.reference.reader import choice, crc32c, require
from tests.reference.streams import GuidedStream, read_stream


def decode(reader, size, base):
    """`base` has the content of each of the base's files, by its key."""
    fields = reader.take(16, described=True)
    require(reader.integer(4, described=True) == crc32c(fields + size.to_bytes(4, "little")), "the reference is whole")
    key, offset, crc = (int.from_bytes(field, "little") for field in (fields[:4], fields[4:12], fields[12:]))
    require(key in base, "the base is at hand")
    partner = base[key][offset : offset + size]
    require(len(partner) == size, "the partner lies within its file")
    require(crc32c(partner) == crc, "the base is the right one")
    choice("partner at an offset", offset)

    width, mantissa = reader.take(2, described=True)
    choice("width of deltas, of floats", (width, mantissa > 0), [(0, 0), *product((1, 2, 4, 8), (0, 1))])
    if width == 0:
        require(mantissa == 0, "an unchanged block has no mantissa")
        return partner
    require(width in (1, 2, 4, 8), "an element has 1, 2, 4 or 8 bytes")
    require(size % width == 0, "a block holds whole elements")
    require(mantissa <= 8 * width - 2, "a float has a sign and an exponent")
    partners = [int.from_bytes(partner[start : start + width], "little") for start in range(0, size, width)]
    planes = [read_plane(reader, partners, width, mantissa) for _ in range(width)]
    deltas = [int.from_bytes(bytes(column), "little") for column in zip(*planes, strict=True)]
    elements = (element_of(*pair, 8 * width, mantissa > 0) for pair in zip(deltas, partners, strict=True))
    return b"".join(element.to_bytes(width, "little") for element in elements)


def read_plane(reader, partners, width, mantissa):
    classes = reader.integer(1, described=True)
    if choice("kind of plane", min(classes, 2), range(3)) <= 1:
        return read_stream(reader, len(partners)) if classes else bytes(len(partners))
    require(mantissa, "only floats have classes")
    require(classes <= 16, "a plane has at most 16 classes")
    first = reader.integer(1, described=True)
    stream = GuidedStream(reader, len(partners), classes)
    return [stream.take(clamp(exponent_of(partner, width, mantissa) - first, classes - 1)) for partner in partners]


def clamp(value, highest):
    return min(max(value, 0), highest)


def exponent_of(partner, width, mantissa):
    return clamp((partner % 2 ** (8 * width - 1) >> mantissa) - (896 if width == 8 else 0), 255)


def element_of(delta, partner, bits, is_float):
    half = 2 ** (bits - 1)
    steps = -half if choice("longest step", delta == 1) else -(delta // 2) if delta % 2 else delta // 2
    if not is_float:
        return (partner + steps) % 2**bits
    sign, magnitude = divmod(partner, half)
    rank = (magnitude + steps) % 2**bits
    return sign * half + rank if choice("same sign", rank < half) else (1 - sign) * half + 2**bits - 1 - rank
