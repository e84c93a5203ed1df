"""The search of one regression node: drawing its columns, and sending each by the quickest route that is exact."""
from libc.math cimport INFINITY, fabs

from flarerf._core.argmax cimport Argmax
from flarerf._core.bag cimport draw_column, refill
from flarerf._core.column_sort cimport MAX_NETWORK_ROWS
from flarerf._core.profiler cimport (
    ACROSS_COLUMNS, CLOSE_CALL, EXACT_SCAN, FACTOR, HISTOGRAM, PRESORTED, SEARCH, SORT, SORTED, Profiler, charge,
    count_route, note_work, prefers,
)
from flarerf._core.random_split cimport RandomSplit, draw_random_split
from flarerf._core.regress.across cimport AcrossColumns, make_across_columns, read_column, score_all_columns
from flarerf._core.regress.approximate cimport Histogram, make_histogram, search_histogram, search_levels, search_list
from flarerf._core.regress.exact cimport make_exact, order_slots_by_column, scan_exactly
from flarerf._core.regress.levels cimport Levels
from flarerf._core.regress.node cimport Search, SplitRecord, exact_score, make_search, score_wins
from flarerf._core.table cimport Column, has_few_values
from flarerf._core.vector cimport double_vectors_for, splat, store, word
from flarerf._core.workspace cimport Workspace

cdef enum:
    # Searching one column on its own costs as much as this many steps of a row through DOUBLES columns at once.
    STEPS_PER_DRAWN_COLUMN = 40

cdef struct Splitter:
    Search search
    AcrossColumns across
    Histogram histogram


cdef inline int make_splitter(Splitter* self, const Workspace* workspace, object plan, list arena) except -1:
    make_search(&self.search, plan, workspace.sampler.drawn_count, arena)
    make_across_columns(&self.across, workspace.table, arena)
    cdef Py_ssize_t width = workspace.table.rows.width
    cdef Py_ssize_t numeric = width if plan.levels is None else (plan.levels == 0).sum()
    self.across.max_rows = (workspace.table.row_major_ranks != NULL) * min(
        STEPS_PER_DRAWN_COLUMN * numeric * workspace.mtry // (width * double_vectors_for(width)),
        <Py_ssize_t>MAX_NETWORK_ROWS,
    )
    return make_histogram(&self.histogram, arena)


cdef inline bint search_approximately(Splitter* self, Workspace* workspace, SplitRecord* split) noexcept nogil:
    cdef Search* search = &self.search
    cdef Profiler* profiler = &workspace.profiler
    cdef const Column* column = &workspace.table.columns[split.column]
    cdef Py_ssize_t i, size = search.node.size, length = search.node.list_length
    cdef Levels levels
    if column.levels:
        count_route(profiler, FACTOR)
        return search_levels(&self.histogram, search, column, split, &workspace.stream)
    if search.node.lists != NULL and search.list_of[split.column] >= 0:
        count_route(profiler, PRESORTED)
        return search_list(
            search, column, search.node.lists + search.list_of[split.column] * length, length, column.has_ties, split,
            &workspace.stream,
        )
    if has_few_values(column) and prefers(profiler, HISTOGRAM, column.distinct <= 4 * size):
        count_route(profiler, HISTOGRAM)
        return search_histogram(&self.histogram, search, column, split, &workspace.stream)
    count_route(profiler, SORTED)
    charge(profiler, SEARCH)
    cdef word slot_mask = order_slots_by_column(search, &workspace.space, column, &levels, size, False)
    cdef word* entries = workspace.space.spare
    for i in range(size):
        entries[i] = search.node.rows[workspace.space.ordered[i] & slot_mask] | 1u << search.row_bits
    store(entries + size, splat(0))
    charge(profiler, SORT)
    return search_list(search, column, entries, size, True, split, &workspace.stream)


cdef inline int find_best_split(Splitter* self, Workspace* workspace, SplitRecord* best) except -1 nogil:
    """Returns the column that was drawn last."""
    cdef Search* search = &self.search
    cdef Profiler* profiler = &workspace.profiler
    cdef const Column* column
    cdef Argmax argmax = Argmax(0, 1)
    cdef SplitRecord split = SplitRecord(-1, 0, 0, 0, False, -1, 0, 0)
    cdef bint settled, approximate = search.error < INFINITY and not prefers(profiler, EXACT_SCAN, search.constant)
    cdef bint across = (
        approximate and search.node.size <= MAX_NETWORK_ROWS and workspace.table.row_major_ranks != NULL
        and prefers(profiler, ACROSS_COLUMNS, search.node.size <= self.across.max_rows)
    )
    if across:
        score_all_columns(&self.across, search, workspace.table)
    best[0] = split
    for _ in range(workspace.mtry):
        split.column = draw_column(&workspace.pool, &workspace.stream)
        column = &workspace.table.columns[split.column]
        split.order_matters = column.has_ties | (column.levels > 0)
        if across and not column.levels:
            count_route(profiler, ACROSS_COLUMNS)
            settled = read_column(&self.across, &split, &workspace.stream)
        else:
            settled = approximate and search_approximately(self, workspace, &split)
            note_work(profiler, 2 * search.node.size)
        if not settled:
            if approximate:
                count_route(profiler, CLOSE_CALL)
            scan_exactly(search, workspace, &split)
        if fabs(split.score - best.score) <= split.error + best.error and split.score >= 0:
            make_exact(search, workspace, &split)
            make_exact(search, workspace, best)
            argmax.best = best.score
        if score_wins(&argmax, split.score, &workspace.stream):
            best[0] = split
    refill(&workspace.pool)
    note_work(profiler, 16 * workspace.mtry)
    return split.column


cdef inline int find_random_split(Search* search, Workspace* workspace, SplitRecord* best) except -1 nogil:
    """Take the best of `mtry` random splits, and leave its sides in `workspace.goes_left`."""
    cdef double sums[4]  # There are four on every vector path, so that all paths round alike.
    cdef word* flags = search.ranks
    cdef Py_ssize_t i, j, left_size, size = search.node.size
    cdef double left, score
    cdef RandomSplit split
    best[0] = SplitRecord(-1, 0, 0, 0, False, -1, 0, 0)
    for _ in range(workspace.mtry * (not search.constant)):
        if not draw_random_split(workspace, search.node.rows, size, &split, flags):
            break
        left_size = 0
        for j in range(4):
            sums[j] = 0
        for i in range((size + 3) // 4):
            for j in range(4):
                sums[j] += search.node.ys[4 * i + j] * <int>(flags[4 * i + j] & 1)
                left_size += flags[4 * i + j] & 1
        left = (sums[0] + sums[1]) + (sums[2] + sums[3])
        score = max(exact_score(search, left, search.total - left, left_size), 0.0)
        if score > best.score or best.column < 0:
            best.column, best.score, best.threshold = split.column, score, split.value
            flags, workspace.goes_left = workspace.goes_left, flags
        note_work(&workspace.profiler, size + 16)
    search.ranks = flags
    refill(&workspace.pool)
    return 0
