from libc.stdint cimport uint8_t

from huffpack.core.elements.format cimport Layout


# Both lie at the front of the scratch memory that they were made in. `rest` is what they leave of it.

cdef struct Words:
    size_t m
    uint8_t* values
    uint8_t* tiers
    uint8_t* symbols
    uint8_t* run
    size_t length  # of the run, in bits
    uint8_t* rest

cdef struct Lookup:
    size_t m
    uint8_t* values
    uint8_t* indices
    uint8_t* rest


cdef bint find_words(Words* words, const uint8_t* src, size_t n, unsigned width, uint8_t* scratch) noexcept nogil
cdef bint find_lookup(Lookup* lookup, const uint8_t* src, size_t n, const Layout* layout,
                      uint8_t* scratch) noexcept nogil
