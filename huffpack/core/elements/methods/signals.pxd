from huffpack.core.elements.lists cimport ListDecoder, ListEncoder


cdef bint put_signal(ListEncoder this) noexcept nogil
cdef bint decode_signal(ListDecoder this) noexcept nogil
