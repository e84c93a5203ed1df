"""Per-row traversal of a tree as it is stored, for a few rows or for shuffled ones.

The rows advance together, a level at a time, so that none waits on a branch.
"""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.table cimport Rows
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport specialised, word

cdef enum:
    CURSORS = 128  # This many rows advance together.
    STEPS = 3      # They take this many steps before those that have reached a leaf are dropped.

# One row on its way down a tree.
cdef struct Cursor:
    const Node* node
    word row
    word slot  # Where its leaf is to be written.

# For permutation importance, one column is read from other rows.
cdef struct Shuffle:
    int column
    const word* donors  # Per slot, the row to read.


cdef inline const Node* step(const Node* node, const double* cells, const int32_t* levels) noexcept nogil:
    cdef double value = cells[node.column]
    cdef int right
    if levels != NULL and levels[node.column] and node.jump:
        right = ~(<int64_t>node.value >> (<int>value - 1)) & 1
    else:
        right = value > node.value
    return node + <word>(node.jump + min(right, node.jump))  # A leaf stays where it is.


cdef inline specialised advance_all(
    Rows rows, Cursor* cursors, Py_ssize_t count, Leaf* leaves, const int32_t* levels, const Shuffle* shuffle
) noexcept nogil:
    cdef Cursor cursor
    cdef Py_ssize_t i, going_on
    cdef int shuffled = shuffle.column if shuffle != NULL else -1
    cdef const word* donors = shuffle.donors if shuffle != NULL else NULL
    cdef word row, donor
    cdef bint unfinished[CURSORS]
    while count:
        for _ in range(STEPS):
            for i in range(count):
                row = cursors[i].row
                if shuffle != NULL:
                    donor = donors[cursors[i].slot]
                    row ^= (row ^ donor) & (0u - <word>(cursors[i].node.column == shuffled))
                cursors[i].node = step(cursors[i].node, rows.cells + row * rows.width, levels)
        for i in range(count):
            unfinished[i] = cursors[i].node.jump != 0
        going_on = 0
        for i in range(count):
            cursor = cursors[i]
            leaves[cursor.slot] = cursor.node
            cursors[going_on] = cursor
            going_on += unfinished[i]
        count = going_on


cdef inline void advance_to_leaves(
    const Rows* rows, Cursor* cursors, Py_ssize_t count, Leaf* leaves, const Shuffle* shuffle
) noexcept nogil:
    """Take up to CURSORS rows down to their leaves."""
    if rows.levels != NULL:
        advance_all(rows[0], cursors, count, leaves, rows.levels, shuffle)
    elif shuffle != NULL:
        advance_all(rows[0], cursors, count, leaves, NULL, shuffle)
    else:
        advance_all(rows[0], cursors, count, leaves, NULL, NULL)
