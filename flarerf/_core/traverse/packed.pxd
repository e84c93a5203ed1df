"""Packed traversal, for many rows: the tree is first copied into a form in which a step needs no test for a leaf.

Rows advance side by side, so that none waits on a branch, and a new row takes the place of each that finishes.
"""
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from flarerf._core.memory cimport allocate
from flarerf._core.table cimport Rows, is_large, prefetch_row
from flarerf._core.tree cimport Leaf, Node
from flarerf._core.vector cimport specialised, word

cdef enum:
    GROUP = 12     # This many rows keep their nodes in registers.
    ACTIVE = 192   # This many are under way at once.
    STEPS = 6      # They take this many steps before those that have reached a leaf are replaced.

# A node's address counts 8-byte words from the root, which the processor can scale for free.
cdef struct PackedNode:
    double value  # A threshold, or in its bits the codes that go right. No row goes right from a leaf.
    word column
    word left     # The address of the left child, or a leaf's own.

ctypedef uint64_t* PackedTree


cdef inline PackedTree make_packed_tree(Py_ssize_t nodes, list arena) except NULL:
    return <PackedTree>allocate(arena, nodes, sizeof(PackedNode))


cdef inline uint64_t bits_of_double(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    return bits


cdef inline void pack_tree(PackedTree tree, const Node* nodes, Py_ssize_t size, const int32_t* levels) noexcept nogil:
    cdef PackedNode* packed = <PackedNode*>tree
    cdef uint64_t bits, is_split
    cdef Py_ssize_t i
    for i in range(size):
        is_split = 0 - <uint64_t>(nodes[i].jump != 0)
        bits = (bits_of_double(nodes[i].value) & is_split) | (bits_of_double(INFINITY) & ~is_split)
        if levels != NULL and levels[nodes[i].column]:
            bits = ~<uint64_t>nodes[i].value << 1 if is_split else 0
        memcpy(&packed[i].value, &bits, sizeof(bits))
        packed[i].column, packed[i].left = nodes[i].column, 2 * (i + nodes[i].jump)


cdef inline size_t step(PackedTree tree, size_t address, const double* cells, const int32_t* levels) noexcept nogil:
    cdef const PackedNode* node = <PackedNode*>(tree + address)
    cdef double value = cells[node.column]
    cdef size_t right = value > node.value
    if levels != NULL:
        # Both answers are worked out, as a branch between them would be unpredictable. Adding 2^52 to a factor's
        # code puts it in the lowest bits.
        right ^= <size_t>(levels[node.column] > 0) & (
            right ^ (bits_of_double(node.value) >> (bits_of_double(value + 4503599627370496.0) & 63))
        )
    return node.left + 2 * right


cdef inline specialised advance_rows(
    PackedTree tree, Rows rows, const Node* root, const word* chosen, Py_ssize_t count, Leaf* leaves,
    const int32_t* levels,
) noexcept nogil:
    cdef size_t addresses[ACTIVE + GROUP]
    cdef const double* cells[ACTIVE + GROUP]
    cdef word slots[ACTIVE]
    cdef size_t held[GROUP]
    cdef size_t address
    cdef Py_ssize_t group, i, j, active = 0, started = 0, going_on
    cdef bint prefetches = is_large(&rows)
    while active or started < count:
        going_on = min(ACTIVE - active, count - started)
        for i in range(going_on):
            addresses[active + i], slots[active + i] = 0, started + i
            cells[active + i] = rows.cells + (chosen[started + i] if chosen != NULL else started + i) * rows.width
        active, started = active + going_on, started + going_on
        for i in range(GROUP):
            addresses[active + i], cells[active + i] = 0, rows.cells
        for group in range((active + GROUP - 1) // GROUP):
            if prefetches:
                # The rows that are about to start are asked for a few at a time, so that no request is dropped.
                j = (going_on * GROUP + active - 1) // active
                for i in range(started + group * j, min(started + (group + 1) * j, count)):
                    prefetch_row(&rows, chosen[i] if chosen != NULL else i)
            for j in range(GROUP):
                held[j] = addresses[group * GROUP + j]
            for _ in range(STEPS):
                for j in range(GROUP):
                    held[j] = step(tree, held[j], cells[group * GROUP + j], levels)
            for j in range(GROUP):
                addresses[group * GROUP + j] = held[j]
        going_on = 0
        for i in range(active):
            address = addresses[i]
            leaves[slots[i]] = root + address // 2
            addresses[going_on], cells[going_on], slots[going_on] = address, cells[i], slots[i]
            going_on += (<PackedNode*>(tree + address)).left != address
        active = going_on


cdef inline void traverse_packed(
    PackedTree tree, const Rows* rows, const Node* root, const word* chosen, Py_ssize_t count, Leaf* leaves
) noexcept nogil:
    """Find the leaf of each chosen row, among the nodes from `root`. With `chosen` NULL, these are the first rows."""
    if rows.levels != NULL:
        advance_rows(tree, rows[0], root, chosen, count, leaves, rows.levels)
    else:
        advance_rows(tree, rows[0], root, chosen, count, leaves, NULL)
