"""Blocks of array elements, section by section from docs/format-arrays.md."""

import struct
from itertools import product

from tests.reference import prediction
from tests.reference.reader import choice, require, unpack
from tests.reference.streams import read_stream


def decode(reader, size):
    require(size <= 1 << 22, "a block of elements holds at most 2^22 bytes")
    first = reader.integer(1, described=True)
    width, big_endian, leading, trailing = 1 << (first & 3), first & 4, b"", b""
    require(first & 0x78 == 0, "bits 3 to 6 are 0")
    require(not (big_endian and width == 1), "single bytes have no byte order")
    choice("width of a block, big-endian", (width, big_endian), [(1, 0), *product((2, 4, 8), (0, 4))])
    if choice("odd bytes", first & 0x80):
        lead, trail = reader.integer(1, described=True), reader.integer(2, described=True)
        require(lead + trail > 0, "there are odd bytes")
        require(lead + trail <= size, "the odd bytes lie within the block")
        choice("odd bytes before, and after", (lead > 0, trail > 0), [(0, 1), (1, 0), (1, 1)])
        leading, trailing, size = reader.take(lead), reader.take(trail), size - lead - trail
    require(size % width == 0, "a block holds whole elements")
    elements = read_list(reader, size // width, width, ())
    return leading + to_bytes(elements, width, "big" if big_endian else "little") + trailing


def to_bytes(elements, width, order="little"):
    return b"".join(element.to_bytes(width, order) for element in elements)


def read_list(reader, n, width, within):
    """`within` has the methods of the lists around this one."""
    if n == 0:
        return []
    require(len(within) < 10, "lists lie at most 10 deep")
    number = reader.integer(1, described=True)
    require(number in METHODS, "there is no such method")
    method = METHODS[choice("method", number, METHODS)]
    require(width in WIDTHS[number], "the method is for elements of this width")
    choice("method, and width", (number, width), ((n, w) for n in METHODS for w in WIDTHS[n]))
    require(method is not lookup or lookup not in within, "no lookup lies within another")
    return method(reader, n, width, (*within, method))


def plain_bytes(reader, n, width, within):
    content = read_stream(reader, n * width)
    return [int.from_bytes(content[i * width : (i + 1) * width], "little") for i in range(n)]


def window(reader, n, width, within):
    rotated, shift = divmod(reader.integer(1, described=True), 128)
    streams = reader.integer(1, described=True)
    base = reader.integer(width, described=True)
    count = (shift + 7) // 8
    require(shift <= 8 * width - 8, "the shift leaves room for the symbol")
    require(streams < 1 << count, "only planes that exist are streams")
    planes = {k: reader.fields(n, min(8, shift - 8 * k)) for k in range(count) if not streams >> k & 1}
    planes |= {k: read_stream(reader, n) for k in range(count) if streams >> k & 1}
    symbols = read_stream(reader, n)
    e = reader.integer(3, described=True)
    require(e in (0, symbols.count(255)), "there is an escape for every symbol 255, or for none")
    escapes = iter(read_list(reader, e, width, within))
    elements = []
    for i, symbol in enumerate(symbols):
        high = next(escapes) if symbol == 255 and e else symbol << shift
        element = (base + high + sum(plane[i] << 8 * k for k, plane in planes.items())) % (1 << 8 * width)
        elements.append(element >> 1 | (element & 1) << 8 * width - 1 if rotated else element)
    return elements


def differences(reader, n, width, within):
    distance = reader.integer(3, described=True)
    require(0 < distance < n, "the distance lies within the list")
    elements = read_list(reader, n, width, within)
    for i in range(distance, n):
        elements[i] = (elements[i] + elements[i - distance]) % (1 << 8 * width)
    return elements


def columns(reader, n, width, within):
    k = reader.integer(1, described=True)
    require(k >= 2 and n % k == 0, "two or more columns divide the list")
    lists = [read_list(reader, n // k, width, within) for _ in range(k)]
    return [lists[i % k][i // k] for i in range(n)]


def exceptions(reader, n, width, within):
    common = reader.integer(width, described=True)
    bits = unpack(read_stream(reader, (n + 7) // 8), n, 1)
    others = iter(read_list(reader, sum(bits), width, within))
    return [next(others) if bit else common for bit in bits]


def lookup(reader, n, width, within):
    m = reader.integer(3, described=True)
    require(1 <= m <= min(n, 1 << 16), "the table is no longer than the list, or than 2^16")
    table = read_list(reader, m, width, within)
    reader.description += to_bytes(table, width)
    indices = read_list(reader, n, 1 if m <= 256 else 2, within)
    require(max(indices) < m, "each index lies within the table")
    return [table[index] for index in indices]


def words(reader, n, width, within):
    m = reader.integer(3, described=True)
    require(1 <= m <= n, "there are no more words than elements")
    listed = read_list(reader, m, width, within)
    reader.description += to_bytes(listed, width)
    tiers = read_stream(reader, m)
    reader.description += tiers
    require(max(tiers) < 32, "a tier is below 32")
    classes = []
    for tier in range(32):
        left = [word for word, its_tier in zip(listed, tiers, strict=True) if its_tier == tier]
        while left:
            b = min(len(left).bit_length() - 1, 14)
            classes.append((b, left[: 1 << b]))
            del left[: 1 << b]
    require(len(classes) <= 256, "there are at most 256 classes")
    symbols = read_stream(reader, n)
    require(max(symbols) < len(classes), "each symbol is a class")
    length = reader.integer(4, described=True)
    require(length == sum(classes[symbol][0] for symbol in symbols), "the run is used up exactly")
    bits = iter(reader.fields(length, 1))
    return [members[sum(next(bits) << k for k in range(b))] for b, members in (classes[s] for s in symbols)]


def decimals(reader, n, width, within):
    flags = reader.integer(1, described=True)
    wide, single, corrected = flags & 1, flags & 2, flags & 4
    step, divisor = struct.unpack("<dd", reader.integer(16, described=True).to_bytes(16, "little"))
    count = reader.integer(3, described=True)
    require(flags < 8, "bits 3 to 7 of the flags are 0")
    require(not (single and wide), "single values have narrow integers")
    require(single or width == 8, "elements of 4 bytes are single")
    require(step >= 2**-40, "the step is at least 2^-40")
    require(step < 2**80, "the step is below 2^80")
    require(divisor >= 1, "the divisor is at least 1")
    require(divisor < 2**80, "the divisor is below 2^80")
    choice("width of decimals, and flags", (width, flags), [(4, 2), (4, 6), *product([8], (0, 1, 2, 4, 5, 6))])
    choice("patches", count)
    require(count <= n, "there are no more patches than elements")
    size = 8 if wide else 4
    integers, elements = read_list(reader, n, size, within), []
    for integer in integers:
        sign = integer >> 8 * size - 1
        magnitude = integer ^ (1 << 8 * size) - 1 if sign else integer
        require(magnitude < 1 << (23 if single else 50), "no two magnitudes give the same float")
        value = float(magnitude) * step / divisor
        if single:
            (value,) = struct.unpack("<f", struct.pack("<f", value))
        elements.append(int.from_bytes(struct.pack("<f" if width == 4 else "<d", -value if sign else value), "little"))
    positions = read_list(reader, count, 4, within)
    require(positions == sorted(set(positions)), "positions ascend")
    require(all(i < n for i in positions), "positions lie within the list")
    reader.description += to_bytes([integers[i] for i in positions], size)
    for i, patch in zip(positions, read_list(reader, count, width, within), strict=True):
        elements[i] = patch
    corrections = read_list(reader, n, width, within) if corrected else [0] * n
    return [(element + more) % (1 << 8 * width) for element, more in zip(elements, corrections, strict=True)]


def fields(reader, n, width, within):
    records, k = reader.integer(3, described=True), reader.integer(2, described=True)
    require(records >= 1, "there is a record")
    require(k >= 1, "there is a field")
    require(k <= 1024, "there are at most 1,024 fields")
    choice("several records", records > 1)
    require(records > 1 or n % k == 0, "the fields of a single record divide the list")
    length, left, lists = records if records > 1 else n // k, n * width, []
    for _ in range(k):
        size = 1 << reader.integer(1, described=True)
        left -= length * size
        require(size <= 8, "a field has a width of 1 to 8 bytes")
        require(left >= 0, "a field lies within the list")
        choice("width of a field", size, (1, 2, 4, 8))
        lists.append([element.to_bytes(size, "little") for element in read_list(reader, length, size, within)])
    require(left == 0, "the fields fill the list")
    content = b"".join(b"".join(part) for part in (zip(*lists, strict=True) if records > 1 else lists))
    return [int.from_bytes(content[i * width : (i + 1) * width], "little") for i in range(n)]


METHODS = dict(enumerate([plain_bytes, window, differences, columns, exceptions, lookup, words, decimals]))
METHODS |= dict(enumerate([prediction.image, prediction.signal, prediction.channels, prediction.value_range], 8))
METHODS[13] = fields
WIDTHS = dict.fromkeys(METHODS, (1, 2, 4, 8)) | dict.fromkeys([1, 4, 5, 6], (2, 4, 8)) | {7: (4, 8)}
WIDTHS |= dict.fromkeys([8, 9, 10], (1, 2, 4))
