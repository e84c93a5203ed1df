"""The random splits of extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""
from libc.stdint cimport uint64_t

from flarerf._core.bag cimport draw_column
from flarerf._core.stream cimport next_output, uniform
from flarerf._core.table cimport Rows, cell
from flarerf._core.vector cimport count_bits, word
from flarerf._core.workshop cimport Workshop

cdef struct Cut:
    int column
    double value  # as in a Node


cdef inline bint cut_numbers(double* values, Py_ssize_t size, Workshop* shop, Cut* cut, word* left) noexcept nogil:
    cdef double lows[4]
    cdef double highs[4]
    cdef Py_ssize_t i, j
    for j in range(4):  # four at a time, in step with the copies of the first value that follow the last
        lows[j] = highs[j] = values[size + j] = values[0]
    for i in range((size + 3) // 4):
        for j in range(4):
            lows[j] = min(values[4 * i + j], lows[j])
            highs[j] = max(values[4 * i + j], highs[j])
    cdef double low = min(lows[0], lows[1], lows[2], lows[3]), high = max(highs[0], highs[1], highs[2], highs[3]), share
    if low == high:
        return False
    share = uniform(&shop.stream)
    cdef double threshold = (1 - share) * low + share * high
    cut.value = threshold = threshold if low <= threshold < high else low
    for i in range((size + 7) & ~7):  # whole vectors leave no slow tail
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
    return True


cdef inline bint draw_cut(
    Workshop* shop, const word* words, int row_shift, Py_ssize_t size, Cut* cut, word* left
) noexcept nogil:
    """Cut a column that the node has not tried and that varies in it; false if none is left.

    `left` gets 1 for each row that goes left and 0 for the others.
    """
    cdef Rows rows = shop.table.rows
    cdef double* values = <double*>shop.space.pairs
    cdef Py_ssize_t i, column
    while shop.pool.taken < shop.pool.count:
        cut.column = column = draw_column(&shop.pool, &shop.stream)
        for i in range(size):
            values[i] = cell(&rows, words[i] >> row_shift, column)
        if rows.levels != NULL and rows.levels[column]:
            if cut_levels(values, size, shop, cut, left):
                return True
        elif cut_numbers(values, size, shop, cut, left):
            return True
    return False
