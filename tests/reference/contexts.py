"""docs/format-contexts.md, section by section."""

from tests.reference.reader import require, unpack
from tests.reference.streams import read_stream


def read_number(reader):
    number = 0
    for place in range(4):
        byte = reader.integer(1, described=True)
        number += (byte & 127) << 7 * place
        if byte < 128:
            require(byte or place == 0, "the last of a number's bytes is not 0")
            return number
    return require(False, "a number takes at most 4 bytes")


def decode(reader, size):
    content = b""
    while rest := size - len(content):
        n, order = divmod(read_number(reader), 4)
        require(order <= 2, "an order is 0, 1 or 2")
        require(n < rest, "a part with a size holds fewer bytes than the rest")
        n = n or rest
        require(order < 2 or n >= 4096, "a part of order 2 holds at least 4,096 bytes")
        content += read_lists(reader, n, *read_model(reader, n, order)) if order else read_stream(reader, n)
    return content


def read_model(reader, n, order):
    start, described = reader.offset, len(reader.description)
    classes, lanes, lane_size = reader.integer(1) + 1, reader.integer(1) + 1, read_number(reader)
    require(1 <= lanes * lane_size <= 2**20, "a tile holds 1 to 2^20 bytes")
    class_of_last = read_stream(reader, 256)
    exceptions = read_exceptions(reader) if order == 2 else {}
    require(max([*class_of_last, *exceptions.values()]) < classes, "every class is below K")
    lengths = [read_number(reader) for _ in range(classes - 1)]
    require(sum(lengths) <= n, "the lists' lengths add up to at most n")
    reader.description[described:] = reader.data[start : reader.offset]

    def class_of(last, before):
        return exceptions.get((last, before), class_of_last[last])

    return lanes, lane_size, class_of, [*lengths, n - sum(lengths)]


def read_exceptions(reader):
    rows = [value for value, bit in enumerate(reader.fields(256, 1)) if bit]
    columns = [value for value, bit in enumerate(reader.fields(256, 1)) if bit]
    cells = [(last, before) for last in rows for before in columns]
    marks = unpack(read_stream(reader, (len(cells) + 7) // 8), len(cells), 1)
    marked = [cell for cell, mark in zip(cells, marks, strict=True) if mark]
    return dict(zip(marked, read_stream(reader, len(marked)), strict=True))


def read_lists(reader, n, lanes, lane_size, class_of, lengths):
    lists = [iter(read_stream(reader, length)) for length in lengths]
    content = bytearray()
    while m := min(n - len(content), lanes * lane_size):
        woven = bytearray()
        for i in range(m):
            last = woven[i - lanes] if i >= lanes else 0
            before = woven[i - 2 * lanes] if i >= 2 * lanes else 0
            byte = next(lists[class_of(last, before)], None)
            require(byte is not None, "a list has a byte left for each context of its class")
            woven.append(byte)
        whole = m // lanes * lanes
        for lane in range(lanes):
            content += woven[lane:whole:lanes]
        content += woven[whole:]
    return bytes(content)
