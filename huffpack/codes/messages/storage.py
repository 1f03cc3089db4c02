"""A codec's tokens and code lengths as bytes. docs/format-messages.md has the format."""

import struct
from binascii import crc32
from typing import NamedTuple

import numpy as np

from huffpack.codes.messages.matcher import common_prefix_size
from huffpack.errors import HuffpackError, TruncatedError
from huffpack.info.counting.numbering import Array

MAGIC = b"\x89HUM"
VERSION = 1
MIN_TOKENS = 256  # every byte is a token
MAX_TOKENS = 1 << 16
MAX_TOKEN_SIZE = 255
MAX_TOTAL_SIZE = 1 << 22  # of all tokens
MAX_LENGTH = 18  # bits in a codeword
MARK_LENGTH = 8  # no codeword begins with this many ones
BYTES_PER_TOKEN = 3  # in a saved codec, besides the token's suffix

_HEADER = struct.Struct("<4sBBII")  # magic, version, is_text, the number of tokens, the size of their suffixes
_CHECK_SIZE = 4


class Vocabulary(NamedTuple):
    tokens: list[bytes]
    """In ascending order."""
    lengths: Array
    """uint32: the bits in each token's codeword."""
    is_text: bool


def shared_sizes(tokens: list[bytes]) -> Array:
    """How many bytes at its start each token has in common with the one before it. They must be in ascending order."""
    return np.array([0, *map(common_prefix_size, tokens, tokens[1:])])


def saved_size(sizes: Array, shared: Array) -> int:
    """The size of a saved codec, from the sizes of its tokens and their `shared_sizes`."""
    return _HEADER.size + BYTES_PER_TOKEN * len(sizes) + int(sizes.sum() - shared.sum()) + _CHECK_SIZE


def dump(vocabulary: Vocabulary) -> bytes:
    tokens, lengths, is_text = vocabulary
    shared = shared_sizes(tokens).tolist()
    suffixes = [token[size:] for token, size in zip(tokens, shared, strict=True)]
    header = _HEADER.pack(MAGIC, VERSION, is_text, len(tokens), sum(map(len, suffixes)))
    body = b"".join([header, bytes(lengths.tolist()), bytes(shared), bytes(map(len, suffixes)), *suffixes])
    return body + crc32(body).to_bytes(_CHECK_SIZE, "little")


def load(data: bytes) -> Vocabulary:
    """Any fault in the data is a HuffpackError."""
    is_text, count, body = _open(data)
    _require(is_text <= 1, "it is neither for bytes nor for text")
    _require(MIN_TOKENS <= count <= MAX_TOKENS, f"it has {count:,} tokens")
    lengths, shared, sizes = (body[column * count : (column + 1) * count] for column in range(BYTES_PER_TOKEN))
    _require(min(lengths) >= 1 and max(lengths) <= MAX_LENGTH, "a code length is out of range")
    room = (1 << MAX_LENGTH) - (1 << MAX_LENGTH - MARK_LENGTH)
    _require(sum(1 << MAX_LENGTH - length for length in lengths) <= room, "its codewords clash")
    _require(sum(shared) + sum(sizes) <= MAX_TOTAL_SIZE, "its tokens are too long")
    tokens = _spell(shared, sizes, body[BYTES_PER_TOKEN * count :])
    return Vocabulary(tokens, np.frombuffer(lengths, np.uint8).astype(np.uint32), bool(is_text))


def _open(data: bytes) -> tuple[int, int, bytes]:
    """Checks the header and the checksum. Returns `is_text`, the number of tokens, and all between the two."""
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise HuffpackError("not a saved MessageCodec")
    if len(data) < _HEADER.size:
        raise TruncatedError("the saved codec is cut short")
    _, version, is_text, count, suffix_size = _HEADER.unpack_from(data)
    if version != VERSION:
        raise HuffpackError(f"unknown codec version {version}: a newer huffpack is needed, or the data is damaged")
    end = _HEADER.size + BYTES_PER_TOKEN * count + suffix_size
    if len(data) < end + _CHECK_SIZE:
        raise TruncatedError("the saved codec is cut short")
    _require(len(data) == end + _CHECK_SIZE, "other data follows it")
    _require(crc32(data[:end]) == int.from_bytes(data[end:], "little"), "it fails its checksum")
    return is_text, count, data[_HEADER.size : end]


def _spell(shared: bytes, sizes: bytes, suffixes: bytes) -> list[bytes]:
    _require(sum(sizes) == len(suffixes), "its suffixes do not have the stated size")
    tokens, token, start = [], b"", 0
    for kept, size in zip(shared, sizes, strict=True):
        suffix = suffixes[start : start + size]
        _require(kept <= len(token) and suffix[:1] > token[kept : kept + 1], "its tokens are out of order")
        token, start = token[:kept] + suffix, start + size
        tokens.append(token)
    token_sizes = list(map(len, tokens))
    _require(max(token_sizes) <= MAX_TOKEN_SIZE, "a token is too long")
    _require(token_sizes.count(1) == MIN_TOKENS, "a byte has no token")
    return tokens


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise HuffpackError(f"the saved codec is damaged: {fault}")
