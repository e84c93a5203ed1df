"""Routing rows to leaves. Many walks advance together, a level at a time, so none waits on a branch."""
from libc.stdint cimport int64_t

from flarerf._core.table cimport Rows
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport specialised, word

cdef enum:
    WALKS = 512

cdef struct Walk:
    const Node* node
    word row
    word slot  # where its leaf is written

# One column read from other rows, for permutation importance.
cdef struct Shuffle:
    int column
    const word* donors  # per slot


cdef inline specialised advance_all(
    Rows rows, Walk* walks, Py_ssize_t count, Leaf* leaves, bint factors, const Shuffle* shuffle
) noexcept nogil:
    cdef Walk* end = walks + count
    cdef Walk* walk
    cdef Walk* going_on
    cdef const Node* node
    cdef word row, slot, source, donor
    cdef double value
    cdef Py_ssize_t right
    while end != walks:
        going_on = walk = walks
        while walk != end:
            node, row, slot = walk.node, walk.row, walk.slot
            source = row
            if shuffle != NULL:
                donor = shuffle.donors[slot]
                source = donor if node.column == shuffle.column else row
            value = rows.cells[source * rows.width + node.column]
            if factors and rows.levels[node.column]:
                right = ~(<int64_t>node.value >> (<int>value - 1)) & 1
            else:
                right = value > node.value
            node += node.jump + right
            leaves[slot] = node
            going_on[0] = Walk(node, row, slot)
            going_on += node.jump != 0
            walk += 1
        end = going_on


cdef inline void finish_walks(
    const Rows* rows, Walk* walks, Py_ssize_t count, Leaf* leaves, const Shuffle* shuffle
) noexcept nogil:
    """Take walks that stand on split nodes down to their leaves."""
    if rows.levels != NULL:
        advance_all(rows[0], walks, count, leaves, True, shuffle)
    elif shuffle != NULL:
        advance_all(rows[0], walks, count, leaves, False, shuffle)
    else:
        advance_all(rows[0], walks, count, leaves, False, NULL)


cdef inline void find_leaves(
    const Rows* rows, const Node* root, const word* chosen, Py_ssize_t count, Leaf* leaves,
    const Shuffle* shuffle,
) noexcept nogil:
    """The leaf of each chosen row in one tree; `chosen` is NULL for the first `count` rows."""
    cdef Walk walks[WALKS]
    cdef Py_ssize_t start = 0, i, size
    if root.jump == 0:
        for i in range(count):
            leaves[i] = root
        return
    while start < count:
        size = min(count - start, <Py_ssize_t>WALKS)
        for i in range(size):
            walks[i] = Walk(root, chosen[start + i] if chosen != NULL else start + i, start + i)
        finish_walks(rows, walks, size, leaves, shuffle)
        start += size
