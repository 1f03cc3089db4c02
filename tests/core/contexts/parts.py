"""Writes context-coded payloads that the encoder never would, and data in which context matters."""

import numpy as np

from tests.reference.forge import Draft, frame, pack
from tests.reference.frames import CONTEXTS


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


class Payload:
    """Stored bytes, and those of them that are description. Payloads add with +."""

    def __init__(self, stored=b"", description=None):
        self.stored, self.description = stored, stored if description is None else description

    def __add__(self, other):
        return Payload(self.stored + other.stored, self.description + other.description)

    def archive(self, content):
        """A frame whose check is right for `content`, whether or not the payload keeps the rules."""
        return frame(Draft(self.stored, len(content), CONTEXTS, content, self.description))


def stream(data):
    """One constant or raw chunk."""
    if len(set(data)) == 1:
        return Payload(bytes([1, data[0]]))
    return Payload(b"\0" + bytes(data), b"\0") if data else Payload()


def deal(content, lanes, lane_size, last, exceptions, classes):
    lists = [bytearray() for _ in range(classes)]
    for start in range(0, len(content), lanes * lane_size):
        tile = content[start : start + lanes * lane_size]
        s = len(tile) // lanes
        woven = bytes(2 * lanes) + bytes(tile[j * s + t] for t in range(s) for j in range(lanes)) + tile[lanes * s :]
        for before, previous, byte in zip(woven, woven[lanes:], woven[2 * lanes :], strict=False):
            lists[exceptions.get((previous, before), last.get(previous, 0))].append(byte)
    return lists


def part(content, last, exceptions=None, *, lanes=1, lane_size=4096, classes=2, size=0, **forged):
    """A part of order 1, or of order 2 if there are `exceptions`. Keywords replace a field by other bytes or lists."""
    lists = forged.get("lists") or deal(content, lanes, lane_size, last, exceptions or {}, classes)
    model = bytes([classes - 1, lanes - 1]) + forged.get("lane_field", number(lane_size))
    model += stream(bytes(last.get(byte, 0) for byte in range(256))).stored
    if exceptions is not None:
        rows, columns = (sorted({context[side] for context in exceptions}) for side in (0, 1))
        model += pack([byte in members for members in (rows, columns) for byte in range(256)], 1)
        marks = pack([(row, column) in exceptions for row in rows for column in columns], 1)
        model += stream(forged.get("marks", marks)).stored
        model += forged.get("classes_field", stream([exceptions[context] for context in sorted(exceptions)]).stored)
    model += b"".join(map(number, forged.get("lengths", map(len, lists[:-1]))))
    head = forged.get("head", number(4 * size + (1 if exceptions is None else 2)))
    return sum(map(stream, lists), Payload(head + model))


def chain(size, order, kinds=16, choices=2, seed=0):
    """Bytes of `kinds` values, about equally common, where the `order` before each leave it only `choices`."""
    rng = np.random.default_rng(seed)
    followers = rng.integers(kinds, size=(kinds, kinds, choices))
    rows = np.zeros((2 + -(-size // 64), 64), np.uint8)
    for step, pick in enumerate(rng.integers(choices, size=(len(rows) - 2, 64)), 2):
        rows[step] = followers[rows[step - 1], rows[step - 2] * (order - 1), pick]
    return rows[2:].T.tobytes()[:size]
