"""The codewords of a code, checked, and laid out as the core reads them (see loops/codewords.pxd)."""

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from bitarray import bitarray

from huffpack.codes.builder import canonical_words
from huffpack.codes.decodability import find_prefix
from huffpack.codes.symbols import describe
from huffpack.info.counting.numbering import Array

MAX_LENGTH = 1 << 20  # bits in one codeword
MAX_LONG_BITS = 1 << 28  # in all the long codewords together
_SHORT = 56
_LONG_WORD = 254


@dataclass(frozen=True, slots=True)
class Codebook:
    lengths: Array
    """uint32, one for each symbol."""
    longest: int
    words: bytes
    pool: bytes

    @classmethod
    def canonical(cls, lengths: Array) -> Self:
        """Numbers the codewords by length, then by position. The lengths must have room in one tree."""
        _check_size(lengths)
        lengths = lengths.astype(np.uint32, copy=False)
        long_words: dict[int, int] = {}
        if lengths.max(initial=0) > _SHORT:
            upcoming = {length: first for length, first, _ in _levels(lengths)}
            for position in np.flatnonzero(lengths > _SHORT).tolist():
                length = int(lengths[position])
                long_words[position] = upcoming[length]
                upcoming[length] += 1
        return cls._assemble(lengths, canonical_words(lengths), long_words)

    @classmethod
    def from_lengths(cls, symbols: Sequence[Any], lengths: Array) -> Self:
        """As `canonical`, but a ValueError names the first symbol for which there is no room."""
        _check_size(lengths)
        for length, first, count in _levels(lengths):
            if (room := (1 << length) - first) < count:
                symbol = symbols[np.flatnonzero(lengths == length)[room]]
                raise ValueError(
                    f"the lengths clash: there is room for {room} codewords of length {length}, but {count} are asked "
                    f"for, so none is left for {describe(symbol)} (the Kraft sum is above 1)"
                )
        return cls.canonical(lengths)

    @classmethod
    def from_codewords(cls, symbols: Sequence[Any], codewords: Sequence[Any]) -> Self:
        digits = [_as_digits(symbol, codeword) for symbol, codeword in zip(symbols, codewords, strict=True)]
        lengths = np.fromiter(map(len, digits), np.int64, len(digits))
        _check_size(lengths)
        if clash := find_prefix(digits):
            a, b = clash
            relation = "the same as" if digits[a] == digits[b] else "a prefix of"
            raise ValueError(
                f"the codewords clash: {describe(digits[a])} for {describe(symbols[a])} is {relation} "
                f"{describe(digits[b])} for {describe(symbols[b])}"
            )
        words = [int(word, 2) << (64 - len(word)) | len(word) if len(word) <= _SHORT else 0 for word in digits]
        long_words = {position: int(digits[position], 2) for position in np.flatnonzero(lengths > _SHORT).tolist()}
        return cls._assemble(lengths.astype(np.uint32), np.array(words, np.uint64), long_words)

    @classmethod
    def _assemble(cls, lengths: Array, words: Array, long_words: dict[int, int]) -> Self:
        pool = bytearray()
        for position, value in long_words.items():
            length = int(lengths[position])
            words[position] = len(pool) << 8 | _LONG_WORD
            pool += length.to_bytes(4, "little") + (value << -length % 8).to_bytes((length + 7) // 8, "big") + bytes(8)
        return cls(lengths, int(lengths.max(initial=0)), words.tobytes(), bytes(pool))

    def bits(self, position: int) -> bitarray:
        """The codeword of one symbol."""
        word = self.words[8 * position : 8 * position + 8]
        length = int(self.lengths[position])
        bits = bitarray(0, "big")
        if word[0] == _LONG_WORD:
            start = int.from_bytes(word[1:], "little") + 4
            bits.frombytes(self.pool[start : start + (length + 7) // 8])
        else:
            bits.frombytes(word[::-1])
        return bits[:length]

    def alphabetical(self) -> bytes:
        """The symbols' positions as uint32, in the alphabetical order of their codewords."""
        if self.pool:
            order = np.array(sorted(range(len(self.lengths)), key=lambda position: self.bits(position).tobytes()))
        else:
            order = np.frombuffer(self.words, np.uint64).argsort()
        return order.astype(np.uint32).tobytes()

    def is_canonical(self) -> bool:
        canonical = self.canonical(self.lengths)
        return (self.words, self.pool) == (canonical.words, canonical.pool)


def check_length(symbol: Any, length: Any) -> int:
    if isinstance(length, bool) or not isinstance(length, numbers.Integral) or not 0 <= int(length) <= MAX_LENGTH:
        raise ValueError(
            f"the length of {describe(symbol)} is {describe(length)}; lengths are integers from 0 to {MAX_LENGTH:,}"
        )
    return int(length)


def _levels(lengths: Array) -> Iterator[tuple[int, int, int]]:
    """Each length in use, the value of its first canonical codeword, and how many codewords it has."""
    counts = np.bincount(lengths)
    first = previous = 0
    for length in np.flatnonzero(counts).tolist():
        first <<= length - previous
        yield length, first, int(counts[length])
        first, previous = first + int(counts[length]), length


def _check_size(lengths: Array) -> None:
    longest = lengths.max(initial=0)
    if longest > MAX_LENGTH or (longest > _SHORT and lengths[lengths > _SHORT].sum(dtype=np.int64) > MAX_LONG_BITS):
        raise ValueError(
            f"the codewords are too long: one may have {MAX_LENGTH:,} bits, and all those above {_SHORT} bits "
            f"{MAX_LONG_BITS:,} together; max_length keeps them short"
        )


def _as_digits(symbol: Any, codeword: Any) -> str:
    digits = codeword.to01() if isinstance(codeword, bitarray) else codeword
    if not (isinstance(digits, str) and digits and not digits.strip("01")):
        raise ValueError(
            f"the codeword of {describe(symbol)} is {describe(codeword)}; "
            "it must be a bitarray or a str of 0s and 1s, and not empty"
        )
    return digits
