# src_c/kernels.h has the contract of each primitive.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "kernels.h" nogil:
    enum:
        STEP "HP_STEP"
        MARGIN "HP_MARGIN"
        ESCAPE "HP_ESCAPE"
        MATCH_TILE "HP_TILE"
        REACH "HP_REACH"
        RARE_ANCHORS "HP_RARE_ANCHORS"
        BIT_SHIFT "HP_BIT_SHIFT"
        CHOICES "HP_CHOICES"
        FIRST "HP_FIRST"
        RECENT "HP_RECENT"
        OVERRUN "HP_OVERRUN"
        TOKENS "HP_TOKENS"
        HEADS "HP_HEADS"
        LITERALS "HP_LITERALS"
        LISTS "HP_LISTS"
        LANES "HP_LANES"
        SKEW "HP_SKEW"
        STRIDE "HP_STRIDE"
        MOST_ORDER "HP_MOST_ORDER"
        LEAD "HP_LEAD"
        MOST_FEATURES "HP_MOST_FEATURES"
        OWN_FEATURES "HP_OWN_FEATURES"
        DIRECTIONS "HP_DIRECTIONS"
        MOST_WEIGHTS "HP_MOST_WEIGHTS"
        MOST_ROWS "HP_MOST_ROWS"
        SAMPLE_ROW "HP_SAMPLE_ROW"
        SHARES "HP_SHARES"
        MOST_PLANES "HP_MOST_PLANES"
        MIX_FRACTION "HP_MIX_FRACTION"

    ctypedef struct Matches "hp_matches":
        uint32_t starts[1]
        uint32_t ends[1]
        uint32_t offsets[1]
        uint32_t spare[1]

    ctypedef struct Tile "hp_tile":
        const uint8_t* src
        uint32_t size, begin, end, done, literal_price, repeat_price, recent_price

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

    ctypedef struct Grid "hp_grid":
        int32_t n, columns, pitch, skew, steps
        size_t layer_cells

    ctypedef struct Image "hp_image":
        unsigned layers, fraction
        int32_t top
        uint32_t edge_weight
        uint32_t weights[MOST_WEIGHTS]

    ctypedef struct Guide "hp_guide":
        int32_t classes, most_shift, inertia
        uint32_t shares[4]
        uint32_t* activity
        const uint32_t* before

    ctypedef struct Symbols "hp_symbols":
        uint8_t* symbols
        uint8_t* shifts
        uint8_t* classes

    ctypedef struct Extent "hp_extent":
        uint64_t least[2]
        uint64_t most[2]
        uint64_t changing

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
        size_t (*find_matches)(const Finder* finder, const Tile* tile, Matches* found, size_t first) noexcept nogil
        size_t (*find_repeats)(uint32_t offset, uint32_t price, const Tile* tile, Matches* found,
                               size_t first) noexcept nogil
        size_t (*sort_by_end)(const Tile* tile, const Matches* matches, size_t n, Matches* sorted) noexcept nogil
        size_t (*thin_out)(const Tile* tile, Matches* matches, size_t n) noexcept nogil
        void (*price_steps)(const Tile* tile, const Matches* matches, size_t first, uint32_t* steps) noexcept nogil
        size_t (*trim)(const Tile* tile, const Matches* matches, size_t n, Matches* trimmed) noexcept nogil
        size_t (*fill_gaps)(const Tile* tile, Matches* matches, size_t n, Matches* filled) noexcept nogil
        void (*write_sequences)(const Tile* tile, Matches* matches, size_t n, Sequences* part) noexcept nogil
        uint8_t* (*copy_sequences)(Sequences* part, const uint8_t* start, uint8_t* at,
                                   const uint8_t* end) noexcept nogil
        void (*tally)(const uint8_t* classes, size_t n, unsigned count, size_t* sizes) noexcept nogil
        void (*scatter)(const uint8_t* src, const uint8_t* classes, size_t n, unsigned count,
                        uint8_t** parts) noexcept nogil
        void (*gather)(const uint8_t* classes, size_t n, unsigned count, uint8_t** parts, uint8_t* dst) noexcept nogil
        unsigned (*cheapest_class)(const int16_t* costs, const uint16_t* offsets, const int16_t* weights, size_t n,
                                   unsigned count, int16_t* sums) noexcept nogil
        void (*find_extent)(const uint8_t* src, size_t n, unsigned width, Extent* found) noexcept nogil
        void (*narrow)(const uint8_t* src, size_t n, unsigned width, uint64_t base, unsigned shift,
                       uint8_t* dst) noexcept nogil
        void (*widen)(const uint8_t* src, size_t n, unsigned width, uint64_t base, unsigned shift,
                      uint8_t* dst) noexcept nogil
        void (*mix)(uint8_t* columns, size_t n, unsigned width, const int16_t* weights, unsigned count,
                    bint undoes) noexcept nogil
        void (*to_cells)(const Grid* grid, const uint8_t* src, size_t channels, unsigned width,
                         uint32_t* cells) noexcept nogil
        void (*from_cells)(const Grid* grid, const uint32_t* cells, size_t channels, unsigned width,
                           uint8_t* dst) noexcept nogil
        void (*sample_image)(const Grid* grid, const uint32_t* cells, int32_t step, unsigned layers, unsigned direction,
                             float* rows) noexcept nogil
        void (*add_products)(const float* rows, size_t count, size_t n, double* sums) noexcept nogil
        void (*predict_image)(const Image* image, const Grid* grid, const uint32_t* cells,
                              uint32_t* residuals) noexcept nogil
        void (*restore_image)(const Image* image, const Grid* grid, uint32_t* cells) noexcept nogil
        void (*autocorrelate)(const uint32_t* cells, size_t steps, unsigned order, double* sums) noexcept nogil
        void (*predict_signal)(const uint32_t* weights, unsigned order, unsigned fraction, size_t steps,
                               const uint32_t* cells, uint32_t* residuals) noexcept nogil
        void (*restore_signal)(const uint32_t* weights, unsigned order, unsigned fraction, size_t steps,
                               uint32_t* cells) noexcept nogil
        void (*classify)(const Guide* guide, const Grid* grid, const uint32_t* residuals,
                         const Symbols* out) noexcept nogil
        void (*gather_symbols)(const Guide* guide, const Grid* grid, uint8_t** parts, const Symbols* out) noexcept nogil
        unsigned (*plane_widths)(const uint8_t* shifts, size_t n, unsigned plane, uint8_t* widths) noexcept nogil
        void (*take_plane)(const uint32_t* residuals, size_t steps, const uint8_t* widths, unsigned plane,
                           uint8_t* dst) noexcept nogil
        void (*join_residuals)(const uint8_t* symbols, const uint8_t* shifts, size_t steps, const uint8_t** planes,
                               unsigned count, uint32_t* residuals) noexcept nogil

cdef extern from "rounding.h" nogil:
    ctypedef struct Environment "hp_environment":
        pass

    void use_default_rounding "hp_use_default_rounding"(Environment* saved)
    void restore_rounding "hp_restore_rounding"(const Environment* saved)

cdef Kernels kernel
