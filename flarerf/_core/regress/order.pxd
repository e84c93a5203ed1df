"""Putting a regression node's rows in the order of a column."""
from flarerf._core.quicksort cimport r_order, rank_few
from flarerf._core.sort cimport order_slots
from flarerf._core.table cimport MAX_LEVELS, Column, SortSpace
from flarerf._core.vector cimport word

cdef enum:
    FEW_KEYS = 64

# A node's rows of one value.
cdef struct Pool:
    double total  # of y
    double size

# A node: a stretch of the bag, repeats included.
cdef struct Slice:
    word* rows
    Py_ssize_t size
    const word* lists  # NULL, or the same rows in the order of each listed column in turn
    const double* y    # by row, centred
    double total       # size times the running mean, which is how R gets it


cdef inline int few_keys(const Column* column) noexcept nogil:
    """A bound on the keys of a factor, or of a numeric column with few values; else 0."""
    if column.levels:
        return column.levels
    return 1 << column.key_bits if column.has_ties and 1 << column.key_bits <= FEW_KEYS else 0


cdef inline void pool_by_key(const Column* column, const Slice* node, Pool* pools) noexcept nogil:
    cdef const word* keys = column.keys
    cdef const word* rows = node.rows
    cdef const double* y = node.y
    cdef Py_ssize_t i
    cdef Pool* pool
    for i in range(few_keys(column)):
        pools[i] = Pool(0, 0)
    for i in range(node.size):
        pool = pools + keys[rows[i]]
        pool.total += y[rows[i]]
        pool.size += 1


cdef inline void average_pools(const Pool* pools, int count, double* means) noexcept nogil:
    """An absent level gets 0."""
    cdef int i
    for i in range(count):
        means[i] = pools[i].total / max(pools[i].size, 1.0)


cdef inline void find_level_means(const Column* factor, const Slice* node, double* means) noexcept nogil:
    cdef Pool pools[MAX_LEVELS]
    pool_by_key(factor, node, pools)
    average_pools(pools, factor.levels, means)


cdef inline void gather_keys(
    const Column* column, const word* level_ranks, const word* rows, Py_ssize_t count, word* keys
) noexcept nogil:
    cdef const word* own_keys = column.keys
    cdef Py_ssize_t i
    for i in range(count):
        keys[i] = own_keys[rows[i]]
    if column.levels:
        for i in range(count):
            keys[i] = level_ranks[keys[i]]


cdef inline void rank_levels(const Column* column, const Slice* node, double* means, word* ranks) noexcept nogil:
    """A factor's value is its level's mean of y. For a numeric column this does nothing."""
    if column.levels:
        find_level_means(column, node, means)
        rank_few(means, column.levels, ranks)


cdef inline const word* sort_slice(
    const Column* column, const word* level_ranks, const Slice* node, SortSpace* space, bint as_r
) noexcept nogil:
    """The rows in order, with ties as R's sort leaves them or else in any order. `space.ordered` has their slots."""
    cdef word slot_mask = 0xffffffffu
    cdef Py_ssize_t i
    gather_keys(column, level_ranks, node.rows, node.size, space.keys)
    if as_r:
        r_order(space.keys, node.size, space.pairs, space.ordered)
    else:
        slot_mask = order_slots(
            space.keys, node.size, 6 if column.levels else column.key_bits, space.spare, space.ordered
        )
    for i in range(node.size):
        space.spare[i] = node.rows[space.ordered[i] & slot_mask]
    return space.spare
