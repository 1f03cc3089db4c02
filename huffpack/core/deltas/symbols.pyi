from _typeshed import ReadableBuffer

EXPONENT_SHIFT: int

def delta_symbols(data: ReadableBuffer, partner: ReadableBuffer, width: int, mantissa: int) -> tuple[bytes, int]: ...
