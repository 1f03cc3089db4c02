"""Optimal code lengths under a limit, by the package-merge method of Larmore and Hirschberg.

Each level of the tree has a list of items in order of weight: all the leaves, and the packages made by pairing the
items of the level below. The first 2n - 2 items of the top list are the cheapest complete code, and a leaf's length is
the number of times that it occurs in them. What is taken of each list is a prefix, so all that must be remembered is
which items are packages: one bit each.

Callers see to it that n <= 2^max_length, and that max_length times the sum of the weights fits their type.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from huffpack.core.base.tree cimport Tree, add, build_tree, leaf_depths, less


cdef inline size_t pair_items(const weight_t* leaves, size_t n, const weight_t* packages, size_t package_count,
                              size_t width, weight_t* pairs, uint64_t* is_package) noexcept nogil:
    """Merges the leaves and packages of one level, and pairs them up for the next. Returns the number of pairs."""
    cdef size_t pair, side, item, leaf = 0, package = 0, count = min((n + package_count) // 2, n - 1)
    cdef const weight_t* sides[2]
    cdef bint take_package
    for pair in range(count):
        for side in range(2):
            take_package = package < package_count and (
                leaf == n or less(packages + package * width, leaves + leaf * width, width)
            )
            sides[side] = packages + package * width if take_package else leaves + leaf * width
            item = 2 * pair + side
            is_package[item // 64] |= <uint64_t>take_package << (item % 64)
            package += take_package
            leaf += not take_package
        add(pairs + pair * width, sides[0], sides[1], width)
    return count


cdef void package_merge(const weight_t* ascending, const uint32_t* leaf, uint32_t n, size_t width, uint32_t max_length,
                        uint32_t* lengths, void* scratch) noexcept nogil:
    """Writes the length for ascending[i] to lengths[leaf[i]], for n >= 2."""
    cdef weight_t* packages = <weight_t*>scratch
    cdef weight_t* pairs = packages + n * width
    cdef uint64_t* flags = <uint64_t*>(pairs + n * width)
    cdef size_t row = n // 32 + 1
    cdef size_t level, item, count = 0, taken = 2 * <size_t>n - 2, unfinished = n
    memset(flags, 0, 8 * row * max_length)
    for level in reversed(range(max_length)):
        if width == 1:
            count = pair_items(ascending, n, packages, count, 1, pairs, flags + level * row)
        else:
            count = pair_items(ascending, n, packages, count, width, pairs, flags + level * row)
        packages, pairs = pairs, packages
    for level in range(<size_t>max_length + 1):
        count = 0
        for item in range(taken):  # none are left below the last level
            count += (flags[level * row + item // 64] >> (item % 64)) & 1
        while unfinished > taken - count:
            unfinished -= 1
            lengths[leaf[unfinished]] = <uint32_t>level
        taken = 2 * count


cdef void limited_code_lengths(const weight_t* weights, uint32_t n, size_t width, uint32_t max_length,
                               uint32_t* lengths, void* scratch) noexcept nogil:
    """As `code_lengths`, but optimal among lengths up to max_length. `width` is 1 for plain numbers."""
    cdef Tree tree = build_tree(weights, n, width, scratch)
    if leaf_depths(tree, n, lengths) > max_length:
        package_merge(<const weight_t*>tree.weight, tree.leaf, n, width, max_length, lengths,
                      <char*>scratch + wide_scratch_size(n, width))
