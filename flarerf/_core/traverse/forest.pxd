"""Sending new rows through a stored forest."""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.memory cimport allocate
from flarerf._core.profiler cimport (
    BLOCKED, PACKED, PARTITIONED, PER_ROW, Profiler, Route, count_route, note_work, prefers,
)
from flarerf._core.table cimport Rows
from flarerf._core.traverse.blocked cimport (
    MAX_BLOCK, MAX_BLOCKED_NODES, MAX_BLOCKED_ROWS, MIN_BLOCKED_ROWS, Blocked, block_rows, load_tree, make_blocked,
    place_rows, traverse_block,
)
from flarerf._core.traverse.packed cimport PackedTree, make_packed_tree, pack_tree, traverse_packed
from flarerf._core.traverse.partitioned cimport (
    MIN_PARTITIONED_ROWS, Partitioned, fill_keys, make_partitioned, traverse_partitioned,
)
from flarerf._core.traverse.per_row cimport CURSORS, Cursor, advance_to_leaves
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport LANES

cdef enum:
    MIN_PACKED_ROWS = 48

cdef struct Forest:
    const Node* nodes
    const int64_t* starts  # Where each tree begins, and where the last ends.
    Py_ssize_t trees

# Where the outcome of a traversal goes. One of the two arrays is NULL.
cdef struct Outputs:
    double* totals    # Per row, its votes by class, or in regression the sum of its answers in tree order.
    int classes
    int32_t* leaves   # Per row and tree, the leaf's place in that tree.

cdef struct Traversal:
    Route route
    Blocked blocked
    Partitioned partitioned
    PackedTree packed
    Leaf* leaves


cdef inline void write_leaves(
    Forest forest, Outputs out, Py_ssize_t tree, Py_ssize_t first_row, Py_ssize_t count, const Leaf* found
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


cdef inline void traverse_per_row(
    Forest forest, const Rows* rows, Outputs out, Py_ssize_t first_tree, Py_ssize_t trees
) noexcept nogil:
    """Few rows go down several trees at once. Many go down one tree, in turns, while it is in the cache."""
    cdef Cursor cursors[CURSORS]
    cdef Leaf leaves[CURSORS]
    cdef Py_ssize_t tree, i, first_row = 0, count
    while first_row < rows.count:
        count = min(rows.count - first_row, <Py_ssize_t>CURSORS)
        for tree in range(trees):
            for i in range(count):
                cursors[tree * count + i] = Cursor(
                    forest.nodes + forest.starts[first_tree + tree], first_row + i, tree * count + i
                )
        advance_to_leaves(rows, cursors, trees * count, leaves, NULL)
        for tree in range(trees):
            write_leaves(forest, out, first_tree + tree, first_row, count, leaves + tree * count)
        first_row += count


cdef inline void traverse_blocks(Forest forest, Blocked* blocked, Outputs out, Py_ssize_t tree) noexcept nogil:
    cdef const Node* nodes = forest.nodes + forest.starts[tree]
    cdef Leaf leaves[MAX_BLOCK]
    cdef Py_ssize_t first_row = 0
    load_tree(blocked, nodes)
    while first_row < blocked.rows:
        traverse_block(blocked, nodes, first_row, leaves)
        write_leaves(forest, out, tree, first_row, min(blocked.rows - first_row, block_rows()), leaves)
        first_row += block_rows()


cdef inline int make_traversal(
    Traversal* self, Forest forest, const Rows* rows, const Profiler* profiler, list arena
) except -1:
    """Blocks need small trees, and enough of them to repay sorting every column. Packing copies each tree."""
    cdef Py_ssize_t tree, largest = 0
    for tree in range(forest.trees):
        largest = max(largest, forest.starts[tree + 1] - forest.starts[tree])
    self.route = PER_ROW
    if rows.levels == NULL and 0 < rows.count <= MAX_BLOCKED_ROWS and prefers(
        profiler, BLOCKED,
        rows.count >= MIN_BLOCKED_ROWS and forest.trees >= 4 * rows.width
        and forest.starts[forest.trees] <= forest.trees * (LANES * 56),
    ):
        self.route = BLOCKED
        return make_blocked(&self.blocked, rows, arena)
    # Partitions pay while they stay large. Factors slow the packed steps down, so they then pay sooner.
    if prefers(
        profiler, PARTITIONED,
        LANES > 4 and rows.count >= MIN_PARTITIONED_ROWS and 4 * forest.trees >= rows.width
        and rows.count >= largest * (8 if rows.levels == NULL else 1),
    ):
        self.route = PARTITIONED
        return make_partitioned(&self.partitioned, rows, arena)
    # A packed tree's addresses take 32 bits.
    if largest < 1 << 30 and prefers(profiler, PACKED, rows.count >= MIN_PACKED_ROWS and 8 * rows.count >= largest):
        self.route = PACKED
        self.packed = make_packed_tree(largest, arena)
        self.leaves = <Leaf*>allocate(arena, rows.count, sizeof(Leaf))
    return 0


cdef inline int traverse_forest(
    Traversal* self, Forest forest, const Rows* rows, Outputs out, Profiler* profiler
) except -1 nogil:
    cdef Py_ssize_t tree = 0, trees, together = max(CURSORS // max(rows.count, 1), 1) if self.route == PER_ROW else 1
    cdef Py_ssize_t size
    cdef const Node* root
    if self.route == BLOCKED:
        place_rows(&self.blocked, rows)
    elif self.route == PARTITIONED:
        fill_keys(&self.partitioned, rows)
    while tree < forest.trees:
        trees = min(together, forest.trees - tree)
        root, size = forest.nodes + forest.starts[tree], forest.starts[tree + 1] - forest.starts[tree]
        if self.route == BLOCKED and size <= MAX_BLOCKED_NODES:
            count_route(profiler, BLOCKED)
            traverse_blocks(forest, &self.blocked, out, tree)
        elif self.route == PARTITIONED:
            count_route(profiler, PARTITIONED)
            traverse_partitioned(&self.partitioned, rows, root)
            write_leaves(forest, out, tree, 0, rows.count, self.partitioned.leaves)
        elif self.route == PACKED:
            count_route(profiler, PACKED)
            pack_tree(self.packed, root, size, rows.levels)
            traverse_packed(self.packed, rows, root, NULL, rows.count, self.leaves)
            write_leaves(forest, out, tree, 0, rows.count, self.leaves)
        else:
            count_route(profiler, PER_ROW)
            traverse_per_row(forest, rows, out, tree, trees)
        note_work(profiler, 4 * rows.count * trees)
        tree += trees
    return 0
