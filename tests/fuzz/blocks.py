"""The block decoders behind their checksum: streams, contexts, elements and matches, on every kernel.

An input is a byte of options, three of size, and a payload. No check is right at first, but huffpack's error tells a
payload that does not decode from one that does. The reference decoder must agree, and gives the check for a second try.
"""

import random

import numpy as np

from huffpack import HuffpackError, compress, decompress, decompress_into
from tests import golden
from tests.core.streams.chunks import new_tree, random_symbols, random_tree
from tests.fuzz import native
from tests.fuzz.support import REFUSED, Choices, exact, is_sampled, on_every_kernel, outcome, reference
from tests.reference import Reader
from tests.reference.forge import Draft, frame
from tests.reference.frames import CONTEXTS, ELEMENTS, MATCHES, STREAM, read_payload
from tests.samples import log_lines, mask, prose

MAX_SIZE = 5000
TYPES = (STREAM, CONTEXTS, ELEMENTS, MATCHES)
FOLLOWED = 0x04  # by another frame, so that the decoder works in place to the payload's end
PADDED = 0x08  # with repeats of the payload's last byte, so that a short input can feed a long chunk
LARGE = 0xF0  # all four bits, or else the size stays below 2^17: large blocks are slow, and seldom differ
REFERENCE_BYTES = 200  # what the slow decoder may work through for an input, on average


def first_block(archive):
    """An input from the first block of data in an archive, however damaged; or nothing."""
    fields = Choices(archive[5:])
    while fields:
        kind = fields.integer()
        size, stored = (fields.integer((kind >> 5 & 3) + 1) for _ in range(2))
        payload, _ = fields.take(stored), fields.take(4)
        if kind & 31 in TYPES and size <= 1 << 23 and stored < MAX_SIZE:
            return bytes([TYPES.index(kind & 31) | LARGE * (size >= 1 << 17)]) + size.to_bytes(3, "little") + payload
    return b""


def seeds():
    archives = [golden.load(name) for name in golden.entries() if not name.startswith("frames/")]
    archives += [compress(data, order=order) for data in (prose(900), mask(9000)) for order in (0, 1)]
    archives += [compress(data, level=level) for data in (prose(3000), b"".join(log_lines(90))) for level in (1, 9)]
    rng = random.Random(0)
    for tree in [random_tree(rng) for _ in range(20)]:
        archives.append(frame(new_tree(tree, random_symbols(rng, tree, rng.randrange(1, 200))).draft()))
    yield from filter(None, map(first_block, archives))


def decode_unchecked(archive, size):
    """The bytes that the payload decodes to, whatever the check says; or REFUSED."""
    out = np.empty(size, np.uint8)
    try:
        decompress_into(exact(archive), out, threads=1)
    except HuffpackError as error:
        if "checksum" not in str(error):
            return REFUSED
    return out.tobytes()


def check(data):
    choices = Choices(data)
    options, size, payload = choices.integer(), choices.integer(3), choices.rest()
    block_type = TYPES[options & 3]
    size %= (1 << 23) + 1 if options & LARGE == LARGE else 1 << 17
    payload += payload[-1:] * (size if options & PADDED else 0)
    following = compress(bytes(0)) * 12 if options & FOLLOWED else b""

    def wrap(payload, content=b"", description=b""):
        return reference(frame, Draft(payload, size, block_type, content, description)) + following

    archive = wrap(payload)
    content = on_every_kernel(decode_unchecked, archive, size)
    if size and is_sampled(data, 7):
        native.decompress(archive, size)  # for ASan to watch
    if not is_sampled(data, size // REFERENCE_BYTES // (1 if content is REFUSED else 4)):
        return

    reader = Reader(payload)
    expected = reference(read_payload, block_type, reader, size)
    assert content == (REFUSED if reader.remaining else expected), "the reference decoder disagrees"
    if expected is not REFUSED:
        archive = wrap(payload[: reader.offset], expected, reader.description)
        assert on_every_kernel(outcome, decompress, exact(archive)) == expected
        assert native.decompress(archive, size) == expected
