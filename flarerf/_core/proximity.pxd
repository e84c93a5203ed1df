"""Counting, for pairs of rows, the trees in which they share a leaf."""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.profiler cimport Profiler, note_work

# For every tree, its rows grouped by leaf. A negative leaf leaves the row out of that tree.
cdef struct LeafGroups:
    Py_ssize_t trees
    Py_ssize_t rows
    Py_ssize_t slots   # Each tree has this many starts: its highest leaf number, plus 3.
    int32_t* starts    # Per tree and leaf, where its rows begin among the tree's members. They must start zeroed.
    int32_t* members   # Per tree, its rows.


cdef inline void group_by_leaf(LeafGroups* groups, const int32_t* leaves_by_tree) noexcept nogil:
    cdef Py_ssize_t tree, i
    cdef const int32_t* leaves
    cdef int32_t* starts
    for tree in range(groups.trees):
        leaves = leaves_by_tree + tree * groups.rows
        starts = groups.starts + tree * groups.slots
        for i in range(groups.rows):
            starts[leaves[i] + 2] += leaves[i] >= 0
        for i in range(1, groups.slots):
            starts[i] += starts[i - 1]
        for i in range(groups.rows):
            if leaves[i] >= 0:
                groups.members[tree * groups.rows + starts[leaves[i] + 1]] = i
                starts[leaves[i] + 1] += 1


cdef inline int count_partners(
    const LeafGroups* groups, const int32_t* leaves, double* shared, Profiler* profiler
) except -1 nogil:
    """Fill one row of the result, which stays in the cache while all trees add to it."""
    cdef Py_ssize_t tree, i
    cdef const int32_t* bounds
    cdef const int32_t* members
    cdef int64_t pairs = 0
    for tree in range(groups.trees):
        if leaves[tree] >= 0:
            bounds = groups.starts + tree * groups.slots + leaves[tree]
            members = groups.members + tree * groups.rows
            for i in range(bounds[0], bounds[1]):
                shared[members[i]] += 1
            pairs += bounds[1] - bounds[0]
    return note_work(profiler, pairs + 4 * groups.trees)
