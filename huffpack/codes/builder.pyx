"""The core's builders, for numpy arrays. Each row of weights is one float64, or the uint64 limbs of an integer."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from huffpack.codes.loops.codewords cimport assign_codewords
from huffpack.core.base.bits cimport swap64
from huffpack.core.base.limits cimport limited_code_lengths, limited_scratch_size
from huffpack.core.base.tree cimport (
    Tree,
    build_radix_tree,
    leaf_depths,
    less,
    scratch_size,
    sort_leaves,
    weight_t,
    wide_scratch_size,
)

import numpy as np


cdef uint64_t[::1] scratch_of(size_t size):
    return np.empty(size // 8 + 1, np.uint64)


cdef size_t merge_count(size_t leaves, size_t radix) except? 0:
    if leaves == 0 or radix < 2 or (leaves - 1) % (radix - 1):
        raise ValueError(f"{leaves} leaves fill no tree of radix {radix}")
    return (leaves - 1) // (radix - 1)


def optimal_lengths(const weight_t[:, ::1] weights, max_length, size_t radix=2):
    """The best code lengths up to max_length, which is None unless the code is binary. A lone leaf gets 0."""
    merge_count(weights.shape[0], radix)
    cdef uint32_t longest, limit, n = <uint32_t>weights.shape[0]
    cdef size_t width = weights.shape[1]
    cdef uint64_t[::1] scratch = scratch_of(wide_scratch_size(n, width))
    result = np.empty(n, np.uint32)
    cdef uint32_t[::1] lengths = result
    with nogil:
        longest = leaf_depths(build_radix_tree(&weights[0, 0], n, width, radix, &scratch[0]), n, &lengths[0])
    # Memory for a limit grows with it, so it is set aside only for one that binds.
    if max_length is not None and longest > max_length:
        limit = max_length
        scratch = scratch_of(limited_scratch_size(n, width, limit))
        with nogil:
            limited_code_lengths(&weights[0, 0], n, width, limit, &lengths[0], &scratch[0])
    return result


def merged_nodes(const weight_t[:, ::1] weights, size_t radix):
    """The nodes of each merge, lightest first. Leaves are nodes 0 to n - 1, and merge k makes node n + k."""
    cdef uint32_t node, n = <uint32_t>weights.shape[0]
    cdef size_t merge, place, width = weights.shape[1], merges = merge_count(n, radix)
    cdef uint64_t[::1] scratch = scratch_of(wide_scratch_size(n, width))
    cdef Tree tree = build_radix_tree(&weights[0, 0], n, width, radix, &scratch[0])
    result = np.empty((merges, radix), np.uint32)
    cdef uint32_t[:, ::1] nodes = result
    cdef uint32_t[::1] found = np.zeros(merges, np.uint32)
    cdef const weight_t* weight = <const weight_t*>tree.weight
    for node in range(tree.root):  # an insertion sort into each merge's row
        merge = tree.parent[node] - n
        place = found[merge]
        found[merge] += 1
        while place and less(weight + node * width, weight + nodes[merge, place - 1] * width, width):
            nodes[merge, place] = nodes[merge, place - 1]
            place -= 1
        nodes[merge, place] = node
    for merge in range(merges):
        for place in range(radix):
            if nodes[merge, place] < n:
                nodes[merge, place] = tree.leaf[nodes[merge, place]]
    return result


def canonical_words(const uint32_t[::1] lengths):
    words = np.empty(lengths.shape[0], np.uint64)
    cdef uint64_t[::1] view = words
    assign_codewords(&lengths[0], lengths.shape[0], &view[0])
    return words


cdef inline uint64_t text_key(str text, Py_ssize_t depth) except? 0:
    """Seven bytes of UTF-8 from `depth` on, then how many are left: 8 stands for more than seven."""
    cdef Py_ssize_t size
    cdef const char* utf8 = PyUnicode_AsUTF8AndSize(text, &size)
    cdef uint64_t key = 0
    cdef Py_ssize_t i
    size -= depth
    if size >= 8:
        memcpy(&key, utf8 + depth, 8)
        return swap64(key) & ~<uint64_t>255 | 8
    for i in range(size):
        key |= <uint64_t><uint8_t>utf8[depth + i] << (56 - 8 * i)
    return key | size


def text_order(list texts):
    """The positions of the strings in sorted order, or None unless all are str and have a UTF-8 form.

    Comparing Python strings would take several times as long as the rest of building a code. This sorts by the first
    seven bytes, and then each run of ties by the next seven. UTF-8 sorts as code points do.
    """
    cdef size_t i, run, first, count, n = len(texts)
    cdef Py_ssize_t depth
    for text in texts:
        if type(text) is not str:
            return None
    result = np.arange(n, dtype=np.uint32)
    cdef uint32_t[::1] order = result
    cdef uint64_t[::1] keys = scratch_of(8 * n)
    cdef uint64_t[::1] scratch = scratch_of(scratch_size(n))
    cdef const uint64_t* ascending
    cdef Tree tree
    cdef list ties = [(0, n, 0)]
    while ties:
        first, count, depth = ties.pop()
        try:
            for i in range(count):
                keys[i] = text_key(texts[order[first + i]], depth)
        except UnicodeEncodeError:
            return None
        tree = sort_leaves(<const uint64_t*>&keys[0], <uint32_t>count, 1, &scratch[0])
        for i in range(count):
            tree.leaf[i] = order[first + tree.leaf[i]]
        memcpy(&order[first], tree.leaf, 4 * count)
        ascending, run = <const uint64_t*>tree.weight, 0
        for i in range(1, count + 1):
            if i == count or ascending[i] != ascending[run]:
                if i - run > 1 and <uint8_t>ascending[run] == 8:
                    ties.append((first + run, i - run, depth + 7))
                run = i
        PyErr_CheckSignals()
    return result
