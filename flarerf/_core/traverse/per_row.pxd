"""Per-row traversal. Many rows advance together, a level at a time, so that none waits on a branch."""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.table cimport Rows, prefetch_rows
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport clamp, specialised, word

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
    cdef int right = value > node.value, is_factor
    if levels != NULL:
        # Both answers are worked out, since a branch between them would be unpredictable. The limits keep the
        # unused one's conversions defined.
        is_factor = levels[node.column] > 0
        right ^= is_factor & (right ^ <int>~(
            <int64_t>clamp(node.value, 1e16) >> ((<int>clamp(value, 64) - 1) & 63)
        ))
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


cdef inline void find_leaves(
    const Rows* rows, const Node* root, const word* chosen, Py_ssize_t count, Leaf* leaves
) noexcept nogil:
    """Find the leaf of each chosen row in one tree. With `chosen` NULL, these are the first `count` rows."""
    cdef Cursor cursors[CURSORS]
    cdef Py_ssize_t start = 0, i, size
    while start < count:
        size = min(count - start, <Py_ssize_t>CURSORS)
        for i in range(size):
            cursors[i] = Cursor(root, chosen[start + i] if chosen != NULL else start + i, start + i)
        if chosen != NULL:
            prefetch_rows(rows, chosen + start, size)
        advance_to_leaves(rows, cursors, size, leaves, NULL)
        start += size
