"""Numbers the words of a text, as `str.split` finds them, without making a `str` of each.

The dictionary from word to number is the only record. In front of it stands a cache, keyed by the whole UTF-8 of short
words, that answers for nearly all of a text. A word that loses its place there just asks the dictionary again.
"""

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base.bits cimport load64, lowest_bit

cdef enum:
    KEY_WORDS = 3
    KEY_BYTES = 8 * KEY_WORDS
    CACHE_BITS = 18  # 8 MB, of which a small vocabulary touches little

cdef uint64_t ONES = 0x0101010101010101ULL

cdef struct Cached:
    uint64_t key[KEY_WORDS]  # padded with zeros
    uint32_t size  # 0 if free
    uint32_t number


cdef inline size_t space_size(const uint8_t* text) noexcept:
    """How many bytes the character here has if it is white space, else 0. No white space has four."""
    cdef uint32_t lead = text[0]
    if lead < 0xC0:
        return lead == 32 or lead < 32 and (<Py_UCS4>lead).isspace()
    if lead < 0xE0:
        return 2 * (<Py_UCS4>((lead & 31) << 6 | text[1] & 63)).isspace()
    return 3 * (lead < 0xF0 and (<Py_UCS4>((lead & 15) << 12 | (text[1] & 63) << 6 | text[2] & 63)).isspace())


cdef inline size_t next_candidate(const uint8_t* text, size_t place) noexcept:
    """The next byte that may start white space: one up to 32, or the lead of a longer character."""
    cdef uint64_t eight, found
    while True:
        eight = load64(text + place)
        found = ((eight - 33 * ONES) & ~eight | eight & eight << 1) & 128 * ONES
        if found:
            return place + lowest_bit(found) // 8
        place += 8


cdef class WordSplitter:
    cdef dict numbers
    cdef Cached* cache

    def __cinit__(self, dict numbers not None):
        """New words join `numbers` with the next free number. Nobody may remove or renumber its entries."""
        self.numbers = numbers
        self.cache = <Cached*>PyMem_RawCalloc(1 << CACHE_BITS, sizeof(Cached))
        if not self.cache:
            raise MemoryError

    def __dealloc__(self):
        PyMem_RawFree(self.cache)

    def number(self, str text not None, uint32_t[::1] out not None):
        """Writes the number of each word that white space ends. Returns how many they are, and the rest of the text."""
        if out.shape[0] < len(text) // 2:
            raise ValueError("there must be room for a word in every two characters")
        # The padding ends the last word, and lets a key be loaded from the start of any.
        cdef bytes padded = text.encode("utf-8", "surrogatepass") + b" " * (KEY_BYTES + 1)
        cdef const uint8_t* data = padded
        cdef size_t start = 0, end = 0, count = 0, gap, n = len(padded) - (KEY_BYTES + 1)
        while True:
            end = next_candidate(data, end)
            if end == n:
                return count, PyUnicode_DecodeUTF8(<const char*>data + start, n - start, "surrogatepass")
            gap = space_size(data + end)
            if not gap:
                end += 1
                continue
            if end > start:
                out[count] = self.cached_number(data + start, end - start)
                count += 1
            end += gap
            start = end

    cdef inline uint32_t cached_number(self, const uint8_t* word, size_t size) except? 0xFFFFFFFFU:
        if size > KEY_BYTES:
            return self.recorded_number(word, size)
        cdef uint64_t[KEY_WORDS] key
        cdef uint64_t hashed = 0, difference
        cdef Py_ssize_t i, half_bits
        for i in range(KEY_WORDS):
            half_bits = 4 * min(max(<Py_ssize_t>size - 8 * i, 0), 8)  # two shifts, since one of 64 is undefined
            key[i] = load64(word + 8 * i) & ((1ULL << half_bits << half_bits) - 1)
            hashed = (hashed ^ key[i]) * 0x9E3779B97F4A7C15ULL
        cdef Cached* entry = self.cache + (hashed >> 64 - CACHE_BITS)
        difference = entry.size ^ size
        for i in range(KEY_WORDS):
            difference |= entry.key[i] ^ key[i]
        if difference:
            entry.number = self.recorded_number(word, size)
            entry.key, entry.size = key, size
        return entry.number

    cdef uint32_t recorded_number(self, const uint8_t* word, size_t size) except? 0xFFFFFFFFU:
        key = PyUnicode_DecodeUTF8(<const char*>word, size, "surrogatepass")
        return self.numbers.setdefault(key, len(self.numbers))
