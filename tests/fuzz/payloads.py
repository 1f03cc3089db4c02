"""What the targets for block types share: a payload is decoded behind its check, on every kernel.

No check is right at first, but huffpack's error tells a payload that does not decode from one that does. The reference
decoder must agree, and gives the check for a second try.
"""

import struct
from types import SimpleNamespace

import numpy as np

from huffpack import HuffpackError
from huffpack.core.frames.decoding import Scanner, scan_all
from tests import golden
from tests.core.deltas.payloads import KEY
from tests.fuzz import native
from tests.fuzz.support import REFUSED, Choices, exact, is_sampled, on_every_kernel, outcome, reference
from tests.reference import Reader
from tests.reference.forge import FRAME_START, Draft, frame
from tests.reference.frames import DELTAS, read_payload

MAX_STORED = 2**23 + 2**16
FOLLOWED = 0x04  # by more data, so that the decoder works in place to the payload's end
PADDED = 0x08  # with repeats of the payload's last byte, so that a short input can feed a long chunk
LARGE = 0xF0  # all four bits, or else the size stays below 2^17: large blocks are slow, and seldom differ
REFERENCE_BYTES = 50  # what the slow decoder may work through for an input, on average
FRESH_WORKSPACE_COST = 15  # as many other inputs


def blocks_of(archives, block_type):
    """The size and the payload of each block of this type in the first frames of archives, however damaged."""
    for archive in archives:
        fields = Choices(archive[len(FRAME_START) :])
        while fields:
            kind = fields.integer()
            size, stored = (fields.integer((kind >> 5 & 3) + 1) for _ in range(2))
            payload, _ = fields.take(stored), fields.take(4)
            if kind & 31 == block_type and size <= 1 << 23:
                yield size, payload
            if kind & 0x80:
                break


def frozen_archives():
    return [golden.load(name) for name in golden.entries() if not name.startswith("frames/")]


def as_input(size, payload, options=0):
    """A byte of options, three of size, and the payload. The lowest two bits of the options are a target's own."""
    return bytes([options | LARGE * (size >= 1 << 17)]) + size.to_bytes(3, "little") + payload


def read_input(options, choices):
    """The size and the payload that follow the options."""
    size = choices.integer(3) % ((1 << 23) + 1 if options & LARGE == LARGE else 1 << 17)
    payload = choices.rest()
    return size, payload + payload[-1:] * (size if options & PADDED else 0)


def decode_unchecked(archive, size, partners):
    """The bytes that the payload decodes to, whatever the check says; or REFUSED."""
    out = np.empty(size, np.uint8)
    try:
        Scanner(base=partners).scan(archive).decode_into(out)
    except HuffpackError as error:
        if "checksum" not in str(error):
            return REFUSED
    return out.tobytes()


def check_payload(data, block_type, size, payload, base=b""):
    """Returns the content, or REFUSED. The input, `data`, starts with its options."""
    payload = payload[:MAX_STORED]
    partners = SimpleNamespace(fetch=lambda key, offset, size: exact(base[offset : offset + size])) if base else None
    header = FRAME_START + struct.pack("<BII", 0x60 | block_type, size, len(payload))
    following = b"\x64" + struct.pack("<II", 0, 1000) + bytes(200) if data[0] & FOLLOWED else b""  # part of a note
    content = on_every_kernel(decode_unchecked, exact(header + payload + bytes(4) + following), size, partners)
    if size and block_type != DELTAS and is_sampled(data, FRESH_WORKSPACE_COST):
        native.decompress(reference(frame, Draft(payload, size, block_type, b"", b"")), size)  # for ASan to watch
    if not is_sampled(data, size // REFERENCE_BYTES // (1 if content is REFUSED else 2)):
        return content

    reader = Reader(payload)
    expected = reference(read_payload, block_type, reader, size, {KEY: base})
    assert content == (REFUSED if reader.remaining else expected), "the reference decoder disagrees"
    if expected is not REFUSED:
        draft = Draft(payload[: reader.offset], size, block_type, expected, reader.description)
        archive = exact(reference(lambda: frame(draft, indexed=block_type == DELTAS)))
        assert on_every_kernel(outcome, lambda: scan_all(archive, partners).decode()) == expected
    return content


def number(value):
    """Seven bits a byte."""
    return bytes([value & 127 | 128]) + number(value >> 7) if value > 127 else bytes([value])


def stream(content):
    return b"\0" + content if content else b""


def guided(*parts):
    return b"".join(number(len(part)) + stream(part) for part in parts[:-1]) + stream(parts[-1])


def draw_bytes(choices, count):
    """A short pattern from the input, over and over."""
    pattern = choices.take(min(choices.integer() % 32, count)) or b"\0"
    return (pattern * (count // len(pattern) + 1))[:count]


def damaged(choices, payload):
    """One time in four, with a byte changed."""
    if choices.integer() % 4 != 3 or not payload:
        return payload
    at = choices.integer(2) % len(payload)
    return payload[:at] + bytes([choices.integer()]) + payload[at + 1 :]
