"""How a tree is held, in growth and in a stored forest."""
from libc.stdint cimport int32_t

from flarerf._core.memory cimport take
from flarerf._core.vector cimport word

# Nodes are in R's order. Children are neighbours and lie after their parent, so every walk ends.
cdef struct Node:
    double value    # a threshold, a factor's left levels as bits, or a leaf's answer (class from 0, or mean)
    int32_t column  # 0 in a leaf
    int32_t jump    # from this node to its left child; 0 in a leaf

ctypedef const Node* Leaf

cdef struct Split:
    double gain  # the fall in impurity
    int column

# One tree, and all that the ledger needs to know about it.
cdef struct Tree:
    Node* nodes
    Py_ssize_t size
    Split* splits         # in node order
    double* means         # regression, per node: the centred mean
    int32_t* bag_counts   # per row
    word* out_of_bag      # rows, rising
    Py_ssize_t out_of_bag_count
    Leaf* out_of_bag_leaves
    Leaf* test_leaves
    int32_t* used_columns  # with importance: the columns that it splits on, rising
    Py_ssize_t used_count
    double* drops          # per used column: the loss by class, then overall
    double* row_drops      # per used column, shuffle and out-of-bag row; NULL without local importance


cdef inline int make_tree(Tree* tree, object plan, list arena) except -1:
    """`tree` starts zeroed."""
    cdef Py_ssize_t rows = len(plan.x), columns = plan.x.shape[1], nodes = plan.node_limit
    tree.nodes = <Node*>take(arena, nodes, sizeof(Node))
    tree.splits = <Split*>take(arena, nodes // 2, sizeof(Split))
    tree.bag_counts = <int32_t*>take(arena, rows, sizeof(int32_t))
    tree.out_of_bag = <word*>take(arena, rows, sizeof(word))
    tree.out_of_bag_leaves = <Leaf*>take(arena, rows, sizeof(Leaf))
    if not plan.class_count:
        tree.means = <double*>take(arena, nodes, sizeof(double))
    if plan.xtest is not None:
        tree.test_leaves = <Leaf*>take(arena, len(plan.xtest), sizeof(Leaf))
    if plan.shuffles:
        tree.used_columns = <int32_t*>take(arena, columns, sizeof(int32_t))
        tree.drops = <double*>take(arena, columns * (plan.class_count + 1), sizeof(double))
    if plan.local_importance:
        tree.row_drops = <double*>take(arena, columns * rows * plan.shuffles, sizeof(double))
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
