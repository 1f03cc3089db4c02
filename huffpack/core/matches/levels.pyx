"""What each level spends its time on.

A short key finds the nearest match, which is cheap to name, and a long key finds a long one. So several tables with
one entry for each key do the work of a chain of candidates, and never search.
"""

cdef define(int number, block_bits, choices, strides, fills_gaps, searches):
    cdef Level* level = LEVELS + number
    level.block_bits, level.choices, level.strides, level.fills_gaps = block_bits, choices, strides, fills_gaps
    level.finders = len(searches)
    for i, (key, window, table_bits) in enumerate(searches):
        level.searches[i] = Search(key, window, table_bits)


def tune(n, a, b, c, d, e):
    define(n, a, b, c, d, e)


def knob(i, value):
    TUNE[i] = value


TUNE[:8] = [32, 2, 3, 36, 24, 6, 0, 0]
define(1, 21, 4, 1, False, [(6, 3, 15)])
define(2, 21, 4, 1, False, [(6, 3, 15)])
define(3, 21, 4, 2, True, [(6, 2, 17)])
define(4, 21, 4, 2, True, [(6, 1, 17)])
define(5, 21, 4, 2, True, [(6, 1, 17)])
define(6, 21, 4, 2, True, [(6, 1, 17)])
define(7, 21, 4, 2, True, [(6, 1, 17)])
define(8, 21, 4, 2, True, [(6, 1, 17)])
define(9, 23, 16, 2, True, [(4, 1, 17), (6, 1, 20), (10, 2, 20), (24, 5, 19)])
