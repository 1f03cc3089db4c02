# src_c/kernels.h has the contract of each primitive.

from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "kernels.h" nogil:
    enum:
        STEP "HP_STEP"
        MARGIN "HP_MARGIN"
        ESCAPE "HP_ESCAPE"
        MATCH_TILE "HP_TILE"
        REACH "HP_REACH"
        RARE_ANCHORS "HP_RARE_ANCHORS"
        PRICE_BIT "HP_BIT"
        LEAST_MATCH "HP_LEAST_MATCH"
        RECENT "HP_RECENT"
        OVERRUN "HP_OVERRUN"
        TOKENS "HP_TOKENS"
        HEADS "HP_HEADS"
        LITERALS "HP_LITERALS"
        LISTS "HP_LISTS"

    ctypedef struct Match "hp_match":
        uint32_t start, end, offset, price

    ctypedef struct Tile "hp_tile":
        const uint8_t* src
        uint32_t size, begin, end, done, literal_price

    ctypedef struct Finder "hp_finder":
        uint32_t* table
        unsigned table_bits, key, window, price, least_gain

    ctypedef struct Sequences "hp_part":
        uint8_t* at[LISTS]
        uint8_t* end[LISTS]
        uint32_t recent[RECENT]

    ctypedef struct Window "hp_window":
        uint64_t base
        unsigned width
        unsigned shift
        unsigned rotated

    unsigned plane_count "hp_plane_count"(const Window* window)

    ctypedef struct Decimals "hp_decimals":
        double step, divisor
        unsigned width, integer_width, single

    bint is_valid_form "hp_is_valid_form"(const Decimals* form)

    ctypedef struct Kernels "hp_kernels":
        const char* name
        void (*prepare)() noexcept nogil
        uint32_t (*crc32c)(uint32_t crc, const uint8_t* src, size_t n) noexcept nogil
        uint32_t (*copy_with_crc32c)(const uint8_t* src, size_t n, uint8_t* dst) noexcept nogil
        void (*histogram)(const uint8_t* src, size_t n, uint32_t* counts) noexcept nogil
        unsigned (*map)(const uint8_t* src, size_t n, const uint8_t* table, uint8_t* dst) noexcept nogil
        size_t (*split)(uint8_t* values, size_t n, unsigned threshold, uint8_t* bitmap, uint8_t* right) noexcept nogil
        size_t (*sift)(const uint8_t* values, size_t n, unsigned symbol, uint8_t* bitmap, uint8_t* right) noexcept nogil
        void (*pack)(const uint8_t* values, size_t n, unsigned base, unsigned width, uint8_t* dst) noexcept nogil
        size_t (*count)(const uint8_t* bitmap, size_t n) noexcept nogil
        void (*unpack)(const uint8_t* src, size_t n, unsigned width, const uint8_t* symbols,
                       uint8_t* dst) noexcept nogil
        void (*merge)(const uint8_t* bitmap, size_t n, const uint8_t* left, const uint8_t* right,
                      uint8_t* dst) noexcept nogil
        void (*spread)(const uint8_t* bitmap, size_t n, unsigned symbol, const uint8_t* right,
                       uint8_t* dst) noexcept nogil
        unsigned (*cut)(const uint8_t* src, size_t n, const Window* window, uint8_t** planes,
                        uint8_t* symbols) noexcept nogil
        void (*join)(const uint8_t* symbols, size_t n, const Window* window, const uint8_t** planes,
                     uint8_t* dst) noexcept nogil
        void (*swap)(const uint8_t* src, size_t n, unsigned width, uint8_t* dst) noexcept nogil
        void (*subtract)(const uint8_t* src, size_t n, unsigned width, size_t distance, uint8_t* dst) noexcept nogil
        void (*accumulate)(uint8_t* values, size_t n, unsigned width, size_t distance) noexcept nogil
        unsigned (*to_integers)(const uint8_t* src, size_t n, const Decimals* form, uint64_t tolerance,
                                uint8_t* integers, uint8_t* errors, uint8_t* misfits) noexcept nogil
        int (*from_integers)(const uint8_t* integers, size_t n, const Decimals* form, uint8_t* dst) noexcept nogil
        uint64_t (*find_deltas)(const uint8_t* src, const uint8_t* partner, size_t n, unsigned width, unsigned is_float,
                                uint8_t** planes) noexcept nogil
        void (*add_deltas)(const uint8_t** planes, const uint8_t* partner, size_t n, unsigned width, unsigned is_float,
                           uint8_t* dst) noexcept nogil
        void (*exponents)(const uint8_t* src, size_t n, unsigned width, unsigned mantissa, uint8_t* dst) noexcept nogil
        size_t (*find_matches)(const Finder* finder, const Tile* tile, Match* found) noexcept nogil
        size_t (*find_repeats)(uint32_t offset, uint32_t price, const Tile* tile, Match* found) noexcept nogil
        size_t (*fill_gaps)(const Tile* tile, uint32_t last_offset, const Match* matches, size_t n,
                            Match* filled) noexcept nogil
        void (*write_sequences)(const Tile* tile, const Match* matches, size_t n, Sequences* part) noexcept nogil
        uint8_t* (*copy_sequences)(Sequences* part, const uint8_t* start, uint8_t* at,
                                   const uint8_t* end) noexcept nogil
        void (*tally)(const uint8_t* classes, size_t n, unsigned count, size_t* sizes) noexcept nogil
        void (*scatter)(const uint8_t* src, const uint8_t* classes, size_t n, unsigned count,
                     uint8_t** parts) noexcept nogil
        void (*gather)(const uint8_t* classes, size_t n, unsigned count, uint8_t** parts, uint8_t* dst) noexcept nogil

cdef extern from "rounding.h" nogil:
    ctypedef struct Environment "hp_environment":
        pass

    void use_default_rounding "hp_use_default_rounding"(Environment* saved)
    void restore_rounding "hp_restore_rounding"(const Environment* saved)

cdef Kernels kernel
