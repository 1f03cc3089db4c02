/* The guided split for a kernel whose shuffle reaches 16 bytes. The range of classes is halved until one is left, as in
 * a Huffman tree, and the bytes follow their classes down that tree or are merged up it.
 *
 * The including file has shuffles.h, merge(), the `vector` functions of running_sums.h, and vector_at_least(v, least),
 * which has a bit for each byte that reaches `least`. All are below 128.
 */
#ifndef HP_HALVING_H
#define HP_HALVING_H

_Static_assert(sizeof(vector) == 16, "one control of shuffles.h serves one vector");

enum { HALVING_RUN = 2048 }; /* the lists of a few levels stay in the first-level cache */

/* What goes to each side of a node. */
typedef struct {
    uint8_t left[HALVING_RUN + HP_MARGIN], right[HALVING_RUN + HP_MARGIN];
} halves;

/* The control that orders 16 bytes by their bits: see split_first. */
KERNEL HP_INLINE vector halving_control(size_t bits) {
    const size_t first = bits & 0xFF;
    const uint8_t *second_row = (const uint8_t *)split_second + 8 + 16 * (bits >> 8);
    return vector_add(vector_load(split_first[first]), vector_load(second_row - ones(first)), 1);
}

/* One pass over the classes of a node, in which those from `middle` on go right. Returns how many they are.
 *
 * It divides `list` between `left` and `right`, or else fills `bitmap`. Only the first `inner` sides, counted from the
 * left, have more than one class, and so get a list of theirs. `inner` and the choice of work are constants.
 * A list of classes is followed by zeros, up to a whole vector. */
KERNEL HP_INLINE size_t halve(const uint8_t *classes, size_t n, unsigned middle, int inner, halves *its_classes,
                              const uint8_t *list, uint8_t *left, uint8_t *right, uint8_t *bitmap, int has_list) {
    const vector reverse = vector_load(REVERSE);
    size_t moved = 0;
    for (size_t i = 0; i < n; i += 16) {
        vector own = vector_load(classes + i);
        const size_t bits = vector_at_least(own, middle);
        const vector control = halving_control(bits);
        if (has_list) {
            const vector v = vector_pick(vector_load(list + i), control);
            vector_store(right + moved, v);
            vector_store(left + i - moved, vector_pick(v, reverse));
        } else {
            bitmap[i / 8] = (uint8_t)bits;
            bitmap[i / 8 + 1] = (uint8_t)(bits >> 8);
        }
        own = vector_pick(own, control);
        if (inner > 0) vector_store(its_classes->left + i - moved, vector_pick(own, reverse));
        if (inner > 1) vector_store(its_classes->right + moved, own);
        moved += ones(bits);
    }
    if (inner > 0) memset(its_classes->left + n - moved, 0, 16);
    if (inner > 1) memset(its_classes->right + moved, 0, 16);
    return moved;
}

/* halve() with the constant `inner` that suits a node of `count` classes. Its left side has the larger half of them. */
#define HALVE(count, classes, n, middle, ...)                                                                          \
    ((count) == 2   ? halve(classes, n, middle, 0, __VA_ARGS__)                                                        \
     : (count) == 3 ? halve(classes, n, middle, 1, __VA_ARGS__)                                                        \
                    : halve(classes, n, middle, 2, __VA_ARGS__))

/* For two or more classes, from `low` up to `high`. */
KERNEL static void scatter_down(const uint8_t *list, const uint8_t *classes, size_t n, unsigned low, unsigned high,
                                uint8_t **parts) {
    const unsigned middle = (low + high + 1) / 2;
    const int left_is_leaf = middle - low == 1, right_is_leaf = high - middle == 1;
    halves bytes, its_classes;
    uint8_t *left = left_is_leaf ? parts[low] : bytes.left, *right = right_is_leaf ? parts[middle] : bytes.right;
    const size_t rights = HALVE(high - low, classes, n, middle, &its_classes, list, left, right, NULL, 1);
    if (left_is_leaf) parts[low] += n - rights;
    else if (rights < n) scatter_down(left, its_classes.left, n - rights, low, middle, parts);
    if (right_is_leaf) parts[middle] += rights;
    else if (rights) scatter_down(right, its_classes.right, rights, middle, high, parts);
}

/* Returns where the n bytes lie: in their part if they have one class, and else at `dst`. */
KERNEL static const uint8_t *gather_up(const uint8_t *classes, size_t n, unsigned low, unsigned high, uint8_t **parts,
                                       uint8_t *dst) {
    if (high - low == 1 || !n) return (parts[low] += n) - n;
    const unsigned middle = (low + high + 1) / 2;
    uint8_t bitmap[HALVING_RUN / 8 + HP_MARGIN];
    halves bytes, its_classes;
    const size_t rights = HALVE(high - low, classes, n, middle, &its_classes, NULL, NULL, NULL, bitmap, 0);
    memset(bitmap + (n + 15) / 16 * 2, 0, HP_STEP / 8);
    const uint8_t *left = gather_up(its_classes.left, n - rights, low, middle, parts, bytes.left);
    merge(bitmap, n, left, gather_up(its_classes.right, rights, middle, high, parts, bytes.right), dst);
    return dst;
}

/* The length of the next run, in whole steps. 0 leaves the rest to the caller. */
KERNEL HP_INLINE size_t next_run(size_t left, unsigned count) {
    return count == 1 ? 0 : left < HALVING_RUN ? left - left % HP_STEP : HALVING_RUN;
}

/* These two return how many bytes they have done. */
KERNEL static size_t scatter_steps(const uint8_t *src, const uint8_t *classes, size_t n, unsigned count,
                                   uint8_t **parts) {
    size_t done = 0;
    for (size_t run; (run = next_run(n - done, count)); done += run)
        scatter_down(src + done, classes + done, run, 0, count, parts);
    return done;
}

KERNEL static size_t gather_steps(const uint8_t *classes, size_t n, unsigned count, uint8_t **parts, uint8_t *dst) {
    size_t done = 0;
    for (size_t run; (run = next_run(n - done, count)); done += run)
        gather_up(classes + done, run, 0, count, parts, dst + done);
    return done;
}

#undef HALVE
#endif
