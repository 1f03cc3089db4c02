"""The one place where a status becomes an exception."""

from huffpack.errors import NOT_AN_ARCHIVE_MESSAGE, HuffpackError, TruncatedError


cdef int fail(Status status, uint64_t offset) except -1:
    """Raises for a status other than OK. `offset` is where the faulty part starts in the compressed data."""
    if status == NO_MEMORY:
        raise MemoryError
    if status == NO_ROOM:
        raise HuffpackError("the output buffer is too small")
    if status == TRUNCATED:
        raise TruncatedError("the compressed data is cut short")
    if status == NOT_AN_ARCHIVE and not offset:
        raise HuffpackError(NOT_AN_ARCHIVE_MESSAGE)
    if status == NOT_AN_ARCHIVE:
        raise HuffpackError(f"what follows the archive, at byte {offset:,}, is not huffpack data")
    if status == UNENDED_FRAME:
        raise HuffpackError(f"damaged data: a frame is cut short at byte {offset:,}, where another begins")
    if status == NEWER_VERSION or status == NEWER_BLOCK:
        part = "format version" if status == NEWER_VERSION else "block type"
        raise HuffpackError(f"unknown {part} at byte {offset:,}: a newer huffpack is needed, or the data is damaged")
    cause = {
        BAD_HEADER: "has an invalid header",
        BAD_PAYLOAD: "does not decode",
        NO_BASE: "needs a base",  # frames/partners describes it first, unless the data changes meanwhile
        BAD_CHECK: "fails its checksum",
        BAD_INDEX: "is an index that does not match the blocks before it",
    }[status]
    raise HuffpackError(f"damaged data: the block at byte {offset:,} {cause}")
