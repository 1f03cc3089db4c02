"""Writes chunks straight from docs/format.md, in any way that it allows, and in some that it does not."""

from dataclasses import dataclass

from tests.reference.forge import Draft, pack
from tests.reference.streams import CONSTANT, NEW_TREE, RAW, SAME_TREE, SPARSE


@dataclass(frozen=True)
class Chunks:
    """Part of a stream. Parts join with +."""

    payload: bytes = b""
    description: bytes = b""
    content: bytes = b""

    def __add__(self, other):
        return Chunks(self.payload + other.payload, self.description + other.description, self.content + other.content)

    def draft(self):
        return Draft(self.payload, len(self.content), content=self.content, description=self.description)


class Tree:
    """`shape` has each group's (depth, width), and `members` its listed symbols."""

    def __init__(self, shape, members):
        self.shape = shape
        self.group_of = {symbol: number for number, group in enumerate(members) for symbol in group}
        ranking = [symbol for group in members for symbol in sorted(group)]
        ranking += sorted(set(range(256)) - set(ranking))
        self.codes = {}  # symbol: (the path to its group, its index there)
        self.widths = {}  # by path
        space = rank = 0
        for depth, width in shape:
            path = f"{space:015b}"[:depth]
            self.widths[path] = width
            # A symbol that a wrapping group holds again gets that second codeword.
            self.codes |= {ranking[(rank + index) % 256]: (path, index) for index in range(2**width)}
            space += 2 ** (15 - depth)
            rank += 2**width

    def table(self):
        rows = pack([symbol in self.group_of for symbol in range(256)], 1)
        numbers = [self.group_of[symbol] for symbol in sorted(self.group_of)]
        return (
            bytes(16 * depth + width for depth, width in self.shape)
            + pack([row != 0 for row in rows], 1)
            + rows.replace(b"\0", b"")
            + pack(numbers, max(1, (len(self.shape) - 1).bit_length()))
        )

    def encode(self, symbols, path=""):
        if path in self.widths:
            return pack([self.codes[symbol][1] for symbol in symbols], self.widths[path])
        turns = [int(self.codes[symbol][0][len(path)]) for symbol in symbols]
        sides = [[symbol for symbol, turn in zip(symbols, turns, strict=True) if turn == side] for side in (0, 1)]
        return pack(turns, 1) + self.encode(sides[0], path + "0") + self.encode(sides[1], path + "1")


def chunk(mode, content, described=b"", rest=b"", *, last=True):
    """A chunk that is not the `last` of its stream states its size."""
    described = bytes([mode | (0 if last else len(content) // 8192) << 3]) + described
    return Chunks(described + rest, described, content)


def raw(content, *, last=True):
    return chunk(RAW, content, rest=content, last=last) if content else Chunks()


def constant(symbol, n, *, last=True):
    return chunk(CONSTANT, bytes([symbol]) * n, bytes([symbol]), last=last)


def new_tree(tree, content, *, last=True):
    return chunk(NEW_TREE, content, tree.table(), tree.encode(content), last=last)


def same_tree(tree, content, *, last=True):
    return chunk(SAME_TREE, content, rest=tree.encode(content), last=last)


def sparse(common, content, store_mask=raw, store_others=raw, *, last=True):
    others = content.replace(bytes([common]), b"")
    inner = store_mask(pack([symbol != common for symbol in content], 1)) + store_others(others)
    return chunk(SPARSE, content, bytes([common]), last=last) + Chunks(inner.payload, inner.description)


def random_tree(rng):
    """Any valid tree: from one group to 256, bushy or as deep as can be, with a last group that may wrap."""
    depths = [0]
    lean = rng.random()
    at = 0
    for _ in range(rng.choice([0, 1, 2, 5, 15, 16, 40, 255])):
        if rng.random() > lean or depths[at] == 15:
            at = rng.choice([i for i, depth in enumerate(depths) if depth < 15])
        depths[at : at + 1] = [depths[at] + 1] * 2
        at += rng.randrange(2)
    free = rng.sample(range(256), 256)
    shape, members = [], []
    for number, depth in enumerate(depths, 1):
        later = len(depths) - number
        width = rng.randrange((len(free) - later).bit_length() if later else 9)
        count = 2**width if later else rng.randint(0, min(2**width, len(free)))
        shape.append((depth, width))
        members.append([free.pop() for _ in range(count)])
    return Tree(shape, members)


def random_symbols(rng, tree, n):
    """Now all of the tree's symbols, now so few that a long list runs down one path."""
    symbols = list(tree.codes)
    return bytes(rng.choices(rng.sample(symbols, min(len(symbols), rng.choice([1, 3, 256, 256]))), k=n))
