"""What the targets share."""

import re
import tempfile
import traceback
from contextlib import contextmanager
from pathlib import Path

import google_crc32c
import numpy as np

from huffpack import HuffpackError
from huffpack.core.base import kernels
from tests.core.deltas import payloads
from tests.reference import FormatError, deltas, frames

REFUSED = object()
KERNELS = set(kernels.usable())

JSON_TOKENS = [
    *b'null true false NaN Infinity -Infinity -0.0 1e308 1e-320 1e999 [] {} "" \\ud800 \\u0000'.split(),
    *(b"%d" % number for number in (-1, 2**31, 2**32, 2**63 - 1, 2**63, 2**64)),
    b"[" * 60,
    b"9" * 60,
]

# A string that is no key, a bare word or number, or a list with none inside it.
_VALUE = re.compile(rb"""(["'])[^"']*\1(?P<key>:)?|[-+.\w]+|[\[(][^\[\]()]*[\])]""")


def swap_value(rng, text, tokens):
    """Replaces, doubles or wraps a whole value. Changes to single bytes seldom get past a parser of JSON."""
    if not (values := [match for match in _VALUE.finditer(text) if not match["key"]]):
        return text
    old = rng.choice(values)
    other = rng.choice([rng.choice(tokens), rng.choice(values)[0], b"%d" % rng.getrandbits(rng.randrange(8))])
    new = rng.choice([other, other, other, old[0] + b"," + other, b"[%s]" % other, b"[%s,[%s]]" % (old[0], other)])
    return text[: old.start()] + new + text[old.end() :]


class Choices:
    """Takes decisions off the front of an input. Past its end, every byte is 0."""

    def __init__(self, data):
        self.data, self.offset = data, 0

    def __bool__(self):
        return self.offset < len(self.data)

    def take(self, count):
        self.offset += count
        return self.data[self.offset - count : self.offset]

    def integer(self, length=1):
        return int.from_bytes(self.take(length), "little")

    def pick(self, options):
        return options[self.integer() % len(options)]

    def rest(self):
        return self.take(len(self.data))


def outcome(function, *args, **kwargs):
    """The result of the call, or REFUSED if it raises HuffpackError."""
    try:
        return function(*args, **kwargs)
    except HuffpackError:
        return REFUSED


def exact(data):
    """A copy in an allocation of just its size. A bytes object would hide a read of its header or its final NUL."""
    return np.frombuffer(data, np.uint8).copy().data


@contextmanager
def as_file(data, name):
    """The path of a temporary file that holds `data`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        yield path


def on_every_kernel(function, *args):
    """What the call returns, which must be the same on all the kernels that this CPU runs."""
    before, results = kernels.active(), [function(*args)]
    try:
        for name in KERNELS - {before}:
            kernels.select(name)
            results.append(function(*args))
    finally:
        kernels.select(before)
    assert results.count(results[0]) == len(results), "the kernels disagree"
    return results[0]


def reference(function, *args):
    """As `outcome`, for a function of tests/reference. It gets a compiled CRC, since its own takes most of its time."""
    own = frames.crc32c
    frames.crc32c = deltas.crc32c = payloads.crc32c = google_crc32c.value
    try:
        return function(*args)
    except FormatError:
        return REFUSED
    finally:
        frames.crc32c = deltas.crc32c = payloads.crc32c = own


def is_sampled(data, cost):
    """True for one input in about `cost`, and always for the same ones."""
    return google_crc32c.value(data) % (cost + 1) == 0


def raised_on_purpose(error):
    """Readers add the file's name to any ValueError, so this tells one that a library raised by accident."""
    first = error.__context__ if str(error).endswith(f": {error.__context__}") else error
    place = traceback.extract_tb(first.__traceback__)[-1]
    return "huffpack" in place.filename and (place.filename.endswith(".pyx") or place.line.startswith("raise"))
