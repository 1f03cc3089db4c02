"""The decoder of matches. An input is a payload with its size, or a script for one whose lists fit each other."""

import random

import numpy as np

from huffpack import compress
from tests.fuzz.payloads import (
    LARGE,
    as_input,
    blocks_of,
    check_payload,
    damaged,
    draw_bytes,
    frozen_archives,
    number,
    read_input,
    stream,
)
from tests.fuzz.support import Choices
from tests.reference.frames import MATCHES
from tests.samples import log_lines, prose

MAX_SIZE = 2000
SCRIPTED = 1
PATTERN = bytes(range(251))
RUN_OF, LENGTH_OF = bytes(token >> 5 for token in range(256)), bytes(token & 31 for token in range(256))
LOWS_OF = bytes((head >= 8) + (head >= 128) for head in range(256))


def total(values):
    return int(np.frombuffer(values, np.uint8).sum())


def part(tokens, heads, *others):
    return number(len(tokens)) + stream(tokens) + stream(heads) + b"".join(number(len(o)) + stream(o) for o in others)


def history(size):
    """A part that gives about `size` bytes for later matches to repeat, and how many exactly."""
    more = max(size - len(PATTERN) - 288, 0)
    lists = b"\xff", b"\x08", bytes([len(PATTERN) - 7]), b"\xff", b"", bytes([len(PATTERN)])
    return part(*lists, more.to_bytes(3, "little"), PATTERN), len(PATTERN) + 288 + more


def draw_part(choices):
    """A part whose lists are used up exactly, and its size. Only its offsets may be wrong."""
    count, rest = choices.integer() << choices.pick([0, 0, 0, 1, 2, 3]), choices.integer()
    tokens, heads = draw_bytes(choices, count), draw_bytes(choices, count)
    short_runs, short_lengths, kinds = tokens.translate(RUN_OF), tokens.translate(LENGTH_OF), heads.translate(LOWS_OF)
    runs, lengths = draw_bytes(choices, short_runs.count(7)), draw_bytes(choices, short_lengths.count(31))
    middles, lows = draw_bytes(choices, kinds.count(2)), draw_bytes(choices, count - kinds.count(0))
    more = choices.integer() * 8 if count < 100 else 0
    literals = total(short_runs) + total(runs) + more * runs.count(255) + rest
    size = literals + total(short_lengths) + 2 * count + total(lengths) + more * lengths.count(255)
    overflow = more.to_bytes(3, "little") * (runs + lengths).count(255)
    return part(
        tokens, heads, runs, lengths, middles, lows, overflow, (PATTERN * (literals // 251 + 1))[:literals]
    ), size


def build(options, choices):
    before, lie = choices.integer() << (15 if options & LARGE == LARGE else choices.integer() % 10), choices.integer()
    parts = [history(before)] * bool(before) + [draw_part(choices) for _ in range(1 + choices.integer() % 3)]
    size = sum(size for _, size in parts) + (lie - 224 if lie >= 192 else 0)
    return min(max(size, 0), 1 << 23), damaged(choices, b"".join(payload for payload, _ in parts))


def seeds():
    texts = prose(3000), b"".join(log_lines(90))
    archives = frozen_archives() + [compress(text, level=level) for text in texts for level in (1, 9)]
    yield from (as_input(*block) for block in blocks_of(archives, MATCHES) if len(block[1]) < MAX_SIZE)
    rng = random.Random(0)
    for count in 1, 5, 64, 200:
        for tokens in rng.randbytes(9), b"\x23\x05\xff", b"\x1f\x44":
            lists = [tokens, b"\x09\x08\0\1\x80\x20", b"\3\x40", b"\0\x11\xff", b"\2", b"\x90\1\7\x21"]
            patterns = b"".join(bytes([len(pattern)]) + pattern for pattern in lists)
            yield bytes([SCRIPTED, 200, 5, 0, 0, count, rng.randrange(6), rng.randrange(3)]) + patterns


def check(data):
    if choices := Choices(data):
        options = choices.integer()
        check_payload(data, MATCHES, *(build if options & SCRIPTED else read_input)(options, choices))
