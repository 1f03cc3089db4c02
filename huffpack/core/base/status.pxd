# Native code returns a Status, and `fail` turns it into an exception.

from libc.stdint cimport uint64_t


cdef enum Status:
    OK = 0
    TRUNCATED
    NOT_AN_ARCHIVE
    NEWER_VERSION
    NEWER_BLOCK
    UNENDED_FRAME
    BAD_HEADER
    BAD_PAYLOAD
    BAD_CHECK
    BAD_INDEX
    NO_BASE
    NO_ROOM
    NO_MEMORY


cdef int fail(Status status, uint64_t offset) except -1
