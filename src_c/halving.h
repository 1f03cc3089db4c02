/* The guided split for a kernel whose shuffle reaches 16 bytes. The range of classes is halved until one is left, as in
 * a Huffman tree, and the bytes follow their classes down that tree or are merged up it.
 *
 * The including file has shuffles.h, split(), merge(), and the `vector` functions of running_sums.h.
 */
#ifndef HP_HALVING_H
#define HP_HALVING_H

_Static_assert(sizeof(vector) == 16, "one control of shuffles.h serves one vector");

enum { HALVING_RUN = 2048 }; /* the lists of a few levels stay in the first-level cache */

/* One node of the tree: which of its bytes go right, the classes of those, and the bytes of each side. */
typedef struct {
    uint8_t bitmap[HALVING_RUN / 8 + HP_MARGIN], right_classes[HALVING_RUN + HP_MARGIN];
    uint8_t left[HALVING_RUN + HP_MARGIN], right[HALVING_RUN + HP_MARGIN];
} halves;

/* Leaves the classes below `middle` in their list. Returns how many the others are. */
KERNEL HP_INLINE size_t halve(uint8_t *classes, size_t n, unsigned middle, halves *node) {
    memset(classes + n, 0, HP_STEP);
    return split(classes, n, middle, node->bitmap, node->right_classes);
}

/* The inverse of merge(). */
KERNEL HP_INLINE void divide(const uint8_t *list, size_t n, const uint8_t *bitmap, uint8_t *left, uint8_t *right) {
    const uint8_t *second_rows = (const uint8_t *)split_second + 8;
    for (size_t i = 0, moved = 0; i < n; i += 16, bitmap += 2) {
        const size_t first = bitmap[0], second = bitmap[1], rights = ones(first);
        vector control = vector_add(vector_load(split_first[first]), vector_load(second_rows + 16 * second - rights), 1);
        vector v = vector_pick(vector_load(list + i), control);
        vector_store(right + moved, v);
        vector_store(left + i - moved, vector_pick(v, vector_load(REVERSE)));
        moved += rights + ones(second);
    }
}

/* For two or more classes, from `low` up to `high`. It uses up the list of classes. */
KERNEL static void scatter_down(const uint8_t *list, uint8_t *classes, size_t n, unsigned low, unsigned high,
                                uint8_t **parts) {
    const unsigned middle = (low + high + 1) / 2;
    const int left_is_leaf = middle - low == 1, right_is_leaf = high - middle == 1;
    halves node;
    const size_t rights = halve(classes, n, middle, &node);
    divide(list, n, node.bitmap, left_is_leaf ? parts[low] : node.left, right_is_leaf ? parts[middle] : node.right);
    if (left_is_leaf) parts[low] += n - rights;
    else if (rights < n) scatter_down(node.left, classes, n - rights, low, middle, parts);
    if (right_is_leaf) parts[middle] += rights;
    else if (rights) scatter_down(node.right, node.right_classes, rights, middle, high, parts);
}

/* Returns where the n bytes lie: in their part if they have one class, and else at `dst`. */
KERNEL static const uint8_t *gather_up(uint8_t *classes, size_t n, unsigned low, unsigned high, uint8_t **parts,
                                       uint8_t *dst) {
    if (high - low == 1 || !n) return (parts[low] += n) - n;
    const unsigned middle = (low + high + 1) / 2;
    halves node;
    const size_t rights = halve(classes, n, middle, &node);
    const uint8_t *left = gather_up(classes, n - rights, low, middle, parts, node.left);
    merge(node.bitmap, n, left, gather_up(node.right_classes, rights, middle, high, parts, node.right), dst);
    return dst;
}

/* The length of the next run, in whole steps, whose classes it copies. 0 leaves the rest to the caller. */
KERNEL HP_INLINE size_t next_run(const uint8_t *classes, size_t left, unsigned count, uint8_t *copy) {
    const size_t run = count == 1 ? 0 : left < HALVING_RUN ? left - left % HP_STEP : HALVING_RUN;
    memcpy(copy, classes, run);
    return run;
}

/* These two return how many bytes they have done. */
KERNEL static size_t scatter_steps(const uint8_t *src, const uint8_t *classes, size_t n, unsigned count,
                                   uint8_t **parts) {
    uint8_t copy[HALVING_RUN + HP_MARGIN];
    size_t done = 0;
    for (size_t run; (run = next_run(classes + done, n - done, count, copy)); done += run)
        scatter_down(src + done, copy, run, 0, count, parts);
    return done;
}

KERNEL static size_t gather_steps(const uint8_t *classes, size_t n, unsigned count, uint8_t **parts, uint8_t *dst) {
    uint8_t copy[HALVING_RUN + HP_MARGIN];
    size_t done = 0;
    for (size_t run; (run = next_run(classes + done, n - done, count, copy)); done += run)
        gather_up(copy, run, 0, count, parts, dst + done);
    return done;
}

#endif
