"""The search of one column of a regression node."""
from libc.stdint cimport int32_t

from flarerf._core.contest cimport DOUBLE, Contest, wins
from flarerf._core.memory cimport take
from flarerf._core.quicksort cimport r_order, rank_few
from flarerf._core.sort cimport order_slots
from flarerf._core.table cimport MAX_LEVELS, Column, cell, threshold_between
from flarerf._core.vector cimport word
from flarerf._core.watch cimport SEARCH, SORT, lap
from flarerf._core.workshop cimport Workshop

# A node: a stretch of the bag, repeats included.
cdef struct Slice:
    word* rows
    double* y
    Py_ssize_t size
    double total  # size times the running mean, which is how R gets it

cdef struct Gaps:
    double* left_sums
    double* right_sums
    int32_t* left_sizes
    double* scores
    double level_means[53]  # of the factor that was keyed last; 0 for absent levels
    double held             # R's threshold, which outlives the column that set it


cdef inline int make_gaps(Gaps* gaps, Py_ssize_t count, list arena) except -1:
    gaps.left_sums = <double*>take(arena, count, sizeof(double))
    gaps.right_sums = <double*>take(arena, count, sizeof(double))
    gaps.left_sizes = <int32_t*>take(arena, count, sizeof(int32_t))
    gaps.scores = <double*>take(arena, count, sizeof(double))
    return 0


cdef inline void find_level_means(const Column* factor, Slice node, double* means) noexcept nogil:
    cdef int32_t counts[MAX_LEVELS]
    cdef Py_ssize_t i
    cdef word level
    for i in range(factor.levels):
        means[i] = counts[i] = 0
    for i in range(node.size):
        level = factor.keys[node.rows[i]]
        means[level] += node.y[i]
        counts[level] += 1
    for i in range(factor.levels):
        means[i] /= max(counts[i], 1)


cdef inline void gather_keys(Gaps* gaps, const Column* column, Slice node, word* keys) noexcept nogil:
    """Keys that sort as the slice's values do; a factor's value is its level's mean of y."""
    cdef word ranks[MAX_LEVELS]
    cdef const word* own_keys = column.keys
    cdef Py_ssize_t i
    for i in range(node.size):
        keys[i] = own_keys[node.rows[i]]
    if column.levels:
        find_level_means(column, node, gaps.level_means)
        rank_few(gaps.level_means, column.levels, ranks)
        for i in range(node.size):
            keys[i] = ranks[keys[i]]


cdef inline bint ties_differ(Slice node, const word* keys, const word* ordered, word mask) noexcept nogil:
    """Whether tied values have different y, so that their order changes the rounding of the sums."""
    cdef Py_ssize_t i
    cdef word a, b
    for i in range(1, node.size):
        a, b = ordered[i - 1] & mask, ordered[i] & mask
        if (keys[a] == keys[b]) & (node.y[a] != node.y[b]):
            return True
    return False


cdef inline Py_ssize_t score_gaps(
    Gaps* gaps, Slice node, const word* keys, const word* ordered, word mask
) noexcept nogil:
    """Score the gaps between different values. Returns how many there are."""
    cdef double* left_sums = gaps.left_sums
    cdef double* right_sums = gaps.right_sums
    cdef int32_t* left_sizes = gaps.left_sizes
    cdef double* scores = gaps.scores
    cdef double left = 0, right = node.total, size = node.size, unsplit = node.total * node.total / node.size
    cdef word slot = ordered[0] & mask, key = keys[slot], next_key
    cdef Py_ssize_t i, count = 0
    for i in range(1, node.size):
        left += node.y[slot]
        right -= node.y[slot]
        left_sums[count] = left
        right_sums[count] = right
        left_sizes[count] = i
        slot = ordered[i] & mask
        next_key = keys[slot]
        count += next_key != key
        key = next_key
    for i in range(count):
        scores[i] = (
            left_sums[i] * left_sums[i] / left_sizes[i]
            + right_sums[i] * right_sums[i] / (size - left_sizes[i])
            - unsplit
        )
    return count


cdef inline double search_column(Gaps* gaps, Workshop* shop, Slice node, int c) noexcept nogil:
    """Run the column's own contest and return its best score, or -1 if its values are all equal."""
    cdef const Column* column = &shop.table.columns[c]
    cdef word* keys = shop.space.keys
    cdef word* ordered = shop.space.ordered
    cdef word mask = 0xffffffffu
    gather_keys(gaps, column, node, keys)
    if not column.levels:
        mask = order_slots(keys, node.size, column.key_bits, shop.space.spare, ordered)
    if column.levels or (column.has_ties and ties_differ(node, keys, ordered, mask)):
        r_order(keys, node.size, shop.space.pairs, ordered)
    lap(&shop.watch, SORT)

    cdef Py_ssize_t i, taken = -1, count = score_gaps(gaps, node, keys, ordered, mask)
    cdef Contest contest = Contest(0, 1)
    for i in range(count):
        taken = i if wins(&contest, gaps.scores[i], &shop.stream, DOUBLE) else taken
    cdef word low, high
    if taken >= 0:
        low = node.rows[ordered[gaps.left_sizes[taken] - 1] & mask]
        high = node.rows[ordered[gaps.left_sizes[taken]] & mask]
        if column.levels:
            gaps.held = (gaps.level_means[column.keys[low]] + gaps.level_means[column.keys[high]]) / 2
        else:
            gaps.held = threshold_between(cell(&shop.table.rows, low, c), cell(&shop.table.rows, high, c))
    lap(&shop.watch, SEARCH)
    return contest.best if count else -1
