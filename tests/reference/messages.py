"""Saved codecs and their messages, as docs/format-messages.md defines them. `forge_codec` goes the other way."""

import zlib
from fractions import Fraction
from typing import NamedTuple

from tests.reference.reader import FormatError, Reader, choice, require

MAGIC = bytes.fromhex("89 48 55 4D")


class Codec(NamedTuple):
    is_text: bool
    tokens: dict  # by codeword, a string of 0s and 1s


def read_codec(data):
    reader = Reader(data)
    require(reader.take(4) == MAGIC, "the magic")
    require(reader.integer(1) == 1, "the version is 1")
    kind, n, s = reader.integer(1), reader.integer(4), reader.integer(4)
    require(kind in (0, 1), "the type is 0 or 1")
    require(256 <= n <= 65536, "there are 256 to 65,536 tokens")
    lengths, shared_sizes, suffix_sizes = reader.take(n), reader.take(n), reader.take(n)
    require(s == sum(suffix_sizes), "s is the sum of the suffix sizes")
    tokens = spell_tokens(shared_sizes, [reader.take(size) for size in suffix_sizes])
    require(zlib.crc32(reader.data[: reader.offset]) == reader.integer(4), "the check")
    require(not reader.remaining, "nothing follows the check")
    return Codec(choice("codec for text", kind == 1), assign_codewords(tokens, lengths))


def spell_tokens(shared_sizes, suffixes):
    tokens, before = [], b""
    for shared, suffix in zip(shared_sizes, suffixes, strict=True):
        require(shared <= len(before), "the shared size is at most that of the token before")
        require(suffix, "a suffix has at least one byte")
        require(len(before) == shared or suffix[0] > before[shared], "the suffix begins with a greater byte")
        before = before[:shared] + suffix
        require(len(before) <= 255, "no token has more than 255 bytes")
        tokens.append(before)
    require(sum(map(len, tokens)) <= 2**22, "the tokens have at most 2^22 bytes")
    require({bytes([byte]) for byte in range(256)} <= set(tokens), "each byte is a token")
    return tokens


def assign_codewords(tokens, lengths):
    require(all(1 <= length <= 18 for length in lengths), "a code length is 1 to 18")
    kraft_sum = sum(Fraction(lengths.count(length), 2**length) for length in set(lengths))
    require(kraft_sum <= Fraction(255, 256), "the sum of 2^-length is at most 255/256")
    by_codeword, codeword = {}, ""
    for length, token in sorted(zip(lengths, tokens, strict=True), key=lambda pair: pair[0]):
        if codeword:
            codeword = f"{int(codeword, 2) + 1:0{len(codeword)}b}"
        codeword = codeword.ljust(length, "0")
        by_codeword[codeword] = token
    return by_codeword


def decode_content(codec, message):
    choice("empty message", not message)
    if choice("raw message", message[:1] == b"\xff"):
        return bytes(message[1:])
    tokens, bits = [], ""
    for bit in "".join(f"{byte:08b}" for byte in message):
        bits += bit
        if bits in codec.tokens:
            tokens.append(codec.tokens[bits])
            bits = ""
    require(len(bits) <= 7 and "0" not in bits, "the padding is 0 to 7 ones")
    return b"".join(tokens)


def decode(codec, message):
    content = decode_content(codec, message)
    try:
        return content.decode("utf-8", "surrogatepass") if codec.is_text else content
    except UnicodeDecodeError:
        raise FormatError("text is UTF-8") from None


def encode_content(codec, content):
    codewords = {token: codeword for codeword, token in codec.tokens.items()}
    bits, rest = "", content
    while rest:
        size = next(size for size in range(min(len(rest), 255), 0, -1) if rest[:size] in codewords)
        bits, rest = bits + codewords[rest[:size]], rest[size:]
    bits += "1" * (-len(bits) % 8)
    coded = bytes(int(bits[start : start + 8], 2) for start in range(0, len(bits), 8))
    return b"\xff" + content if len(coded) > len(content) else coded


def seal(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


def forge_entries(entries, *, version=1, kind=0):
    """A saved codec from (code length, shared size, suffix) for each token, which need not keep the rules."""
    lengths, shared_sizes, suffixes = zip(*entries, strict=True)
    sizes = bytes(map(len, suffixes))
    header = MAGIC + bytes([version, kind]) + len(entries).to_bytes(4, "little") + sum(sizes).to_bytes(4, "little")
    return seal(header + bytes(lengths) + bytes(shared_sizes) + sizes + b"".join(suffixes))


def forge_codec(lengths, *, byte_length=9, **header):
    """A saved codec from code lengths by token. Single bytes that are not listed get `byte_length`."""
    lengths = {bytes([byte]): byte_length for byte in range(256)} | lengths
    entries, before = [], b""
    for token in sorted(lengths):
        shared = max(size for size in range(len(token)) if before[:size] == token[:size])
        entries.append((lengths[token], shared, token[shared:]))
        before = token
    return forge_entries(entries, **header)
