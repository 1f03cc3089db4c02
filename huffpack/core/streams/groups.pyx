"""The tree of groups that codes a chunk, and the table that stores it ("Tables" in docs/format.md)."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2, load32, load64, lowest_bit, store32
from huffpack.core.base.kernels cimport MARGIN, kernel
from huffpack.core.base.payload cimport describe, seal_bits, take, take_bits


cdef enum:
    FULL = 1 << MAX_DEPTH  # a Kraft sum of 1

cdef uint8_t IDENTITY[256]
IDENTITY[:] = range(256)


cdef inline unsigned id_width(const GroupTree* tree) noexcept nogil:
    return floor_log2(tree.group_count - 1) + 1 if tree.group_count > 1 else 1


cdef bint link(GroupTree* tree) noexcept nogil:
    """Builds the nodes from depths and widths. False if those, from left to right, make no tree of 256 ranks."""
    cdef int16_t waiting[MAX_DEPTH + 2]  # left subtrees that lack their sibling
    cdef int waiting_depth[MAX_DEPTH + 2]
    cdef int group, node, depth, top = 0, rank = 0, inner = tree.group_count
    waiting_depth[0] = -1
    for group in range(tree.group_count):
        depth = tree.depths[group]
        if rank > 255 or tree.widths[group] > 8 or depth < waiting_depth[top]:
            return False
        node = group
        tree.nodes[node] = Node(LEAF, LEAF, rank, tree.widths[group])
        rank += 1 << tree.widths[group]
        while waiting_depth[top] == depth:
            tree.nodes[inner] = Node(waiting[top], node, tree.nodes[waiting[top]].first, 0)
            node = inner
            inner += 1
            depth -= 1
            top -= 1
        top += 1
        waiting[top] = node
        waiting_depth[top] = depth
    tree.root = waiting[1]
    return True


cdef size_t table_size(const GroupTree* tree) noexcept nogil:
    """An upper bound on what write_table() writes."""
    return tree.group_count + 4 + min(tree.listed, 32) + (tree.listed * id_width(tree) + 7) // 8


cdef void write_table(Writer* sink, const GroupTree* tree, const uint8_t* listed,
                      const uint8_t* group_of) noexcept nogil:
    """`listed` has the symbols to name, ascending, and `group_of` gives each one's group."""
    cdef uint8_t present[32]
    cdef uint8_t ids[256 + MARGIN]
    cdef uint8_t* at = sink.at
    cdef uint8_t* summary
    cdef uint32_t rows = 0
    cdef int i, n = tree.listed
    for i in range(tree.group_count):
        at[i] = tree.depths[i] << 4 | tree.widths[i]
    summary = at + tree.group_count
    at = summary + 4

    memset(present, 0, 32)
    for i in range(tree.listed):
        present[listed[i] >> 3] |= 1 << (listed[i] & 7)
        ids[i] = group_of[listed[i]]
    for i in range(32):
        at[0] = present[i]
        at += present[i] != 0
        rows |= <uint32_t>(present[i] != 0) << i
    store32(summary, rows)

    kernel.pack(ids, n, 0, id_width(tree), at)
    describe(sink, at + seal_bits(at, n * id_width(tree)) - sink.at)


cdef bint read_shape(Reader* source, GroupTree* tree) noexcept nogil:
    cdef const uint8_t* byte
    cdef int n = 0, kraft = 0
    while kraft < FULL:
        byte = take(source, 1)
        if not byte or n == 256:
            return False
        tree.depths[n] = byte[0] >> 4
        tree.widths[n] = byte[0] & 15
        kraft += FULL >> tree.depths[n]
        n += 1
    tree.group_count = n
    return kraft == FULL and link(tree)


cdef bint read_presence(Reader* source, uint8_t* present) noexcept nogil:
    cdef const uint8_t* taken = take(source, 4)
    if not taken:
        return False
    cdef uint32_t rows = load32(taken)
    memset(present, 0, 32)
    while rows:
        taken = take(source, 1)
        if not taken or not taken[0]:
            return False
        present[lowest_bit(rows)] = taken[0]
        rows &= rows - 1
    return True


cdef bint read_table(Reader* source, GroupTree* tree) noexcept nogil:
    """False if the table is invalid or cut short."""
    cdef uint8_t present[32 + MARGIN]
    cdef uint8_t ids[256 + MARGIN]
    cdef int next_rank[256]
    cdef const uint8_t* start = source.at
    if not read_shape(source, tree) or not read_presence(source, present):
        return False
    source.description = kernel.crc32c(source.description, start, source.at - start)

    cdef int i, group, rank, n = 0, last = tree.group_count - 1
    cdef unsigned width = id_width(tree)
    cdef uint64_t word
    tree.listed = kernel.count(present, 32)
    cdef const uint8_t* packed = take_bits(source, tree.listed * width)
    if not packed:
        return False
    source.description = kernel.crc32c(source.description, packed, source.at - packed)
    kernel.unpack(packed, tree.listed, width, IDENTITY, ids)

    # An overfull group spills into the next, at worst to rank 510, and is found out afterwards.
    for group in range(last + 1):
        next_rank[group] = tree.nodes[group].first
    for i in range(4):
        word = load64(present + 8 * i)
        while word:
            group = ids[n]
            if group > last:
                return False
            rank = next_rank[group]
            tree.symbols[rank] = 64 * i + lowest_bit(word)
            next_rank[group] = rank + 1
            n += 1
            word &= word - 1
    for group in range(last):
        if next_rank[group] != tree.nodes[group + 1].first:
            return False

    cdef int reach = tree.nodes[last].first + (1 << tree.widths[last])
    if n > reach:
        return False
    for i in range(4):
        word = ~load64(present + 8 * i)
        while word and n < reach:
            tree.symbols[n] = 64 * i + lowest_bit(word)
            n += 1
            word &= word - 1
    memcpy(tree.symbols + 256, tree.symbols, 256)
    return True
