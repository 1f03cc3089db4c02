from huffpack.core.elements.lists cimport ListEncoder, Outcome
from huffpack.core.elements.survey cimport Survey


cdef enum:
    MOST_BYTE_CHANNELS = 4  # of a pixel. More are the bytes of a record


cdef Outcome try_prediction(const ListEncoder* this, Survey* found) noexcept nogil
