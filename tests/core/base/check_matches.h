/* The checks of the kernels for matches, for check_kernels.c. What a finder lists must be true, and the same as what the
 * scalar kernel lists; sequences must come back as the bytes that they were made from.
 */

enum { MOST_BYTES = 3 * HP_TILE, LIST_ROOM = MOST_BYTES + HP_OVERRUN };

static hp_match found[HP_TILE + 1], expected[HP_TILE + 1];

/* Data with repeats of every length and distance, and its last tile. */
static hp_tile any_tile(void) {
    uint32_t size = (uint32_t)(n < MOST_BYTES - 64 ? n : MOST_BYTES - 64) + 2 + HP_REACH, end = size - HP_REACH;
    uint8_t *src = operand(size);
    for (uint32_t i = 1, offset = 1; i < size; i += below(9)) {
        offset = below(2) ? offset : 1 + below(i);
        for (uint32_t length = below(8) ? below(20) : below(600); length-- && i < size; i++) src[i] = src[i - offset];
    }
    uint32_t begin = end > HP_TILE + 2 ? end - HP_TILE : 2;
    return (hp_tile){src, size, begin, end, begin - below(2), 24};
}

static void expect_matches(const hp_tile *tile, size_t count, size_t expected_count) {
    EXPECT(count == expected_count && !memcmp(found, expected, count * sizeof *found));
    for (const hp_match *match = found; match < found + count; match++) {
        EXPECT(match->offset - 1 < match->start && match->start < match->end && match->end <= tile->size);
        EXPECT(!memcmp(tile->src + match->start, tile->src + match->start - match->offset, match->end - match->start));
        EXPECT(match == found || match[-1].end < match->end);
    }
}

static size_t find_with(const hp_kernels *finding, hp_finder finder, hp_tile tile, hp_match *matches) {
    static uint32_t table[1 << 10];
    hp_tile earlier = {tile.src, tile.size, 2, tile.begin < HP_TILE ? tile.begin : HP_TILE, 2, 24};
    finder.table = memset(table, 0, sizeof table);
    finding->find_matches(&finder, &earlier, matches);
    return finding->find_matches(&finder, &tile, matches);
}

static hp_finder any_finder(void) {
    static const unsigned windows[] = {HP_RARE_ANCHORS, 1, 2, 3, 5};
    unsigned window = windows[below(5)], key = below(2) ? 5 + below(4) : 5 + below(HP_REACH - 4);
    return (hp_finder){NULL, 10, key, window, 32, 1 + below(2)};
}

static void check_find_matches(void) {
    hp_tile tile = any_tile();
    hp_finder finder = any_finder();
    expect_matches(&tile, find_with(kernel, finder, tile, found), find_with(&hp_scalar, finder, tile, expected));
}

static void check_find_repeats(void) {
    hp_tile tile = any_tile();
    uint32_t offset = 1 + below(tile.begin < 20 ? tile.begin : 20);
    size_t count = kernel->find_repeats(offset, 7, &tile, found);
    expect_matches(&tile, count, hp_scalar.find_repeats(offset, 7, &tile, expected));
}

/* Matches of a tile that do not overlap. */
static size_t any_path(const hp_tile *tile, hp_match *path) {
    size_t count = 0, candidates = find_with(&hp_scalar, (hp_finder){NULL, 10, 6, 2, 32, 1}, *tile, found);
    for (size_t i = 0; i < candidates; i++)
        if (found[i].start >= (count ? path[count - 1].end : tile->done)) path[count++] = found[i];
    return count;
}

static void check_fill_gaps(void) {
    static hp_match path[HP_TILE];
    hp_tile tile = any_tile();
    size_t length = any_path(&tile, path), count = kernel->fill_gaps(&tile, 1, path, length, found);
    expect_matches(&tile, count, hp_scalar.fill_gaps(&tile, 1, path, length, expected));
    EXPECT(count >= length);
}

/* Writes sequences with one kernel, and copies them with another. */
static void check_round_trip(const hp_kernels *writing, const hp_kernels *copying) {
    static hp_match path[HP_TILE];
    static uint8_t lists[HP_LISTS][LIST_ROOM];
    hp_tile tile = any_tile();
    size_t count = any_path(&tile, path), size = count ? path[count - 1].end : tile.done;
    hp_part written = {0}, read = {0};
    for (int i = 0; i < HP_LISTS; i++) written.at[i] = read.at[i] = lists[i];
    writing->write_sequences(&tile, path, count, &written);
    for (int i = 0; i < HP_LISTS; i++) read.end[i] = memset(written.at[i], 0, HP_STEP);
    uint8_t *dst = memcpy(operand(size), tile.src, tile.done);
    hp_part again = read;
    if (count) EXPECT(!copying->copy_sequences(&again, dst, dst + tile.done, dst + size - 1));
    EXPECT(copying->copy_sequences(&read, dst, dst + tile.done, dst + size) == dst + size);
    EXPECT(!memcmp(dst, tile.src, size) && !memcmp(read.at, read.end, sizeof read.at));
}

static void check_write_sequences(void) { check_round_trip(kernel, &hp_scalar); }
static void check_copy_sequences(void) { check_round_trip(&hp_scalar, kernel); }
