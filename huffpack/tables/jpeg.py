"""JPEG's form of a code, as a DHT segment holds it, and the typical tables of ITU-T T.81, annex K.3."""

import operator
from collections.abc import Iterable

from huffpack.codes.code import Code
from huffpack.codes.exact_weights import positive_weights
from huffpack.codes.symbols import describe
from huffpack.errors import HuffpackError
from huffpack.info.measures.distributions import Distribution

LONGEST = 16


def jpeg_code(counts: Iterable[int], values: Iterable[int]) -> Code:
    """The code with `counts[i]` codewords of i + 1 bits, which go to the bytes `values` in turn.

    These are the lists BITS and HUFFVAL of a DHT segment. Lists that make no code raise HuffpackError.
    """
    counts, values = list(map(operator.index, counts)), list(map(operator.index, values))
    if len(counts) != LONGEST or min(counts) < 0:
        raise HuffpackError(f"a JPEG table has {LONGEST} counts, none of them negative, not {counts}")
    if sum(counts) != len(values):
        raise HuffpackError(f"the counts add up to {sum(counts)}, but there are {len(values)} values")
    seen = set()
    for value in values:
        if value in seen or not 0 <= value < 256:
            raise HuffpackError(f"the value {value} is {'listed twice' if value in seen else 'not a byte'}")
        seen.add(value)
    try:
        by_position = Code.from_lengths([bits for bits, count in enumerate(counts, 1) for _ in range(count)])
    except ValueError:
        raise HuffpackError(f"no prefix code has the counts {counts}") from None
    return Code.from_codewords(dict(zip(values, by_position.codewords.values(), strict=True)))


def jpeg_table(code: Code) -> tuple[bytes, bytes]:
    """The counts and values from which `jpeg_code` makes this code. A code that JPEG does not allow is a ValueError."""
    _check_bytes(code.symbols)
    if code.max_length > LONGEST or any(codeword.all() for codeword in code.codewords.values()):
        raise ValueError(
            f"JPEG allows no codeword of more than {LONGEST} bits or of all ones; jpeg_code_from_weights avoids them"
        )
    lengths = list(code.lengths.values())
    counts = [lengths.count(bits) for bits in range(1, LONGEST + 1)]
    values = bytes(sorted(code.symbols, key=code.codewords.__getitem__))
    if max(counts) > 255 or jpeg_code(counts, values) != code:
        raise ValueError("JPEG needs codewords that count up from zero, shortest first, and at most 255 of a length")
    return bytes(counts), values


def jpeg_code_from_weights(weights: Distribution) -> Code:
    """The best code that JPEG allows for these weights of bytes: at most 16 bits, and no codeword of all ones."""
    symbols, values = positive_weights(weights)
    _check_bytes(symbols)
    # A stand-in symbol, too light to sway the rest, holds the place of the codeword of all ones.
    table = dict(zip(symbols, values.tolist(), strict=True))
    table[256] = min(table.values()) / 2**32
    lengths = dict(Code.from_weights(table, max_length=LONGEST).lengths)
    del lengths[256]
    return Code.from_lengths(lengths)


def _check_bytes(symbols: Iterable[object]) -> None:
    for symbol in symbols:
        if not (isinstance(symbol, int) and 0 <= symbol < 256):
            raise ValueError(f"the symbols of a JPEG code are integers from 0 to 255, not {describe(symbol)}")


def _ac_code(counts: list[int], first_values: str) -> Code:
    """Both AC tables end with all the other pairs of a run and a size from 1 to 10, in order."""
    first = bytes.fromhex(first_values)
    pairs = (run << 4 | size for run in range(16) for size in range(1, 11))
    return jpeg_code(counts, [*first, *(pair for pair in pairs if pair not in first)])


JPEG_DC_LUMINANCE = jpeg_code([0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0], range(12))
JPEG_DC_CHROMINANCE = jpeg_code([0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0], range(12))
JPEG_AC_LUMINANCE = _ac_code(
    [0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125],
    "01 02 03 00 04 11 05 12 21 31 41 06 13 51 61 07 22 71 14 32 81 91 a1 08 23 42 b1 c1 15 52 d1 f0 24 33 62 72 82",
)
JPEG_AC_CHROMINANCE = _ac_code(
    [0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119],
    "00 01 02 03 11 04 05 21 31 06 12 41 51 07 61 71 13 22 32 81 08 14 42 91 a1 b1 c1 09 23 33 52 f0 15 62 72 d1 "
    "0a 16 24 34 e1 25 f1",
)
