from huffpack.core.base.memory cimport View
from huffpack.core.frames.blocks cimport Block


cdef str base_description(const Block* note)
cdef View attach_partner(Block* block, object base, str needed, bint checks)
