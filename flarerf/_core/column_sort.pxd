"""Sorting a small node by LANES columns at once, one column to a lane.

Each of the node's rows is one vector of ranks, read from the table's row-major copy. A sorting network over
those vectors sorts every lane, with no branch and no move between lanes. It is Batcher's odd-even merge sort.
"""
from flarerf._core.vector cimport LANES, load, maximum, minimum, specialised, store, vint, word

cdef enum:
    MAX_NETWORK_ROWS = 64
    TAG_BITS = 8  # A sorted item is a rank above a tag that stands for its row.


cdef inline specialised order_two(vint* low, vint* high) noexcept nogil:
    low[0], high[0] = minimum(low[0], high[0]), maximum(low[0], high[0])


# Each of these merges two sorted halves of the vectors v[0], v[step], v[2 * step] and so on.

cdef inline specialised merge_4(vint* v, int step) noexcept nogil:
    order_two(v, v + 2 * step)
    order_two(v + step, v + 3 * step)
    finish_merge(v, step, 4)


cdef inline specialised merge_8(vint* v, int step) noexcept nogil:
    merge_4(v, 2 * step)
    merge_4(v + step, 2 * step)
    finish_merge(v, step, 8)


cdef inline specialised merge_16(vint* v, int step) noexcept nogil:
    merge_8(v, 2 * step)
    merge_8(v + step, 2 * step)
    finish_merge(v, step, 16)


cdef inline specialised merge_32(vint* v, int step) noexcept nogil:
    merge_16(v, 2 * step)
    merge_16(v + step, 2 * step)
    finish_merge(v, step, 32)


cdef inline specialised finish_merge(vint* v, int step, int count) noexcept nogil:
    cdef int i
    for i in range(1, count // 2):
        order_two(v + (2 * i - 1) * step, v + 2 * i * step)


cdef inline specialised sort_4(vint* v) noexcept nogil:
    order_two(v, v + 1)
    order_two(v + 2, v + 3)
    merge_4(v, 1)


cdef inline specialised sort_8(vint* v) noexcept nogil:
    sort_4(v)
    sort_4(v + 4)
    merge_8(v, 1)


cdef inline specialised sort_block(
    const word* ranks, const word* row_starts, const word* tags, word* ordered, int size
) noexcept nogil:
    """Sort 4, 8 or 16 rows in registers."""
    cdef vint v[16]
    cdef int i
    for i in range(size):
        v[i] = (load(ranks + row_starts[i]) << <int>TAG_BITS) | tags[i]
    if size == 4:
        sort_4(v)
    else:
        sort_8(v)
    if size == 16:
        sort_8(v + 8)
        merge_16(v, 1)
    for i in range(size):
        store(ordered + i * LANES, v[i])


cdef inline void sort_across_columns(
    const word* ranks, const word* row_starts, const word* tags, Py_ssize_t size, word* ordered
) noexcept nogil:
    """Fill `ordered`, which must be aligned, with a vector for each row.

    `ranks` points at the first of the columns in the table's first row, and `row_starts` count from there. Up to
    the next power of two, and at least 4, the tags past `size` must have all bits set, so that they sort last.
    """
    cdef vint* v = <vint*>ordered
    cdef Py_ssize_t i, blocks = 1 if size <= 16 else 2 if size <= 32 else 4
    if size <= 4:
        sort_block(ranks, row_starts, tags, ordered, 4)
    elif size <= 8:
        sort_block(ranks, row_starts, tags, ordered, 8)
    else:
        for i in range(blocks):
            sort_block(ranks, row_starts + 16 * i, tags + 16 * i, ordered + 16 * i * LANES, 16)
        for i in range(blocks // 2):
            merge_32(v + 32 * i, 1)
        if blocks == 4:
            for i in range(2):
                merge_32(v + i, 2)
            finish_merge(v, 1, 64)
