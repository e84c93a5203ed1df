"""Labelling a tree's leaves.

R does this after the growth, in node order, by an argmax over each leaf's class totals. Here a leaf's argmax is
worked out while its totals are at hand, and only its draws are left until the end.
"""
from libc.stdint cimport int32_t, int64_t

from flarerf._core.argmax cimport SINGLE, Argmax, ArgmaxResult, class_argmax, settle_ties, tie_wins
from flarerf._core.classify.node cimport NodeRows, class_stride
from flarerf._core.memory cimport allocate
from flarerf._core.stream cimport Stream, skip
from flarerf._core.tree cimport Tree

cdef enum:
    EMPTY = -1  # This stands in for the count of ties in a leaf without rows.

cdef struct Leaves:
    # Per node. A split has no draws. In a tied leaf, `first` is where its classes begin in `tied_labels`.
    ArgmaxResult* results
    int32_t* tied_labels
    Py_ssize_t tied_count


cdef inline int make_leaves(Leaves* self, Py_ssize_t nodes, Py_ssize_t rows, list arena) except -1:
    self.results = <ArgmaxResult*>allocate(arena, nodes, sizeof(ArgmaxResult))
    self.tied_labels = <int32_t*>allocate(arena, rows, sizeof(int32_t))
    return 0


cdef inline void note_pure_leaf(Leaves* self, Tree* tree, Py_ssize_t node, int label) noexcept nogil:
    """Each class before its own ties at 0 and uses a draw."""
    tree.nodes[node].value = label
    self.results[node] = ArgmaxResult(0, 0, label + 1)


cdef inline void note_leaf(Leaves* self, Tree* tree, const NodeRows* leaf) noexcept nogil:
    cdef ArgmaxResult result = class_argmax(leaf.totals, class_stride(leaf.class_count))
    cdef int k = 0, first = result.first
    while leaf.counts[k] == 0:
        k += 1
    result.draws += leaf.labels[k] - k  # The classes that the node has left out come before its first too.
    result.first = self.tied_count
    self.results[leaf.node] = result
    tree.nodes[leaf.node].value = leaf.labels[first]
    if result.ties:
        for k in range(first, leaf.class_count):
            if leaf.totals[k] == leaf.totals[first]:
                self.tied_labels[self.tied_count] = leaf.labels[k]
                self.tied_count += 1


cdef inline void note_empty_leaf(Leaves* self, Tree* tree, Py_ssize_t node, const NodeRows* parent) noexcept nogil:
    """Its draws may take no class, and R then has no answer. Here it keeps its parent's first heaviest class."""
    tree.nodes[node].value = parent.labels[class_argmax(parent.totals, parent.class_count).first]
    self.results[node] = ArgmaxResult(0, EMPTY, 0)


cdef inline void draw_labels(Leaves* self, Tree* tree, int classes, Stream* stream) noexcept nogil:
    cdef ArgmaxResult result
    cdef Argmax argmax
    cdef int64_t unread = 0
    cdef Py_ssize_t node, k
    for node in range(tree.size):
        result = self.results[node]
        if result.ties == 0:
            unread += result.draws
            continue
        skip(stream, unread)
        unread = 0
        if result.ties != EMPTY:
            tree.nodes[node].value = self.tied_labels[result.first + settle_ties(result, stream, SINGLE)]
            continue
        argmax = Argmax(0, 1)
        for k in range(classes):
            if tie_wins(&argmax, stream, SINGLE):
                tree.nodes[node].value = k
    skip(stream, unread)
    self.tied_count = 0
