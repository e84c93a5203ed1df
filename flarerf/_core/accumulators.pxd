"""Adding finished trees, in order, to the arrays of a `flarerf.forest.buffers.OutputBuffers`."""
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from flarerf._core.memory cimport doubles_of, int32s_of, int64s_of
from flarerf._core.stream cimport Stream
from flarerf._core.tally cimport Tally, average_answers, count_votes, make_tally
from flarerf._core.tree cimport Node, Tree, nodes_of

cdef struct Accumulators:
    PyObject* buffers
    Py_ssize_t trees        # How many have been added.
    int classes             # It is 0 in regression.
    int shuffles
    double centre           # It is added to the stored means of a regression tree.
    Tally out_of_bag
    Tally test
    double* impurity        # Per column, the sum of its splits' gains.
    double* drop_sums       # Per column, the permutation importance by class and then overall.
    double* drop_squares
    double* row_drops       # Columns by rows, or NULL without local importance.
    int32_t* bag_counts     # Trees by rows, or NULL if bags are not kept.
    int64_t* tree_starts    # It is NULL if trees are not kept.
    Node* nodes
    double* means
    Py_ssize_t node_room


cdef inline int make_accumulators(Accumulators* self, object buffers, object plan, list arena) except -1:
    """`self` must start zeroed."""
    cdef Py_ssize_t rows = len(plan.x), columns = plan.x.shape[1], trees = buffers.ntree
    self.buffers = <PyObject*>buffers
    self.classes = plan.class_count
    self.shuffles = plan.shuffles
    self.centre = plan.centre
    make_tally(&self.out_of_bag, buffers.out_of_bag, plan, trees, arena)
    if buffers.test is not None:
        make_tally(&self.test, buffers.test, plan, trees, arena)
    self.impurity = doubles_of(buffers.impurity, columns)
    self.drop_sums = doubles_of(buffers.drop_sums, (self.shuffles > 0) * columns * (self.classes + 1))
    self.drop_squares = doubles_of(buffers.drop_squares, (self.shuffles > 0) * columns * (self.classes + 1))
    self.row_drops = doubles_of(buffers.row_drops, columns * rows)
    self.bag_counts = int32s_of(buffers.bag_counts, trees * rows)
    self.tree_starts = int64s_of(buffers.tree_starts, trees + 1)
    return 0


cdef inline void add_answers(Accumulators* self, const Tree* tree, Stream* stream) noexcept nogil:
    cdef Tally* out_of_bag = &self.out_of_bag
    cdef Tally* test = &self.test
    if self.classes:
        if test.rows:
            count_votes(test, self.trees, NULL, tree.test_leaves, test.rows, stream)
        count_votes(out_of_bag, self.trees, tree.out_of_bag, tree.out_of_bag_leaves, tree.out_of_bag_count, stream)
    else:
        average_answers(test, self.trees, NULL, tree.test_leaves, test.rows)
        average_answers(out_of_bag, self.trees, tree.out_of_bag, tree.out_of_bag_leaves, tree.out_of_bag_count)


cdef inline void add_drops(Accumulators* self, const Tree* tree) noexcept nogil:
    cdef Py_ssize_t used, column, k, i, width = self.classes + 1
    cdef const double* row_drops = tree.row_drops
    cdef double drop
    for used in range(tree.used_count):
        column = tree.used_columns[used]
        for k in range(width):
            drop = tree.drops[used * width + k]
            self.drop_sums[column * width + k] += drop
            self.drop_squares[column * width + k] += drop * drop
        if row_drops != NULL:
            for _ in range(self.shuffles):
                for i in range(tree.out_of_bag_count):
                    self.row_drops[column * self.out_of_bag.rows + tree.out_of_bag[i]] += row_drops[i]
                row_drops += tree.out_of_bag_count


cdef inline int make_room(Accumulators* self, Py_ssize_t nodes) except -1 with gil:
    buffers = <object>self.buffers
    buffers.reserve(nodes, self.trees + 1)
    self.node_room = len(buffers.nodes)
    self.nodes = nodes_of(buffers.nodes)
    self.means = doubles_of(buffers.node_means, self.node_room)
    return 0


cdef inline int keep_tree(Accumulators* self, const Tree* tree) except -1 nogil:
    cdef Py_ssize_t i, start = self.tree_starts[self.trees]
    if start + tree.size > self.node_room:
        make_room(self, start + tree.size)
    memcpy(self.nodes + start, tree.nodes, tree.size * sizeof(Node))
    self.tree_starts[self.trees + 1] = start + tree.size
    if not self.classes:
        for i in range(tree.size):
            self.means[start + i] = tree.means[i] + self.centre
            self.nodes[start + i].value = tree.nodes[i].value if tree.nodes[i].jump else self.means[start + i]
    return 0


cdef inline int add_tree(Accumulators* self, const Tree* tree) except -1 nogil:
    """Add all but the tree's answers, which come earlier because they use draws, and move on to the next tree."""
    cdef Py_ssize_t i, rows = self.out_of_bag.rows
    for i in range(tree.size // 2):
        self.impurity[tree.splits[i].column] += tree.splits[i].gain
    add_drops(self, tree)
    if self.bag_counts != NULL:
        memcpy(self.bag_counts + self.trees * rows, tree.bag_counts, rows * sizeof(int32_t))
    if self.tree_starts != NULL:
        keep_tree(self, tree)
    self.trees += 1
    return 0
