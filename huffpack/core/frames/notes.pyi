from _typeshed import ReadableBuffer

MAX_NOTE: int
BASE_TAG: bytes

def write_note(payload: ReadableBuffer, position: int = 0) -> bytes: ...
def read_note(data: ReadableBuffer, offset: int = 0, position: int = 0) -> bytes | None: ...
