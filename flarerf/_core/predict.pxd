"""Sending new rows through a stored forest."""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.table cimport Rows
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.walk cimport WALKS, Walk, finish_walks
from flarerf._core.watch cimport Watch, note_work

cdef struct Stored:
    const Node* nodes
    const int64_t* starts  # where each tree begins, and where the last ends
    Py_ssize_t trees

# Where a walk's outcome goes: one of the two is NULL.
cdef struct Outcomes:
    double* totals    # rows x classes of votes; in regression, each row's sum over the trees in order
    int classes
    int32_t* leaves   # rows x trees: the leaf's place in its tree


cdef inline void walk_tile(
    Stored forest, const Rows* rows, Outcomes out, Py_ssize_t first_tree, Py_ssize_t trees,
    Py_ssize_t first_row, Py_ssize_t count,
) noexcept nogil:
    cdef Walk walks[WALKS]
    cdef Leaf leaves[WALKS]
    cdef const Node* root
    cdef const Leaf* found = leaves
    cdef Py_ssize_t tree, i, slot = 0, started = 0
    for tree in range(first_tree, first_tree + trees):
        root = forest.nodes + forest.starts[tree]
        for i in range(count):
            leaves[slot] = root
            walks[started] = Walk(root, first_row + i, slot)
            started += root.jump != 0
            slot += 1
    finish_walks(rows, walks, started, leaves, NULL)
    for tree in range(first_tree, first_tree + trees):
        if out.leaves != NULL:
            for i in range(count):
                out.leaves[(first_row + i) * forest.trees + tree] = found[i] - (forest.nodes + forest.starts[tree])
        elif out.classes:
            for i in range(count):
                out.totals[(first_row + i) * out.classes + <int>found[i].value] += 1
        else:
            for i in range(count):
                out.totals[first_row + i] += found[i].value
        found += count


cdef inline int walk_forest(Stored forest, const Rows* rows, Outcomes out, Watch* watch) except -1 nogil:
    """A few rows go down many trees at once; many rows go down one tree while it is in the cache."""
    cdef Py_ssize_t tile_rows = min(max(rows.count, 1), <Py_ssize_t>WALKS), tile_trees = WALKS // tile_rows
    cdef Py_ssize_t tree = 0, row
    while tree < forest.trees:
        row = 0
        while row < rows.count:
            walk_tile(
                forest, rows, out, tree, min(tile_trees, forest.trees - tree), row, min(tile_rows, rows.count - row)
            )
            row += tile_rows
        note_work(watch, 4 * rows.count * tile_trees)
        tree += tile_trees
    return 0
