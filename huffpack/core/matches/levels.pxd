cdef enum:
    MAX_LEVEL = 9
    MAX_FINDERS = 4

# One hash table: the bytes in its keys, one position in how many it takes, and log2 of its entries at most.
cdef struct Search:
    unsigned key
    unsigned window
    unsigned table_bits

cdef struct Level:
    unsigned block_bits
    unsigned choices  # how many earlier matches the parse considers before each: 4, 8 or 16
    unsigned strides  # how many of the commonest recent offsets are tried at every position
    bint fills_gaps
    unsigned finders
    Search searches[MAX_FINDERS]

cdef Level LEVELS[MAX_LEVEL + 1]
cdef int TUNE[16]
