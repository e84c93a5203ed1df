"""Sending new rows through a stored forest."""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.descend cimport MIN_DESCENDING_ROWS, Descent, descend, fill_keys, make_descent
from flarerf._core.sweep cimport (
    MAX_BLOCK, MAX_SWEPT_NODES, MAX_SWEPT_ROWS, MIN_SWEPT_ROWS, Sweep, block_rows, make_sweep, place_rows, sweep_block,
    take_tree,
)
from flarerf._core.table cimport Rows
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport LANES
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

cdef enum Route:
    WALKING
    SWEEPING
    DESCENDING

cdef struct Router:
    Route route
    Sweep sweep
    Descent descent


cdef inline void enter_leaves(
    Stored forest, Outcomes out, Py_ssize_t tree, Py_ssize_t first_row, Py_ssize_t count, const Leaf* found
) noexcept nogil:
    cdef Py_ssize_t i
    if out.leaves != NULL:
        for i in range(count):
            out.leaves[(first_row + i) * forest.trees + tree] = found[i] - (forest.nodes + forest.starts[tree])
    elif out.classes:
        for i in range(count):
            out.totals[(first_row + i) * out.classes + <int>found[i].value] += 1
    else:
        for i in range(count):
            out.totals[first_row + i] += found[i].value


cdef inline void walk_trees_together(
    Stored forest, const Rows* rows, Outcomes out, Py_ssize_t first_tree, Py_ssize_t trees
) noexcept nogil:
    """Few rows go down several trees at once; many go down one, in turns, while it is in the cache."""
    cdef Walk walks[WALKS]
    cdef Leaf leaves[WALKS]
    cdef Py_ssize_t tree, i, first_row = 0, count
    while first_row < rows.count:
        count = min(rows.count - first_row, <Py_ssize_t>WALKS)
        for tree in range(trees):
            for i in range(count):
                walks[tree * count + i] = Walk(
                    forest.nodes + forest.starts[first_tree + tree], first_row + i, tree * count + i
                )
        finish_walks(rows, walks, trees * count, leaves, NULL)
        for tree in range(trees):
            enter_leaves(forest, out, first_tree + tree, first_row, count, leaves + tree * count)
        first_row += count


cdef inline void sweep_tree(Stored forest, Sweep* sweep, Outcomes out, Py_ssize_t tree) noexcept nogil:
    cdef const Node* nodes = forest.nodes + forest.starts[tree]
    cdef Leaf leaves[MAX_BLOCK]
    cdef Py_ssize_t first_row = 0
    take_tree(sweep, nodes)
    while first_row < sweep.rows:
        sweep_block(sweep, nodes, first_row, leaves)
        enter_leaves(forest, out, tree, first_row, min(sweep.rows - first_row, block_rows()), leaves)
        first_row += block_rows()


cdef inline int make_router(Router* router, Stored forest, const Rows* rows, list arena) except -1:
    """Sweeping needs small trees, and enough to repay sorting every column. Descending only copies the columns."""
    router.route = WALKING
    if (
        rows.levels == NULL and MIN_SWEPT_ROWS <= rows.count <= MAX_SWEPT_ROWS and forest.trees >= 4 * rows.width
        and forest.starts[forest.trees] <= forest.trees * (LANES * 56)
    ):
        router.route = SWEEPING
        return make_sweep(&router.sweep, rows, arena)
    if LANES > 4 and rows.count >= MIN_DESCENDING_ROWS and 4 * forest.trees >= rows.width:
        router.route = DESCENDING
        return make_descent(&router.descent, rows, arena)
    return 0


cdef inline int route_rows(Stored forest, const Rows* rows, Router* router, Outcomes out, Watch* watch) except -1 nogil:
    cdef Py_ssize_t tree = 0, trees, together = max(WALKS // max(rows.count, 1), 1)
    if router.route == SWEEPING:
        place_rows(&router.sweep, rows)
    elif router.route == DESCENDING:
        fill_keys(&router.descent, rows)
    while tree < forest.trees:
        trees = min(together, forest.trees - tree)  # one, if there are rows enough for the other routes
        if router.route == SWEEPING and forest.starts[tree + 1] - forest.starts[tree] <= MAX_SWEPT_NODES:
            sweep_tree(forest, &router.sweep, out, tree)
        elif router.route == DESCENDING:
            descend(&router.descent, rows, forest.nodes + forest.starts[tree])
            enter_leaves(forest, out, tree, 0, rows.count, router.descent.leaves)
        else:
            walk_trees_together(forest, rows, out, tree, trees)
        note_work(watch, 4 * rows.count * trees)
        tree += trees
    return 0
