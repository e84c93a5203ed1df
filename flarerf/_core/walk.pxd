"""Routing rows to leaves. Many walks advance together, a level at a time, so none waits on a branch."""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.table cimport Rows, prefetch_rows
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport specialised, word

cdef enum:
    WALKS = 128
    STEPS = 3  # taken before finished walks are weeded out

cdef struct Walk:
    const Node* node
    word row
    word slot  # where its leaf is written

# One column read from other rows, for permutation importance.
cdef struct Shuffle:
    int column
    const word* donors  # per slot


cdef inline const Node* step(const Node* node, const double* cells, const int32_t* levels) noexcept nogil:
    cdef double value = cells[node.column]
    cdef int right
    if levels != NULL and levels[node.column] and node.jump:
        right = ~(<int64_t>node.value >> (<int>value - 1)) & 1
    else:
        right = value > node.value
    return node + <word>(node.jump + min(right, node.jump))  # a leaf stays put


cdef inline specialised advance_all(
    Rows rows, Walk* walks, Py_ssize_t count, Leaf* leaves, const int32_t* levels, const Shuffle* shuffle
) noexcept nogil:
    cdef Walk walk
    cdef Py_ssize_t i, going_on
    cdef int shuffled = shuffle.column if shuffle != NULL else -1
    cdef const word* donors = shuffle.donors if shuffle != NULL else NULL
    cdef word row, donor
    cdef bint unfinished[WALKS]
    while count:
        for _ in range(STEPS):
            for i in range(count):
                row = walks[i].row
                if shuffle != NULL:
                    donor = donors[walks[i].slot]
                    row ^= (row ^ donor) & (0u - <word>(walks[i].node.column == shuffled))
                walks[i].node = step(walks[i].node, rows.cells + row * rows.width, levels)
        for i in range(count):
            unfinished[i] = walks[i].node.jump != 0
        going_on = 0
        for i in range(count):
            walk = walks[i]
            leaves[walk.slot] = walk.node
            walks[going_on] = walk
            going_on += unfinished[i]
        count = going_on


cdef inline void finish_walks(
    const Rows* rows, Walk* walks, Py_ssize_t count, Leaf* leaves, const Shuffle* shuffle
) noexcept nogil:
    """Take walks down to their leaves."""
    if rows.levels != NULL:
        advance_all(rows[0], walks, count, leaves, rows.levels, shuffle)
    elif shuffle != NULL:
        advance_all(rows[0], walks, count, leaves, NULL, shuffle)
    else:
        advance_all(rows[0], walks, count, leaves, NULL, NULL)


cdef inline void find_leaves(
    const Rows* rows, const Node* root, const word* chosen, Py_ssize_t count, Leaf* leaves
) noexcept nogil:
    """The leaf of each chosen row in one tree; `chosen` is NULL for the first `count` rows."""
    cdef Walk walks[WALKS]
    cdef Py_ssize_t start = 0, i, size
    while start < count:
        size = min(count - start, <Py_ssize_t>WALKS)
        for i in range(size):
            walks[i] = Walk(root, chosen[start + i] if chosen != NULL else start + i, start + i)
        if chosen != NULL:
            prefetch_rows(rows, chosen + start, 0, size)
        finish_walks(rows, walks, size, leaves, NULL)
        start += size
