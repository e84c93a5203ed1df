"""Growing one regression tree, breadth first as R does."""
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from flarerf._core.bag cimport draw_bag
from flarerf._core.memory cimport allocate
from flarerf._core.partition cimport count_flags, mark_left_rows, partition, partition_doubles
from flarerf._core.profiler cimport BAG, PARTITION, PRESORTED, SEARCH, charge, enter_node, leave_nodes, prefers
from flarerf._core.regress.exact cimport make_exact, order_slots_by_column
from flarerf._core.regress.levels cimport Levels, average_levels
from flarerf._core.regress.means cimport find_means
from flarerf._core.regress.node cimport LOOKED_UP_ROWS, NodeRows, Search, SplitRecord, begin_search
from flarerf._core.regress.presorted cimport Presorted, list_root, make_presorted, partition_lists
from flarerf._core.regress.search cimport Splitter, find_best_split, find_random_split, make_splitter
from flarerf._core.table cimport Column, Table, cell, prefetch_row_major, value_of_rank
from flarerf._core.thresholds cimport defer_threshold, midpoint, set_thresholds
from flarerf._core.tree cimport Node, Tree, add_children
from flarerf._core.vector cimport LANES, splat, store, word
from flarerf._core.workspace cimport Workspace

cdef struct RegressionTreeBuilder:
    Splitter splitter
    Presorted presorted
    bint keeps_gains
    NodeRows* nodes
    # The rows and y of one depth are read while those of the next are written.
    word* rows[2]
    double* ys[2]
    Py_ssize_t next_depth  # Which of the two is being written.
    Py_ssize_t used        # How much of it has been.


cdef inline int make_regression_tree_builder(
    RegressionTreeBuilder* self, const Workspace* workspace, object plan, list arena
) except -1:
    cdef Py_ssize_t i, size = workspace.sampler.drawn_count, room = size + (size // 2 + 2) * LANES
    make_splitter(&self.splitter, workspace, plan, arena)
    make_presorted(&self.presorted, workspace, plan, arena)
    self.keeps_gains = not plan.predictions_only
    self.nodes = <NodeRows*>allocate(arena, workspace.node_limit, sizeof(NodeRows))
    for i in range(2):
        self.rows[i] = <word*>allocate(arena, room, sizeof(word))
        self.ys[i] = <double*>allocate(arena, room + LOOKED_UP_ROWS, sizeof(double))
    return 0


cdef inline double mark_sides(
    Search* search, Workspace* workspace, Py_ssize_t node, const SplitRecord* best
) noexcept nogil:
    """Fill `workspace.goes_left` by R's rule, value <= threshold. Returns the node's value, unless deferred."""
    cdef const Table* table = workspace.table
    cdef const Column* column = &table.columns[best.column]
    cdef const word* rows = search.node.rows
    cdef word* goes_left = workspace.goes_left
    cdef Py_ssize_t i, size = search.node.size
    cdef word high
    cdef double threshold = best.threshold
    cdef uint64_t stored_left = 0, sent_left = 0
    cdef Levels levels
    if best.threshold_column >= 0:
        high = mark_left_rows(&table.columns[best.threshold_column], rows, size, best.low, 0, goes_left)
        if best.threshold_column == best.column and not column.has_adjacent:
            defer_threshold(&workspace.thresholds, node, best.low, high)
            return 0
        threshold = midpoint(
            value_of_rank(table, best.threshold_column, best.low), value_of_rank(table, best.threshold_column, high)
        )
    if column.levels:
        average_levels(&levels, search, column)
        for i in range(column.levels):  # R stores one set of levels, but sends the node's rows by another.
            stored_left |= <uint64_t>(levels.means[i] < threshold) << i
            sent_left |= <uint64_t>(levels.means[i] <= threshold) << i
        mark_left_rows(column, rows, size, 0, sent_left, goes_left)
        return stored_left
    # The threshold is an earlier column's, or a midpoint that may have rounded up to the higher value.
    for i in range(size):
        goes_left[i] = 0u - <word>(cell(&table.rows, rows[i], best.column) <= threshold)
    store(goes_left + size, splat(0))
    return threshold


cdef inline void look_up_ys(const Search* search, NodeRows* node) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(node.size):
        node.ys[i] = search.y[node.rows[i]]


cdef inline void fill_empty_side(
    Search* search, Workspace* workspace, NodeRows* children, int last_drawn
) noexcept nogil:
    """If no row goes right, R moves the last one there. If none goes left, it drops the last and takes a stray row."""
    cdef NodeRows node = search.node
    cdef Levels levels
    if workspace.goes_left[0]:
        memcpy(children[0].rows, node.rows, (node.size - 1) * sizeof(word))
        children[1].rows[0] = node.rows[node.size - 1]
    else:
        order_slots_by_column(search, &workspace.space, &workspace.table.columns[last_drawn], &levels, 1, True)
        children[0].rows[0] = workspace.sampler.drawn[node.start + workspace.space.ordered[0]]
        memcpy(children[1].rows, node.rows, (node.size - 1) * sizeof(word))
    look_up_ys(search, children)
    look_up_ys(search, children + 1)


cdef inline void split_node(
    RegressionTreeBuilder* self, Workspace* workspace, Tree* tree, Py_ssize_t parent, const SplitRecord* best,
    int last_drawn,
) noexcept nogil:
    cdef Search* search = &self.splitter.search
    cdef NodeRows node = search.node
    cdef double value = best.threshold if workspace.random_splits else mark_sides(search, workspace, parent, best)
    cdef NodeRows* children = self.nodes + add_children(tree, parent, best.column, value, best.score)
    cdef Py_ssize_t sent_left = count_flags(workspace.goes_left, node.size)
    cdef Py_ssize_t left_size = min(max(sent_left, 1), node.size - 1)
    cdef word* rows = self.rows[self.next_depth] + self.used
    cdef double* ys = self.ys[self.next_depth] + self.used
    children[0] = NodeRows(rows, ys, left_size, node.start, NULL, 0)
    children[1] = NodeRows(
        rows + left_size + LANES, ys + left_size + LANES, node.size - left_size, node.start + left_size, NULL, 0
    )
    self.used += node.size + LANES
    if left_size != sent_left:
        fill_empty_side(search, workspace, children, last_drawn)
        return
    partition(node.rows, workspace.goes_left, node.size, children[0].rows, children[1].rows)
    partition_doubles(node.ys, workspace.goes_left, node.size, children[0].ys, children[1].ys)
    if node.lists != NULL and prefers(
        &workspace.profiler, PRESORTED, max(left_size, node.size - left_size) > self.splitter.across.max_rows
    ):
        partition_lists(&self.presorted, search, workspace.goes_left, children, children + 1)


cdef inline int draw_root(RegressionTreeBuilder* self, Workspace* workspace, Tree* tree) except -1 nogil:
    cdef Py_ssize_t size = workspace.sampler.drawn_count
    draw_bag(&workspace.sampler, tree.bag_counts, &workspace.stream, &workspace.profiler)
    memcpy(self.rows[0], workspace.sampler.drawn, size * sizeof(word))
    self.nodes[0] = NodeRows(self.rows[0], self.ys[0], size, 0, NULL, 0)
    look_up_ys(&self.splitter.search, self.nodes)
    self.next_depth = 0
    list_root(&self.presorted, &self.splitter.search, workspace, tree.bag_counts, self.nodes)
    tree.nodes[0] = Node(0, 0, 0)
    tree.size = 1
    charge(&workspace.profiler, BAG)
    return 0


cdef inline int grow_regression_tree(RegressionTreeBuilder* self, Workspace* workspace, Tree* tree) except -1 nogil:
    cdef Search* search = &self.splitter.search
    cdef Py_ssize_t node = 0, depth_end = 0
    cdef Py_ssize_t across_rows = self.splitter.across.max_rows
    cdef bint prefetches = workspace.table.columns[0].row_major_rows
    cdef int last_drawn = 0
    cdef SplitRecord best
    draw_root(self, workspace, tree)
    while node < tree.size and tree.size < workspace.node_limit:
        if node == depth_end:
            depth_end = tree.size
            find_means(self.nodes, node, depth_end, tree.means)
            self.next_depth, self.used = 1 - self.next_depth, 0
            self.presorted.unused = self.presorted.depths[self.next_depth]
        if prefetches and node + 2 < tree.size and workspace.nodesize < self.nodes[node + 2].size <= across_rows:
            prefetch_row_major(workspace.table, self.nodes[node + 2].rows, self.nodes[node + 2].size)
        if self.nodes[node].size > workspace.nodesize or node == 0:
            begin_search(search, self.nodes + node, tree.means[node])
            enter_node(&workspace.profiler, search.node.size, workspace.mtry)
            if workspace.random_splits:
                find_random_split(search, workspace, &best)
            else:
                last_drawn = find_best_split(&self.splitter, workspace, &best)
            if self.keeps_gains:
                make_exact(search, workspace, &best)
            charge(&workspace.profiler, SEARCH)
            if best.column >= 0:
                split_node(self, workspace, tree, node, &best, last_drawn)
                charge(&workspace.profiler, PARTITION)
        node += 1
    find_means(self.nodes, depth_end, tree.size, tree.means)
    leave_nodes(&workspace.profiler)
    set_thresholds(&workspace.thresholds, workspace.table, tree)
    for node in range(tree.size):
        if tree.nodes[node].jump == 0:
            tree.nodes[node].value = tree.means[node]
    return 0
