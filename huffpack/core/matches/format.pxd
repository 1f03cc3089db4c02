# What the encoder and the decoder of blocks with matches share (docs/format-matches.md).

cdef enum:
    MAX_LIST = 1 << 18  # bytes in each list of a part
