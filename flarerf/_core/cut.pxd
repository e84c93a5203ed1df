"""The random splits of extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from flarerf._core.bag cimport draw_column
from flarerf._core.stream cimport next_output, uniform
from flarerf._core.table cimport Rows, cell, prefetch_rows
from flarerf._core.vector cimport LANES, count_bits, splat, store, vectors_for, word
from flarerf._core.workshop cimport Workshop

cdef struct Cut:
    int column
    double value  # as in a Node


cdef inline bint cut_numbers(
    double* values, double low, double high, Py_ssize_t size, Workshop* shop, Cut* cut, word* left
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double share
    if low == high:
        return False
    share = uniform(&shop.stream)
    cdef double threshold = (1 - share) * low + share * high
    cut.value = threshold = threshold if low <= threshold < high else low
    for i in range(LANES):
        values[size + i] = high
    for i in range(vectors_for(size) * LANES):
        left[i] = values[i] <= threshold
    return True


cdef inline bint cut_levels(const double* codes, Py_ssize_t size, Workshop* shop, Cut* cut, word* left) noexcept nogil:
    cdef uint64_t present = 0, levels = 0
    cdef Py_ssize_t i
    for i in range(size):
        present |= <uint64_t>1 << (<int>codes[i] - 1)
    if count_bits(present) < 2:
        return False
    while levels & present == 0 or levels & present == present:
        levels = <uint64_t>next_output(&shop.stream) << 32
        levels = (levels | next_output(&shop.stream)) >> (64 - shop.table.rows.levels[cut.column])
    cut.value = levels
    for i in range(size):
        left[i] = (levels >> (<int>codes[i] - 1)) & 1
    store(left + size, splat(0))
    return True


cdef inline bint draw_cut(
    Workshop* shop, const word* words, int row_shift, Py_ssize_t size, Cut* cut, word* left
) noexcept nogil:
    """Cut a column that the node has not tried and that varies in it; false if none is left.

    `left` gets 1 for each row that goes left and 0 for the others, up to the end of a vector.
    """
    cdef Rows rows = shop.table.rows
    cdef double* values = <double*>shop.space.pairs
    cdef Py_ssize_t i, column
    cdef double value, low, high
    if shop.pool.taken == 0:
        prefetch_rows(&rows, words, row_shift, size)
    while shop.pool.taken < shop.pool.count:
        cut.column = column = draw_column(&shop.pool, &shop.stream)
        low, high = INFINITY, -INFINITY
        for i in range(size):
            values[i] = value = cell(&rows, words[i] >> row_shift, column)
            low = min(value, low)
            high = max(value, high)
        if rows.levels != NULL and rows.levels[column]:
            if cut_levels(values, size, shop, cut, left):
                return True
        elif cut_numbers(values, low, high, size, shop, cut, left):
            return True
    return False
