"""How a symbol is spelled out after an escape. docs/embedding.md defines the layout; stored messages depend on it."""

from libc.stdint cimport uint8_t, uint64_t

from huffpack.codes.coding.bit_buffers cimport bit_count, take, take_bytes
from huffpack.codes.loops.bitio cimport STEP_BITS
from huffpack.core.base.bits cimport floor_log2

import json

from huffpack.codes.symbol_json import symbol_from_json, symbol_to_json
from huffpack.codes.symbols import plain_symbol
from huffpack.errors import HuffpackError, TruncatedError

cdef enum:  # a prefix code of kinds
    BYTE = 0b00
    CHARACTER = 0b01
    TEXT = 0b10
    INTEGER = 0b110
    BYTES = 0b1110
    JSON = 0b1111


cdef int write_sized(OutBits output, uint64_t kind, bytes payload) except -1:
    """The kind, the size plus one in Elias's gamma code, and the payload."""
    cdef uint64_t size = len(payload)
    cdef unsigned zeros = floor_log2(size + 1)
    output.put(kind, floor_log2(kind) + 1)
    if zeros:
        output.put(0, zeros)
    output.put(size + 1, zeros + 1)
    return output.append(<const uint8_t*>payload, 8 * size)


cdef int write_literal(OutBits output, object symbol) except -1:
    cdef bytes payload
    if type(symbol) is str:
        payload = (<str>symbol).encode("utf-8", "surrogatepass")
        if len(<str>symbol) != 1:
            return write_sized(output, TEXT, payload)
        output.put(CHARACTER, 2)
        return output.append(<const uint8_t*>payload, 8 * len(payload))
    if type(symbol) is int:
        if 0 <= symbol < 256:
            return output.put(BYTE << 8 | <uint8_t>symbol, 10)
        return write_sized(output, INTEGER, symbol.to_bytes(symbol.bit_length() // 8 + 1, "big", signed=True))
    if type(symbol) is bytes:
        return write_sized(output, BYTES, symbol)
    plain = plain_symbol(symbol)
    if plain is not symbol:
        return write_literal(output, plain)
    return write_sized(output, JSON, json.dumps(symbol_to_json(symbol), separators=(",", ":")).encode())


def literal_length(symbol):
    """The bits that follow the escape for this symbol."""
    cdef OutBits output = OutBits.__new__(OutBits)
    write_literal(output, symbol)
    return bit_count(output)


cdef bytes read_sized(BitSource* source):
    cdef unsigned zeros = 0
    cdef uint64_t size = 1
    while not take(source, 1):
        zeros += 1
        if zeros == STEP_BITS:
            raise ValueError("its size is impossible")
    if zeros:
        size = size << zeros | take(source, zeros)
    return take_bytes(source, 8 * (size - 1))


cdef object read_by_kind(BitSource* source):
    cdef uint64_t lead, kind = take(source, 2)
    if kind == BYTE:
        return take(source, 8)
    if kind == CHARACTER:
        lead = take(source, 8)
        source.position -= 8
        utf8 = take_bytes(source, 8 * (1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)))
        return utf8.decode("utf-8", "surrogatepass")
    if kind == TEXT:
        return read_sized(source).decode("utf-8", "surrogatepass")
    kind = kind << 1 | take(source, 1)
    if kind == INTEGER:
        return int.from_bytes(read_sized(source), "big", signed=True)
    kind = kind << 1 | take(source, 1)
    return read_sized(source) if kind == BYTES else symbol_from_json(json.loads(read_sized(source)))


cdef object read_literal(BitSource* source):
    cdef uint64_t start = source.position
    try:
        return read_by_kind(source)
    except TruncatedError:
        raise TruncatedError(f"the bits end inside the escaped symbol at bit {start}") from None
    except (ValueError, RecursionError) as error:
        raise HuffpackError(f"the escaped symbol at bit {start} is not valid: {error}") from None
