from libc.stdint cimport uint32_t, uint64_t

from huffpack.core.base.payload cimport Workspace
from huffpack.core.frames.blocks cimport Block
from huffpack.core.frames.viewport cimport Viewport


cdef enum:
    ACCOUNT_BITS = 6


cdef class Trial:
    cdef object base
    cdef str needed_base
    cdef object base_error  # the first since this was last set to None
    cdef Viewport ahead
    cdef Workspace scratch, output
    cdef uint64_t reach  # the furthest offset that was tried
    cdef uint64_t progress  # the bytes of the archive that are done with, plus those that they gave
    cdef uint64_t spent[1 << ACCOUNT_BITS]
    # The block that was tried last.
    cdef Block block
    cdef bint lacks_partner
    cdef uint32_t share  # that its position must have, for its check to pass

    cdef bint decodes(self, Viewport viewport, uint64_t offset) except -1
    cdef bint is_affordable(self, uint64_t offset, uint64_t spent) except -1
    cdef bint has_position(self, uint64_t position) noexcept
    cdef uint64_t position_given(self, uint64_t upper) noexcept
    cdef bytes content(self)
