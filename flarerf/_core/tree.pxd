"""How a tree is held, in growth and in a stored forest."""
from libc.stdint cimport int32_t

from flarerf._core.memory cimport allocate
from flarerf._core.vector cimport LANES, word

# Nodes are in R's order. Children are neighbours and lie after their parent, so every walk ends.
cdef struct Node:
    double value    # A threshold, a factor's left levels as bits, or a leaf's answer: a class from 0, or a mean.
    int32_t column  # It is 0 in a leaf.
    int32_t jump    # The distance from this node to its left child. It is 0 in a leaf.

ctypedef const Node* Leaf

cdef struct Split:
    double gain  # The fall in impurity.
    int column

# One tree, and all that the accumulators need to know about it.
cdef struct Tree:
    Node* nodes
    Py_ssize_t size
    Split* splits         # They are in node order.
    double* means         # In regression, each node's mean of the centred y.
    int32_t* bag_counts   # Per row, the times that it was drawn.
    word* out_of_bag      # The rows that were not drawn, in rising order.
    Py_ssize_t out_of_bag_count
    Leaf* out_of_bag_leaves
    Leaf* test_leaves
    int32_t* used_columns  # With permutation importance, the columns that it splits on, in rising order.
    Py_ssize_t used_count
    double* drops          # Per used column, the loss from shuffling it: by class, and then overall.
    double* row_drops      # Per used column, shuffle and out-of-bag row. It is NULL without local importance.


cdef inline Node* nodes_of(const Node[::1] nodes) except NULL:
    """The first of some nodes that the caller keeps alive."""
    return <Node*>&nodes[0]


cdef inline double running_mean(double mean, double seen, double value) noexcept nogil:
    """R's way of adding one more value to a mean."""
    return (seen * mean + value) / (seen + 1)


cdef inline int make_tree(Tree* tree, object plan, list arena) except -1:
    """`tree` must start zeroed."""
    cdef Py_ssize_t rows = len(plan.x), columns = plan.x.shape[1], nodes = plan.node_limit
    tree.nodes = <Node*>allocate(arena, nodes, sizeof(Node))
    tree.splits = <Split*>allocate(arena, nodes // 2, sizeof(Split))
    tree.bag_counts = <int32_t*>allocate(arena, rows + LANES, sizeof(int32_t))
    tree.out_of_bag = <word*>allocate(arena, rows + LANES, sizeof(word))
    tree.out_of_bag_leaves = <Leaf*>allocate(arena, rows, sizeof(Leaf))
    if not plan.class_count:
        tree.means = <double*>allocate(arena, nodes, sizeof(double))
    if plan.xtest is not None:
        tree.test_leaves = <Leaf*>allocate(arena, len(plan.xtest), sizeof(Leaf))
    if plan.shuffles:
        tree.used_columns = <int32_t*>allocate(arena, columns, sizeof(int32_t))
        tree.drops = <double*>allocate(arena, columns * (plan.class_count + 1), sizeof(double))
    if plan.local_importance:
        tree.row_drops = <double*>allocate(arena, columns * rows * plan.shuffles, sizeof(double))
    return 0


cdef inline Py_ssize_t add_children(
    Tree* tree, Py_ssize_t node, int column, double value, double gain
) noexcept nogil:
    """Make `node` a split with two new leaves. Returns the left one."""
    cdef Py_ssize_t left = tree.size
    tree.nodes[node] = Node(value, column, left - node)
    tree.splits[left // 2] = Split(gain, column)
    tree.nodes[left] = tree.nodes[left + 1] = Node(0, 0, 0)
    tree.size += 2
    return left
