"""The hash table behind every sparse count: of pairs, and of n-grams.

It numbers 64-bit keys 0, 1, 2 ... in the order of their arrival. An n-gram's key is the number of its first n - 1
symbols, in the table of the order below, beside its last symbol. So a key is exact and of one size, whatever n is.

Keys and counts lie in arrays by number, and the slots hold only numbers, so growing moves no key and the results
need no gathering. A slot's spare high bits hold bits of the hash, which rule out most wrong keys without a visit to
them. Keys come in batches, so that the slots and keys of later ones can be fetched while earlier ones are handled.
"""

import os

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport uint32_t, uint64_t

from huffpack.core.base.bits cimport prefetch

cdef enum:
    FIRST_SLOT_BITS = 10
    MAX_SLOT_BITS = 32
    GROUP = 256  # keys that are hashed and fetched together
    CACHED_SLOT_BITS = 15  # a table up to this size stays in cache, where fetching ahead only costs time

cdef uint32_t NO_NUMBER = 0xFFFFFFFFU
ABSENT = NO_NUMBER

# Results never depend on it. It keeps anyone from preparing data whose keys all collide.
cdef uint64_t seed = int.from_bytes(os.urandom(8), "little")

cdef struct Entry:
    uint64_t key
    uint64_t count


cdef inline uint32_t hash_of(uint64_t key) noexcept nogil:
    key = (key ^ seed) * 0x9E3779B97F4A7C15ULL
    return ((key ^ key >> 32) * 0xD6E8FEB86659FD93ULL) >> 32


cdef class KeyTable:
    """Numbers and counts distinct keys. A key is given in two uint32 halves. One thread at a time may add to it."""

    cdef Entry* entries
    cdef uint32_t* slots  # 0 if free; else the hash's bits above `mask`, and the number plus one
    cdef size_t size, room  # entries in use, and allocated; at most half of the slots are in use
    cdef uint32_t mask
    cdef unsigned slot_bits

    def __cinit__(self):
        self.resize(FIRST_SLOT_BITS)

    def __dealloc__(self):
        PyMem_RawFree(self.entries)
        PyMem_RawFree(self.slots)

    def __len__(self):
        return self.size

    cdef int make_room(self, size_t needed) except -1:
        cdef size_t room = needed + needed // 4
        cdef Entry* entries
        if needed > self.room:
            entries = <Entry*>PyMem_RawRealloc(self.entries, room * sizeof(Entry))
            if not entries:
                raise MemoryError
            self.entries, self.room = entries, room
        while 2 * <uint64_t>needed > 1ULL << self.slot_bits:
            self.resize(self.slot_bits + 1)
        return 0

    cdef int resize(self, unsigned slot_bits) except -1:
        if slot_bits > MAX_SLOT_BITS:
            raise ValueError("cannot count more than 2^31 distinct items")
        cdef size_t i
        cdef Entry* entries = self.entries
        cdef uint32_t* slots = <uint32_t*>PyMem_RawCalloc(1ULL << slot_bits, sizeof(uint32_t))
        if not slots:
            raise MemoryError
        PyMem_RawFree(self.slots)
        cdef uint32_t hashed, place, mask = (1ULL << slot_bits) - 1
        self.slots, self.slot_bits, self.mask = slots, slot_bits, mask
        for i in range(self.size):
            if i + 32 < self.size:
                prefetch(slots + (hash_of(entries[i + 32].key) & mask))
            hashed = hash_of(entries[i].key)
            place = hashed & mask
            while slots[place]:
                place = place + 1 & mask
            slots[place] = hashed & ~mask | i + 1
        return 0

    cdef inline uint32_t* slot_of(self, uint64_t key, uint32_t hashed) noexcept nogil:
        """The slot that holds the key, or else the free one where it belongs."""
        cdef uint32_t slot, mask = self.mask, place = hashed & mask
        while True:
            slot = self.slots[place]
            if slot == 0 or (slot ^ hashed) <= mask and self.entries[(slot & mask) - 1].key == key:
                return self.slots + place
            place = place + 1 & mask

    cdef inline void prepare(self, const uint32_t* high, const uint32_t* low, size_t n, uint64_t* keys,
                             uint32_t* hashes) noexcept nogil:
        cdef size_t i
        for i in range(n):
            keys[i] = <uint64_t>high[i] << 32 | low[i]
            hashes[i] = hash_of(keys[i])
        if self.slot_bits > CACHED_SLOT_BITS:
            for i in range(n):
                prefetch(self.slots + (hashes[i] & self.mask))
            for i in range(n):
                prefetch(self.entries + self.likely_number(hashes[i]))

    cdef inline size_t likely_number(self, uint32_t hashed) noexcept nogil:
        cdef uint32_t slot = self.slots[hashed & self.mask]
        return ((slot & self.mask) - 1) * ((slot != 0) & ((slot ^ hashed) <= self.mask))

    def add(self, const uint32_t[::1] high not None, const uint32_t[::1] low not None, uint32_t[::1] out not None,
            bint skip_absent):
        """Counts each key once more, and writes its number. `skip_absent` leaves out keys with an ABSENT half."""
        cdef size_t start = 0, i, group, n = common_length(high, low, out)
        cdef uint64_t[GROUP] keys
        cdef uint32_t[GROUP] hashes
        cdef uint32_t* slot
        cdef uint32_t number
        while start < n:
            group = min(n - start, <size_t>GROUP)
            self.make_room(self.size + group)
            self.prepare(&high[start], &low[start], group, keys, hashes)
            for i in range(group):
                if skip_absent and (high[start + i] == NO_NUMBER or low[start + i] == NO_NUMBER):
                    out[start + i] = NO_NUMBER
                    continue
                slot = self.slot_of(keys[i], hashes[i])
                if slot[0]:
                    number = (slot[0] & self.mask) - 1
                    self.entries[number].count += 1
                else:
                    number = self.size
                    self.size += 1
                    self.entries[number] = Entry(keys[i], 1)
                    slot[0] = hashes[i] & ~self.mask | number + 1
                out[start + i] = number
            start += group

    def find(self, const uint32_t[::1] high not None, const uint32_t[::1] low not None, uint32_t[::1] out not None):
        """Writes the number of each key, or ABSENT."""
        cdef size_t start = 0, i, group, n = common_length(high, low, out)
        cdef uint64_t[GROUP] keys
        cdef uint32_t[GROUP] hashes
        while start < n:
            group = min(n - start, <size_t>GROUP)
            self.prepare(&high[start], &low[start], group, keys, hashes)
            for i in range(group):
                out[start + i] = (self.slot_of(keys[i], hashes[i])[0] & self.mask) - 1  # a free slot wraps to ABSENT
            start += group

    def copy_halves(self, uint32_t[::1] out not None, unsigned shift):
        """Writes the keys' low halves, for a shift of 0, or high halves, for 32, by number."""
        cdef size_t i
        for i in range(min(self.size, <size_t>out.shape[0])):
            out[i] = <uint32_t>(self.entries[i].key >> (shift & 32))

    def copy_counts(self, uint64_t[::1] out not None):
        """Writes the counts, by number."""
        cdef size_t i
        for i in range(min(self.size, <size_t>out.shape[0])):
            out[i] = self.entries[i].count


cdef Py_ssize_t common_length(const uint32_t[::1] high, const uint32_t[::1] low, uint32_t[::1] out) except -1:
    if not high.shape[0] == low.shape[0] == out.shape[0]:
        raise ValueError("there must be as many high halves as low halves and results")
    return out.shape[0]
