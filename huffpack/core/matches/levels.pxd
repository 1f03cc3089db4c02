cdef enum:
    MAX_LEVEL = 9
    MAX_FINDERS = 4
    CHEAPEST_PATH = 0  # in place of a number of rounds

# What the matches of the last tile were like, and so what those of the next are likely to be.
cdef enum Outlook:
    SCARCE
    SHORT
    MEDIUM
    LONG

# One hash table.
cdef struct Search:
    unsigned key  # bytes
    unsigned table_bits  # log2 of its entries, at most
    unsigned windows[4]  # by Outlook: about one position in this many is looked up, or none for 0

cdef struct Level:
    unsigned block_bits
    unsigned rounds  # of dropping the matches that lose most
    unsigned strides  # how many of the commonest recent offsets are tried at every position
    bint fills_gaps
    unsigned finders
    Search searches[MAX_FINDERS]

cdef Level LEVELS[MAX_LEVEL + 1]
