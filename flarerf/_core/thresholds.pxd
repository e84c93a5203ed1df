"""The thresholds of numeric splits.

Growth needs only ranks. Thresholds are left until a tree is finished, when the waits for all their scattered cells
can overlap.
"""
from libc.math cimport isfinite

from flarerf._core.memory cimport allocate
from flarerf._core.table cimport Table, value_of_rank
from flarerf._core.tree cimport Node, Tree
from flarerf._core.vector cimport word

# A numeric split, by the ranks on either side of it.
cdef struct RankedSplit:
    Py_ssize_t node
    word low
    word high

cdef struct Thresholds:
    RankedSplit* splits
    Py_ssize_t count


cdef inline int make_thresholds(Thresholds* self, Py_ssize_t nodes, list arena) except -1:
    self.splits = <RankedSplit*>allocate(arena, nodes // 2, sizeof(RankedSplit))
    return 0


cdef inline double midpoint(double low, double high) noexcept nogil:
    """R's threshold. Between adjacent doubles it can round up to `high`, and then does so here too."""
    cdef double middle = 0.5 * (low + high)
    if isfinite(middle):
        return middle
    # R's sum overflows here, and its threshold then separates nothing.
    middle = 0.5 * low + 0.5 * high
    return middle if middle < high else low


cdef inline void defer_threshold(Thresholds* self, Py_ssize_t node, word low, word high) noexcept nogil:
    self.splits[self.count] = RankedSplit(node, low, high)
    self.count += 1


cdef inline void set_thresholds(Thresholds* self, const Table* table, Tree* tree) noexcept nogil:
    cdef RankedSplit split
    cdef Node* node
    cdef Py_ssize_t i
    for i in range(self.count):
        split = self.splits[i]
        node = tree.nodes + split.node
        node.value = midpoint(
            value_of_rank(table, node.column, split.low), value_of_rank(table, node.column, split.high)
        )
    self.count = 0
