"""What each level spends its time on.

A short key finds the nearest match, which is cheap to name, and a long key finds a long one. So several tables, with
one entry for each key, do the work of a chain of candidates, and nothing is ever searched. Long matches are found by
few anchors, so the windows widen with them.
"""


cdef define(int number, unsigned block_bits, unsigned rounds, unsigned strides, bint fills_gaps, tuple searches):
    cdef Level* level = LEVELS + number
    cdef Search* search
    cdef size_t i
    level.block_bits, level.rounds, level.strides, level.fills_gaps = block_bits, rounds, strides, fills_gaps
    level.finders = len(searches)
    for i in range(level.finders):
        search = level.searches + i
        search.key, search.table_bits, search.windows[1], search.windows[2], search.windows[3] = searches[i]


# Each search is (key, table bits, the windows for short, medium and long matches).
define(1, 21, 3, 0, False, ((6, 15, 4, 7, 9),))
define(2, 21, 3, 0, False, ((6, 16, 3, 5, 9),))
define(3, 21, 3, 0, True, ((6, 17, 2, 5, 9),))
define(4, 22, 4, 0, True, ((6, 18, 1, 3, 5),))
define(5, 22, CHEAPEST_PATH, 1, True, ((6, 19, 1, 2, 3),))
define(6, 22, CHEAPEST_PATH, 2, True, ((5, 18, 2, 2, 3), (8, 19, 2, 3, 3)))
define(7, 22, CHEAPEST_PATH, 2, True, ((5, 18, 1, 2, 3), (8, 19, 2, 2, 0), (16, 19, 5, 3, 3)))
define(8, 23, CHEAPEST_PATH, 2, True, ((4, 17, 2, 2, 0), (6, 19, 1, 1, 3), (10, 19, 3, 2, 3), (20, 18, 7, 5, 5)))
define(9, 23, CHEAPEST_PATH, 2, True, ((4, 17, 1, 2, 0), (6, 20, 1, 1, 3), (10, 19, 2, 2, 2), (20, 19, 5, 3, 3)))
