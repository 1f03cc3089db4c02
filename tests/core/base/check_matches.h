/* The checks of the kernels for matches, for check_kernels.c. Every match that a pass lists must be true, and the same
 * as the scalar kernel's; sequences must come back as the bytes that they were made from.
 */

enum { MOST_BYTES = 2 * HP_TILE, LIST_ROOM = MOST_BYTES + HP_OVERRUN };

/* The passes, in the order in which they run. */
typedef enum { FIND, REPEAT, SORT, THIN, TRIM, FILL } pass;

static hp_matches match_lists[2][2];

/* Data with repeats of every length and distance, and its last tile. */
static hp_tile any_tile(void) {
    const uint32_t positions = (uint32_t)(n < MOST_BYTES - 128 ? n : MOST_BYTES - 128) / 16 * 16 + 16;
    const uint32_t end = HP_REACH + positions, size = end + HP_REACH + below(2) * below(16);
    uint8_t *src = operand(size);
    for (uint32_t i = 1, offset = 1; i < size; i += below(9)) {
        offset = below(2) ? offset : 1 + below(i < 12 || below(2) ? i : 12);
        for (uint32_t length = below(8) ? below(20) : below(600); length-- && i < size; i++) src[i] = src[i - offset];
    }
    const uint32_t begin = positions > HP_TILE ? end - HP_TILE : HP_REACH;
    return (hp_tile){src, size, begin, end, begin - below(9), 6 + below(30), 24, 36};
}

static hp_finder any_finder(void) {
    static const unsigned windows[] = {HP_RARE_ANCHORS, 1, 2, 3, 4, 5, 7, 9};
    return (hp_finder){NULL, 10, 4 + below(below(2) ? 5 : HP_LONGEST_KEY - 3), windows[below(8)], 30, 1 + below(2)};
}

/* Runs the passes up to `last` on one kernel. Returns how many matches are left, and where. */
static size_t run_passes(const hp_kernels *passes, hp_finder finder, const hp_tile *tile, pass last, hp_matches **result) {
    static uint32_t table[1 << 10];
    hp_matches *a = match_lists[passes == kernel], *b = a + 1;
    hp_tile earlier = *tile;
    earlier.begin = earlier.done = HP_REACH, earlier.end = tile->begin;
    finder.table = memset(table, 0, sizeof table);
    if (earlier.begin < earlier.end) passes->find_matches(&finder, &earlier, a, HP_FIRST);
    size_t count = last == REPEAT ? 0 : passes->find_matches(&finder, tile, a, HP_FIRST);
    if (last >= REPEAT) count += passes->find_repeats(finder.key - 3, 24, tile, a, HP_FIRST + count);
    if (last >= SORT) count = passes->sort_by_end(tile, a, count, b);
    for (size_t i = 0; i < HP_FIRST; i++) b->ends[i] = tile->done, b->offsets[i] = (uint32_t)i;
    if (last >= THIN) count = passes->thin_out(tile, b, count);
    if (last >= TRIM) count = passes->trim(tile, b, count, a);
    if (last >= FILL && count) count = passes->fill_gaps(tile, a, count, b);
    *result = last == SORT || last == THIN || last == FILL ? b : a;
    return count;
}

static void check_pass(pass last) {
    const hp_tile tile = any_tile();
    const hp_finder finder = any_finder();
    hp_matches *found, *expected;
    const size_t count = run_passes(&hp_scalar, finder, &tile, last, &expected);
    EXPECT(run_passes(kernel, finder, &tile, last, &found) == count);
    for (size_t i = HP_FIRST; i < HP_FIRST + count; i++) {
        const uint32_t start = found->starts[i], end = found->ends[i], offset = found->offsets[i] & HP_OFFSET_MASK;
        EXPECT(start == expected->starts[i] && end == expected->ends[i] && found->offsets[i] == expected->offsets[i]);
        EXPECT(offset - 1 < start && start < end && end <= tile.size);
        EXPECT(!memcmp(tile.src + start, tile.src + start - offset, end - start));
        EXPECT(i == HP_FIRST || found->ends[i - 1] <= (last >= TRIM ? start : end - 1));
    }
}

static void check_find_matches(void) { check_pass(FIND); }
static void check_find_repeats(void) { check_pass(REPEAT); }
static void check_sort_by_end(void) { check_pass(SORT); }
static void check_thin_out(void) { check_pass(THIN); }
static void check_trim(void) { check_pass(TRIM); }
static void check_fill_gaps(void) { check_pass(FILL); }

static void check_price_steps(void) {
    const hp_tile tile = any_tile();
    hp_matches *list;
    const size_t count = run_passes(&hp_scalar, any_finder(), &tile, SORT, &list);
    uint32_t steps[HP_CHOICES * HP_STEP];
    kernel->price_steps(&tile, list, HP_FIRST, steps);
    for (size_t i = HP_FIRST; i < HP_FIRST + (count < HP_STEP ? count : HP_STEP); i++) {
        uint32_t price = list->offsets[i] >> HP_OFFSET_BITS;
        for (size_t back = 1; back <= HP_CHOICES; back++)
            if (!((list->offsets[i] ^ list->offsets[i - back]) & HP_OFFSET_MASK) && price > tile.recent_price) price = tile.recent_price;
        for (size_t back = 1; back <= HP_CHOICES; back++) {
            const int is_repeat = !((list->offsets[i] ^ list->offsets[i - back]) & HP_OFFSET_MASK);
            const uint32_t gap = list->starts[i] > list->ends[i - back] ? list->starts[i] - list->ends[i - back] : 0;
            const uint32_t total = gap * tile.literal_price + (is_repeat && price > tile.repeat_price ? tile.repeat_price : price);
            EXPECT(steps[HP_STEP * (back - 1) + i - HP_FIRST] == (total + 1) * HP_CHOICES - back);
        }
    }
}

/* Writes sequences with one kernel, and copies them with another. */
static void check_round_trip(const hp_kernels *writing, const hp_kernels *copying) {
    static uint8_t lists[HP_LISTS][LIST_ROOM];
    const hp_tile tile = any_tile();
    hp_matches *path;
    const size_t count = run_passes(&hp_scalar, any_finder(), &tile, FILL, &path);
    if (!count) return;
    const size_t size = path->ends[HP_FIRST + count - 1];
    hp_part written = {0}, read = {0};
    for (int i = 0; i < HP_LISTS; i++) written.at[i] = read.at[i] = lists[i];
    writing->write_sequences(&tile, path, count, &written);
    for (int i = 0; i < HP_LISTS; i++) read.end[i] = memset(written.at[i], 0, HP_STEP);
    uint8_t *dst = memcpy(operand(size), tile.src, tile.done);
    hp_part again = read;
    EXPECT(!copying->copy_sequences(&again, dst, dst + tile.done, dst + size - 1));
    EXPECT(copying->copy_sequences(&read, dst, dst + tile.done, dst + size) == dst + size);
    EXPECT(!memcmp(dst, tile.src, size) && !memcmp(read.at, read.end, sizeof read.at));
}

static void check_write_sequences(void) { check_round_trip(kernel, &hp_scalar); }
static void check_copy_sequences(void) { check_round_trip(&hp_scalar, kernel); }
