from huffpack.core.elements.lists cimport ListEncoder, Outcome
from huffpack.core.elements.survey cimport Survey


cdef Outcome try_prediction(const ListEncoder* this, Survey* found) noexcept nogil
