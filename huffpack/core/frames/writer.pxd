from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.base.payload cimport Workspace
from huffpack.core.base.status cimport Status
from huffpack.core.frames.units cimport Input, Method


cdef enum:
    MAX_ORDER = 2


cdef size_t unit_size(const Method* method) noexcept nogil
cdef size_t frame_bound(size_t n) noexcept nogil
cdef Status encode_blocks(Workspace* workspace, const Method* method, Input source, uint64_t position, uint8_t* dst,
                          size_t* written) noexcept nogil
cdef Status encode_frame(Workspace* workspace, const Method* method, Input source, size_t note_length, uint8_t* dst,
                         size_t* written) noexcept nogil
