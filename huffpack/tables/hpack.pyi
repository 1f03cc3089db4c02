from _typeshed import ReadableBuffer

from huffpack.codes.code import Code

HPACK: Code

def hpack_encode(data: ReadableBuffer) -> bytes: ...
def hpack_decode(data: ReadableBuffer) -> bytes: ...
