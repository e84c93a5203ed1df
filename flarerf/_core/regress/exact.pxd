"""R's own arithmetic for a regression column: running sums over the rows, in the order that R's sort gives them."""
from flarerf._core.argmax cimport Argmax
from flarerf._core.profiler cimport EXACT_SCAN, SEARCH, SORT, charge, count_route
from flarerf._core.quicksort cimport r_order
from flarerf._core.regress.levels cimport Levels, average_levels
from flarerf._core.regress.node cimport Search, SplitRecord, exact_score, score_wins, take_rank
from flarerf._core.sort cimport SortSpace, order_slots
from flarerf._core.table cimport Column, gather_ranks, rank_of
from flarerf._core.vector cimport LANES, bit_length, splat, store, word
from flarerf._core.workspace cimport Workspace


cdef inline word order_slots_by_column(
    Search* search, SortSpace* space, const Column* column, Levels* levels, Py_ssize_t needed, bint as_r
) noexcept nogil:
    """Fill `space.ordered` with at least the first `needed` of the node's slots. Returns the mask of a slot."""
    cdef Py_ssize_t i, size = search.node.size
    if column.levels:
        average_levels(levels, search, column)
        for i in range(size):
            space.keys[i] = levels.ranks[search.ranks[i]]
    else:
        gather_ranks(column, search.node.rows, size, space.keys)
    if not as_r:
        return order_slots(space, size, bit_length(column.distinct - 1))
    r_order(space, size, bit_length(column.distinct - 1), needed)
    return 0xffffffffu


cdef inline void order_rows(
    Search* search, Workspace* workspace, const SplitRecord* split, Levels* levels, Py_ssize_t needed
) noexcept nogil:
    """Fill `search.ordered_rows` with the first `needed` rows, in an order that gives R's sums."""
    cdef bint as_r = split.order_matters and not search.constant
    cdef const word* entries
    cdef word* ordered = search.ordered_rows
    cdef word slot_mask, row
    cdef Py_ssize_t i, repeats
    charge(&workspace.profiler, SEARCH)
    if not as_r and search.node.lists != NULL and search.list_of[split.column] >= 0:
        entries = search.node.lists + search.list_of[split.column] * search.node.list_length
        while ordered < search.ordered_rows + needed:
            row, repeats = entries[0] & search.row_mask, entries[0] >> search.row_bits
            store(ordered, splat(row))
            for i in range(LANES, repeats):
                ordered[i] = row
            entries, ordered = entries + 1, ordered + repeats
    else:
        slot_mask = order_slots_by_column(
            search, &workspace.space, &workspace.table.columns[split.column], levels, needed, as_r
        )
        for i in range(needed):
            ordered[i] = search.node.rows[workspace.space.ordered[i] & slot_mask]
    charge(&workspace.profiler, SORT)


cdef inline void make_exact(Search* search, Workspace* workspace, SplitRecord* split) noexcept nogil:
    """Replace an approximate score with R's. It depends only on the rows that go left."""
    cdef Levels levels
    cdef double left = 0, right = search.total
    cdef Py_ssize_t i
    if split.error:
        order_rows(search, workspace, split, &levels, split.left_size)
        for i in range(split.left_size):
            left += search.y[search.ordered_rows[i]]
            right -= search.y[search.ordered_rows[i]]
        split.score, split.error = exact_score(search, left, right, split.left_size), 0


cdef inline void scan_exactly(Search* search, Workspace* workspace, SplitRecord* split) noexcept nogil:
    """Score every candidate of a column as R does."""
    cdef const Column* column = &workspace.table.columns[split.column]
    cdef const word* rows = search.ordered_rows
    cdef word* ranks = search.ranks
    cdef Py_ssize_t i, left_size = 0, size = search.node.size
    cdef double left = 0, right = search.total
    cdef Argmax argmax = Argmax(0, 1)
    cdef Levels levels
    count_route(&workspace.profiler, EXACT_SCAN)
    order_rows(search, workspace, split, &levels, size)
    gather_ranks(column, rows, size, ranks)
    if column.levels:
        for i in range(size):
            ranks[i] = levels.ranks[ranks[i]]
    for i in range(1, size):
        left += search.y[rows[i - 1]]
        right -= search.y[rows[i - 1]]
        if ranks[i - 1] != ranks[i] and score_wins(&argmax, exact_score(search, left, right, i), &workspace.stream):
            left_size = i
    split.score, split.error, split.left_size = argmax.best if ranks[0] != ranks[size - 1] else -1, 0, left_size
    if left_size and column.levels:
        split.threshold_column = -1
        split.threshold = (
            levels.means[rank_of(column, rows[left_size - 1])] + levels.means[rank_of(column, rows[left_size])]
        ) / 2
    elif left_size:
        take_rank(split, ranks[left_size - 1])
