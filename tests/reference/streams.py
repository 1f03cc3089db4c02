"""The section Streams of docs/format.md, with its tables, coded symbols and sparse chunks."""

from fractions import Fraction
from itertools import product
from typing import NamedTuple

from tests.reference.reader import choice, require, unpack

RAW, CONSTANT, NEW_TREE, SAME_TREE, SPARSE = range(5)


class Group(NamedTuple):
    depth: int
    width: int
    first_rank: int


def read_stream(reader, size, enclosing_sparse_chunks=0):
    """The `size` bytes of the stream that `reader` stands at."""
    content = bytearray()
    table = None
    while len(content) < size:
        rest = size - len(content)
        units, mode = divmod(reader.integer(1, described=True), 8)
        require(units * 8192 < rest, "a chunk that states its size holds fewer bytes than the rest")
        n = units * 8192 or rest
        require(mode <= SPARSE, "a mode is 0 to 4")
        choice("mode of a chunk, with a stated size", (mode, units > 0), product(range(SPARSE + 1), (0, 1)))
        if mode == RAW:
            content += reader.take(n)
        elif mode == CONSTANT:
            content += reader.take(1, described=True) * n
        elif mode == SPARSE:
            require(n <= 2**18, "a sparse chunk holds at most 2^18 bytes")
            content += read_sparse_chunk(reader, n, enclosing_sparse_chunks)
        else:
            require(n <= 2**16, "a coded chunk holds at most 2^16 bytes")
            if mode == NEW_TREE:
                table = read_table(reader)
            require(table is not None, "the same tree needs an earlier table in its stream")
            groups, ranking = table
            content += bytes(read_node(reader, list(groups), ranking, 0, n))
    return bytes(content)


def read_table(reader):
    """The groups from left to right, and the ranking."""
    groups = read_shape(reader)
    listed = read_listed_symbols(reader)
    last = len(groups) - 1
    numbers = reader.fields(len(listed), max(1, last.bit_length()), described=True)
    require(all(number <= last for number in numbers), "a listed symbol is in a group that exists")
    ranking = []
    for number, group in enumerate(groups):
        members = [symbol for symbol, its_number in zip(listed, numbers, strict=True) if its_number == number]
        require(len(members) <= 2**group.width, "a group has at most 2^width listed members")
        require(number == last or len(members) == 2**group.width, "every group but the last is full")
        ranking += members
    return groups, ranking + sorted(set(range(256)) - set(listed))


def read_shape(reader):
    groups, total, rank = [], Fraction(0), 0
    while total != 1:
        depth, width = divmod(reader.integer(1, described=True), 16)
        share = Fraction(1, 2**depth)
        require(width <= 8, "a width is at most 8")
        require(total % share == 0, "the sum before a group is a multiple of its 2^-depth")
        require(rank < 256, "a first rank is below 256")
        groups.append(Group(depth, width, rank))
        total += share
        rank += 2**width
    return groups


def read_listed_symbols(reader):
    listed = []
    for row, present in enumerate(reader.fields(32, 1, described=True)):
        if present:
            columns = reader.fields(8, 1, described=True)
            require(any(columns), "a present row is not 0")
            listed += [8 * row + column for column in range(8) if columns[column]]
    return listed


def read_node(reader, groups, ranking, depth, m):
    """The `m` symbols of the node at `depth` whose leftmost group is `groups[0]`. Takes its groups off the list."""
    if groups[0].depth == depth:
        group = groups.pop(0)
        return [ranking[(group.first_rank + index) % 256] for index in reader.fields(m, group.width)]
    bits = reader.fields(m, 1)
    left = iter(read_node(reader, groups, ranking, depth + 1, bits.count(0)))
    right = iter(read_node(reader, groups, ranking, depth + 1, bits.count(1)))
    return [next(right if bit else left) for bit in bits]


def read_sparse_chunk(reader, n, enclosing):
    require(enclosing < 3, "sparse chunks lie at most three deep")
    common = reader.integer(1, described=True)
    bits = unpack(read_stream(reader, (n + 7) // 8, enclosing + 1), n, 1)
    others = iter(read_stream(reader, bits.count(1), enclosing + 1))
    return bytes(next(others) if bit else common for bit in bits)


def read_size(reader):
    size = 0
    for i in range(4):
        byte = reader.integer(1, described=True)
        size |= (byte & 127) << 7 * i
        if byte < 128:
            break
    require(byte < 128, "a size has at most four bytes")
    require(byte or not i, "a size has no byte to spare")
    choice("size of a part in several bytes", i)
    return size


class GuidedStream:
    """Taking all n bytes uses every part up exactly, or fails."""

    def __init__(self, reader, n, k):
        self.parts = []
        for number in range(k):
            size = read_size(reader) if number < k - 1 else n
            require(size <= n, "the parts hold n bytes")
            self.parts.append(iter(read_stream(reader, size)))
            n -= size

    def take(self, its_class):
        byte = next(self.parts[its_class], None)
        require(byte is not None, "every part is used up exactly")
        return byte
