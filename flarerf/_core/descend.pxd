"""Routing many rows through a tree as a group, which each split deals in two a vector at a time.

Splits are tried on the top 32 bits of each value, and on the value itself only where those are equal.
Groups that have become small finish as walks.
"""
from libc.stdint cimport int64_t

from flarerf._core.memory cimport take
from flarerf._core.partition cimport SMALL_SET_WORDS, Lanes, count_chosen, keep_chosen
from flarerf._core.table cimport Rows, cell, sortable_bits
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport (
    LANES, gather, lanes_above, lanes_in_set, load, lowest_bit, splat, store, vectors_for, vint, word,
)
from flarerf._core.walk cimport WALKS, Walk, finish_walks

cdef enum:
    MIN_GROUP = 20
    MIN_DESCENDING_ROWS = 512

cdef struct Group:
    const Node* node
    Py_ssize_t start  # in `members`; it ends where the next group begins

cdef struct Descent:
    Py_ssize_t stride  # from one column of `keys` to the next
    word* keys         # a number's top bits, which order as signed numbers; or a factor's code from 0
    word* members      # the rows of the waiting groups, one group after another
    word* spare
    Lanes* chosen
    Group* groups
    Leaf* leaves       # by row


cdef inline word top_bits(double value) noexcept nogil:
    return <word>(sortable_bits(value) >> 32) ^ 0x80000000u


cdef inline int make_descent(Descent* own, const Rows* rows, list arena) except -1:
    own.stride = rows.count | 16  # so that columns do not share a cache set
    own.keys = <word*>take(arena, own.stride * rows.width, sizeof(word))
    own.members = <word*>take(arena, rows.count, sizeof(word))
    own.spare = <word*>take(arena, rows.count, sizeof(word))
    own.chosen = <Lanes*>take(arena, vectors_for(rows.count), sizeof(Lanes))
    own.groups = <Group*>take(arena, rows.count + 1, sizeof(Group))
    own.leaves = <Leaf*>take(arena, rows.count, sizeof(Leaf))
    return 0


cdef inline void fill_keys(Descent* own, const Rows* rows) noexcept nogil:
    cdef Py_ssize_t block, row, column
    cdef bint factor
    for block in range((rows.count + 15) // 16):  # a cache line of each column at a time
        for column in range(rows.width):
            factor = rows.levels != NULL and rows.levels[column]
            for row in range(16 * block, min(16 * block + 16, rows.count)):
                own.keys[column * own.stride + row] = (
                    <word>cell(rows, row, column) - 1 if factor else top_bits(cell(rows, row, column))
                )


cdef inline Py_ssize_t choose_left(
    const Descent* own, const Rows* rows, const Node* split, const word* members, Py_ssize_t count
) noexcept nogil:
    cdef const word* keys = own.keys + split.column * own.stride
    cdef Lanes* chosen = own.chosen
    cdef word levels[SMALL_SET_WORDS]
    cdef vint found, threshold = splat(top_bits(split.value))
    cdef unsigned int left, equal, lane
    cdef Py_ssize_t i
    if rows.levels != NULL and rows.levels[split.column]:
        for i in range(SMALL_SET_WORDS):
            levels[i] = <int64_t>split.value >> 32 * (i % 2)
        for i in range(vectors_for(count)):
            chosen[i] = lanes_in_set(gather(keys, load(members + i * LANES)), levels, 256)
        return count_chosen(chosen, count)
    for i in range(vectors_for(count)):
        found = gather(keys, load(members + i * LANES))
        left = lanes_above(threshold, found)
        equal = lanes_above(threshold + 1u, found) ^ left
        while equal:
            lane = lowest_bit(equal)
            left |= <word>(cell(rows, members[i * LANES + lane], split.column) <= split.value) << lane
            equal &= equal - 1
        chosen[i] = left
    return count_chosen(chosen, count)


cdef inline void descend(Descent* own, const Rows* rows, const Node* root) noexcept nogil:
    """Fill `own.leaves`. The last group goes first, so whatever is written past its end is of no more use."""
    cdef Walk walks[WALKS]
    cdef Group* group = own.groups
    cdef Leaf* leaves = own.leaves
    cdef const Node* node
    cdef word* members
    cdef Py_ssize_t i, count, left_size, walking = 0, end = rows.count
    for i in range(rows.count):
        own.members[i] = i
    group[0] = Group(root, 0)
    while end:
        node, members, count = group.node, own.members + group.start, end - group.start
        if node.jump and count >= MIN_GROUP:
            left_size = choose_left(own, rows, node, members, count)
            keep_chosen(members, own.chosen, count, members, own.spare)
            for i in range(vectors_for(count - left_size)):
                store(members + left_size + i * LANES, load(own.spare + i * LANES))
            group.node = node + node.jump
            group += left_size > 0
            group[0] = Group(node + node.jump + 1, members + left_size - own.members)
            continue
        if node.jump:
            if walking + count > WALKS:
                finish_walks(rows, walks, walking, leaves, NULL)
                walking = 0
            for i in range(count):
                walks[walking + i] = Walk(node, members[i], members[i])
            walking += count
        else:
            for i in range(count):
                leaves[members[i]] = node
        end = group.start
        group -= end > 0
    finish_walks(rows, walks, walking, leaves, NULL)
