"""Partitioned traversal, for many more rows than nodes: each split partitions its rows a vector at a time.

Splits are tried on the top 32 bits of each value, and on the value itself only where those are equal.
Groups that have become small finish row by row.
"""
from libc.stdint cimport int64_t

from flarerf._core.memory cimport allocate
from flarerf._core.partition cimport Lanes, in_level_set, partition_by_lanes
from flarerf._core.ranking cimport sortable_bits
from flarerf._core.table cimport Rows, cell
from flarerf._core.traverse.per_row cimport CURSORS, Cursor, advance_to_leaves
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport (
    LANES, count_lanes, gather, lanes_above, load, low_bits, lowest_bit, splat, store, vectors_for, vint, word,
)

cdef enum:
    MIN_GROUP = 20
    MIN_PARTITIONED_ROWS = 512

cdef struct Group:
    const Node* node
    Py_ssize_t start  # Where its rows begin in `members`. They end where the next group's begin.

cdef struct Partitioned:
    Py_ssize_t stride  # The distance from one column of `keys` to the next.
    word* keys         # A number's top bits, which order as signed numbers, or a factor's code from 0.
    word* members      # The rows of the waiting groups, one group after another.
    word* spare
    Lanes* chosen
    Group* groups
    Leaf* leaves       # Per row.


cdef inline word top_bits(double value) noexcept nogil:
    return <word>(sortable_bits(value) >> 32) ^ 0x80000000u


cdef inline int make_partitioned(Partitioned* self, const Rows* rows, list arena) except -1:
    self.stride = rows.count | 16  # Columns then do not share a set of the cache.
    self.keys = <word*>allocate(arena, self.stride * rows.width, sizeof(word))
    self.members = <word*>allocate(arena, rows.count + LANES, sizeof(word))
    self.spare = <word*>allocate(arena, rows.count + 2 * LANES, sizeof(word))
    self.chosen = <Lanes*>allocate(arena, vectors_for(rows.count), sizeof(Lanes))
    self.groups = <Group*>allocate(arena, rows.count + 1, sizeof(Group))
    self.leaves = <Leaf*>allocate(arena, rows.count, sizeof(Leaf))
    return 0


cdef inline void fill_keys(Partitioned* self, const Rows* rows) noexcept nogil:
    cdef Py_ssize_t block, row, column
    cdef bint factor
    for block in range((rows.count + 15) // 16):  # This fills a cache line of each column at a time.
        for column in range(rows.width):
            factor = rows.levels != NULL and rows.levels[column]
            for row in range(16 * block, min(16 * block + 16, rows.count)):
                self.keys[column * self.stride + row] = (
                    <word>cell(rows, row, column) - 1 if factor else top_bits(cell(rows, row, column))
                )


cdef inline Py_ssize_t count_chosen(Lanes* chosen, Py_ssize_t count) noexcept nogil:
    """This also unmarks whatever lies past `count`."""
    cdef Py_ssize_t i, last = vectors_for(count) - 1, total = 0
    chosen[last] &= low_bits(count - last * LANES)
    for i in range(last + 1):
        total += count_lanes(chosen[i])
    return total


cdef inline Py_ssize_t choose_left(
    const Partitioned* self, const Rows* rows, const Node* split, const word* members, Py_ssize_t count
) noexcept nogil:
    cdef const word* keys = self.keys + split.column * self.stride
    cdef Lanes* chosen = self.chosen
    cdef vint found, threshold = splat(top_bits(split.value))
    cdef unsigned int left, equal, lane
    cdef Py_ssize_t i
    if rows.levels != NULL and rows.levels[split.column]:
        for i in range(vectors_for(count)):
            chosen[i] = lanes_above(splat(0), in_level_set(gather(keys, members + i * LANES, 1), <int64_t>split.value))
        return count_chosen(chosen, count)
    for i in range(vectors_for(count)):
        found = gather(keys, members + i * LANES, 1)
        left = lanes_above(threshold, found)
        equal = lanes_above(threshold + 1u, found) ^ left
        while equal:
            lane = lowest_bit(equal)
            left |= <word>(cell(rows, members[i * LANES + lane], split.column) <= split.value) << lane
            equal &= equal - 1
        chosen[i] = left
    return count_chosen(chosen, count)


cdef inline void traverse_partitioned(Partitioned* self, const Rows* rows, const Node* root) noexcept nogil:
    """Fill `self.leaves`. The last group goes first, so whatever is written past its end is of no more use."""
    cdef Cursor cursors[CURSORS]
    cdef Group* group = self.groups
    cdef Leaf* leaves = self.leaves
    cdef const Node* node
    cdef word* members
    cdef Py_ssize_t i, count, left_size, waiting = 0, end = rows.count
    for i in range(rows.count):
        self.members[i] = i
    group[0] = Group(root, 0)
    while end:
        node, members, count = group.node, self.members + group.start, end - group.start
        if node.jump and count >= MIN_GROUP:
            left_size = choose_left(self, rows, node, members, count)
            partition_by_lanes(members, self.chosen, count, members, self.spare)
            for i in range(vectors_for(count - left_size)):
                store(members + left_size + i * LANES, load(self.spare + i * LANES))
            group.node = node + node.jump
            group += left_size > 0
            group[0] = Group(node + node.jump + 1, members + left_size - self.members)
            continue
        if node.jump:
            if waiting + count > CURSORS:
                advance_to_leaves(rows, cursors, waiting, leaves, NULL)
                waiting = 0
            for i in range(count):
                cursors[waiting + i] = Cursor(node, members[i], members[i])
            waiting += count
        else:
            for i in range(count):
                leaves[members[i]] = node
        end = group.start
        group -= end > 0
    advance_to_leaves(rows, cursors, waiting, leaves, NULL)
