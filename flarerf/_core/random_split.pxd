"""The random splits of extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from flarerf._core.bag cimport draw_column
from flarerf._core.stream cimport Stream, next_output, uniform
from flarerf._core.table cimport Rows, cell, is_large, prefetch_row
from flarerf._core.vector cimport LANES, splat, store, vectors_for, word
from flarerf._core.workspace cimport Workspace

cdef struct RandomSplit:
    int column
    double value  # A threshold, or a factor's left levels as bits.


cdef inline double split_numbers(
    double* values, double low, double high, Py_ssize_t size, Stream* stream, word* goes_left
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double share = uniform(stream), threshold = (1 - share) * low + share * high
    threshold = threshold if low <= threshold < high else low
    for i in range(LANES):
        values[size + i] = high
    for i in range(vectors_for(size) * LANES):
        goes_left[i] = 0u - <word>(values[i] <= threshold)
    return threshold


cdef inline uint64_t split_levels(
    const double* codes, int levels, Py_ssize_t size, Stream* stream, word* goes_left
) noexcept nogil:
    """A random set of levels that leaves rows on both sides."""
    cdef uint64_t present = 0, left = 0
    cdef Py_ssize_t i
    for i in range(size):
        present |= <uint64_t>1 << (<int>codes[i] - 1)
    while left & present == 0 or left & present == present:
        left = <uint64_t>next_output(stream) << 32
        left = (left | next_output(stream)) >> (64 - levels)
    for i in range(size):
        goes_left[i] = 0u - <word>((left >> (<int>codes[i] - 1)) & 1)
    store(goes_left + size, splat(0))
    return left


cdef inline bint draw_random_split(
    Workspace* workspace, const word* node_rows, Py_ssize_t size, RandomSplit* split, word* goes_left
) noexcept nogil:
    """Split a column that the node has not tried and that varies in it. False if no such column is left."""
    cdef Rows rows = workspace.table.rows
    cdef double* values = <double*>workspace.space.pairs
    cdef Py_ssize_t i, column
    cdef double value, low, high
    if workspace.pool.taken == 0 and size <= 1024 and is_large(&rows):
        for i in range(size):
            prefetch_row(&rows, node_rows[i])
    while workspace.pool.taken < workspace.pool.count:
        split.column = column = draw_column(&workspace.pool, &workspace.stream)
        low, high = INFINITY, -INFINITY
        for i in range(size):
            values[i] = value = cell(&rows, node_rows[i], column)
            low = min(value, low)
            high = max(value, high)
        if low == high:
            continue
        if rows.levels != NULL and rows.levels[column]:
            split.value = split_levels(values, rows.levels[column], size, &workspace.stream, goes_left)
        else:
            split.value = split_numbers(values, low, high, size, &workspace.stream, goes_left)
        return True
    return False
