"""The search of one node: drawing its columns, and sending each by the quickest route that is exact."""
from libc.stdint cimport int64_t

from flarerf._core.argmax cimport Argmax
from flarerf._core.bag cimport draw_column, refill
from flarerf._core.classify.across cimport (
    ApproximateLanes, enter_approximate_column, make_approximate_lanes, score_approximately,
)
from flarerf._core.classify.across_exact cimport (
    MAX_EXACT_ROWS, ExactLanes, enter_exact_column, make_exact_lanes, score_exactly,
)
from flarerf._core.classify.buckets cimport MIN_BUCKETED_ROWS, Buckets, search_buckets
from flarerf._core.classify.candidates cimport FIELDS
from flarerf._core.classify.counts cimport (
    MAX_COUNTED_CLASSES, MAX_PAIRED_CLASSES, has_narrow_counts, scan_entries, scan_histogram,
)
from flarerf._core.classify.exact cimport add_weights, plain_rows, scan_exactly, score_of_left_totals
from flarerf._core.classify.factor cimport FactorSearch, make_factor_search, search_factor
from flarerf._core.classify.histogram cimport Histogram, fill_histogram, make_histogram
from flarerf._core.classify.node cimport HALF_WORD, MAX_EXACT_PRODUCT, Search, SplitRecord, make_search
from flarerf._core.classify.sorted_rows cimport entries_fit, sort_entries
from flarerf._core.classify.tagged_rows cimport MAX_TAGGED_CLASSES, MAX_TAGGED_REPEATS, TaggedRows, tag_rows
from flarerf._core.classify.two_values cimport search_two_values
from flarerf._core.column_sort cimport MAX_NETWORK_ROWS, rows_worth_sorting_across
from flarerf._core.memory cimport allocate
from flarerf._core.partition cimport keep_flagged
from flarerf._core.profiler cimport (
    ACROSS_COLUMNS, ACROSS_EXACT, BUCKETS, CLOSE_CALL, EXACT_SCAN, HISTOGRAM, PRESORTED, SORTED, TWO_VALUES,
    Profiler, Route, count_route, note_work, prefers,
)
from flarerf._core.random_split cimport RandomSplit, draw_random_split
from flarerf._core.table cimport BINS, Column, Table, has_few_values
from flarerf._core.vector cimport LANES, double_vectors_for, vectors_for, word
from flarerf._core.workspace cimport Workspace

cdef enum:
    # Up to this many steps of a row through DOUBLES columns, exact scores cost less than the close calls of floats.
    # With unit weights, twice as many do.
    MAX_EXACT_STEPS = 24
    MIN_COUNTED_ROWS = 17   # Fewer rows are sorted within a vector or two.
    MAX_BINS_PER_ROW = 4    # Beyond this, scanning empty bins costs more than sorting the rows.

cdef struct Splitter:
    Search search
    Py_ssize_t across_rows
    Py_ssize_t exact_rows
    word* sorted_items
    ApproximateLanes approximate_lanes
    ExactLanes exact_lanes
    Histogram histogram
    Buckets buckets
    FactorSearch factor


cdef inline int make_splitter(Splitter* self, const Workspace* workspace, object plan, list arena) except -1:
    cdef Py_ssize_t rows = workspace.table.rows.count, lanes = vectors_for(workspace.table.rows.width) * LANES
    make_search(&self.search, plan, arena)
    if workspace.table.row_major_ranks != NULL:
        self.sorted_items = <word*>allocate(arena, lanes * MAX_NETWORK_ROWS, sizeof(word))
        make_approximate_lanes(&self.approximate_lanes, lanes, arena)
        make_exact_lanes(&self.exact_lanes, lanes, arena)
    self.exact_rows = MAX_EXACT_STEPS // double_vectors_for(workspace.table.rows.width)
    self.search.candidate_sums = <word*>allocate(
        arena, (min(rows, <Py_ssize_t>HALF_WORD) + LANES) * <int>FIELDS, sizeof(word)
    )
    make_histogram(&self.histogram, plan.class_count, rows, arena)
    if plan.levels is not None:
        make_factor_search(&self.factor, plan.class_count, rows, arena)
    return 0


cdef inline void survey_columns(Splitter* self, const Workspace* workspace) noexcept nogil:
    """Note what the ranking has found out about the columns."""
    cdef const Table* table = workspace.table
    cdef Py_ssize_t c, numeric = 0, many_valued = 0
    self.across_rows, self.exact_lanes.has_ties = 0, False
    if table.row_major_ranks == NULL:
        return
    for c in range(table.rows.width):
        numeric += table.columns[c].levels == 0
        many_valued += table.columns[c].distinct > BINS // 2
        self.exact_lanes.has_ties |= table.columns[c].has_ties & table.orders_ties
    self.across_rows = rows_worth_sorting_across(table.rows.width, workspace.mtry, numeric, many_valued)


cdef inline bint search_by_counts(Splitter* self, Workspace* workspace, int column) noexcept nogil:
    """False if no route by counts is valid."""
    cdef Search* search = &self.search
    cdef Profiler* profiler = &workspace.profiler
    cdef const Column* own = &workspace.table.columns[column]
    cdef Py_ssize_t size = search.node.size, classes = search.node.class_count
    if not search.countable or prefers(profiler, EXACT_SCAN, False):
        return False
    if search.node.lists != NULL:
        count_route(profiler, PRESORTED)
        scan_entries(search, workspace, column, search.node.lists + column * size, size - 1, NULL)
    elif own.distinct <= 2 and has_narrow_counts(search) and prefers(profiler, TWO_VALUES, True):
        count_route(profiler, TWO_VALUES)
        search_two_values(search, own, column, &workspace.stream)
    elif has_few_values(own) and classes <= MAX_COUNTED_CLASSES and prefers(
        profiler, HISTOGRAM, size >= MIN_COUNTED_ROWS and own.distinct <= MAX_BINS_PER_ROW * size
    ):
        count_route(profiler, HISTOGRAM)
        fill_histogram(&self.histogram, search, own.bins, 0, own.distinct, False)
        scan_histogram(search, workspace, column, self.histogram.counters, self.histogram.stride)
    elif not entries_fit(search, own) or (classes > MAX_COUNTED_CLASSES and not has_narrow_counts(search)):
        return False
    elif not has_few_values(own) and classes <= MAX_PAIRED_CLASSES and prefers(
        profiler, BUCKETS, size >= MIN_BUCKETED_ROWS
    ):
        count_route(profiler, BUCKETS)
        search_buckets(&self.buckets, &self.histogram, search, workspace, column)
    else:
        count_route(profiler, SORTED)
        if sort_entries(search, workspace, own, search.node.rows, search.node.payloads, size, True):
            scan_entries(search, workspace, column, workspace.space.ordered, size - 1, NULL)
    return True


cdef inline void search_numeric(Splitter* self, Workspace* workspace, int column) noexcept nogil:
    cdef Search* search = &self.search
    cdef SplitRecord best = search.best
    cdef Argmax argmax = search.argmax
    cdef int64_t position = workspace.stream.position
    search.close_call = False
    if search_by_counts(self, workspace, column) and not search.close_call:
        return
    if search.close_call:
        count_route(&workspace.profiler, CLOSE_CALL)
        search.best, search.argmax, workspace.stream.position = best, argmax, position
    scan_exactly(search, workspace, column)


cdef inline Route score_all_columns(Splitter* self, Workspace* workspace) noexcept nogil:
    """Returns the route that has scored them, or EXACT_SCAN if they are to be searched one by one."""
    cdef Search* search = &self.search
    cdef const Table* table = workspace.table
    cdef Py_ssize_t size = search.node.size
    cdef TaggedRows rows
    if size > MAX_NETWORK_ROWS or table.row_major_ranks == NULL or search.node.lists != NULL:
        return EXACT_SCAN
    if search.node.class_count > MAX_TAGGED_CLASSES or not search.countable:
        return EXACT_SCAN
    cdef bint narrow = has_narrow_counts(search), worthwhile = size <= self.across_rows
    if size <= MAX_EXACT_ROWS and prefers(
        &workspace.profiler, ACROSS_EXACT, worthwhile and (size <= self.exact_rows * (1 + search.unit) or not narrow)
    ) and tag_rows(&rows, search, table.rows.width, <int>MAX_TAGGED_REPEATS if search.unit else MAX_EXACT_PRODUCT):
        search.sorted_items = self.sorted_items
        score_exactly(&self.exact_lanes, search, table, &rows)
        return ACROSS_EXACT
    if narrow and prefers(&workspace.profiler, ACROSS_COLUMNS, worthwhile) and tag_rows(
        &rows, search, table.rows.width, MAX_TAGGED_REPEATS
    ):
        search.sorted_items = self.sorted_items
        score_approximately(&self.approximate_lanes, search, table, &rows)
        return ACROSS_COLUMNS
    return EXACT_SCAN


cdef inline int find_best_split(Splitter* self, Workspace* workspace) except -1 nogil:
    cdef Search* search = &self.search
    cdef const Column* columns = workspace.table.columns
    cdef bint factors = workspace.table.rows.levels != NULL
    cdef Route scored = score_all_columns(self, workspace)
    cdef int column
    self.factor.has_row_weights = False
    for _ in range(workspace.mtry):
        column = draw_column(&workspace.pool, &workspace.stream)
        search.argmax.tie_count = 1
        if factors and columns[column].levels:
            search_factor(&self.factor, search, workspace, column)
        elif scored == EXACT_SCAN:
            search_numeric(self, workspace, column)
        else:
            count_route(&workspace.profiler, scored)
            if scored == ACROSS_EXACT:
                enter_exact_column(&self.exact_lanes, search, column, &workspace.stream)
            elif not enter_approximate_column(&self.approximate_lanes, search, column, &workspace.stream):
                count_route(&workspace.profiler, CLOSE_CALL)
                scan_exactly(search, workspace, column)
            continue
        note_work(&workspace.profiler, search.node.size + 16)
    refill(&workspace.pool)
    return note_work(&workspace.profiler, 16 * workspace.mtry)


cdef inline int find_random_split(Search* search, Workspace* workspace) except -1 nogil:
    """Take the best of `mtry` random splits, and leave its sides in `workspace.goes_left`."""
    cdef Py_ssize_t left_size, size = search.node.size
    cdef RandomSplit split
    cdef double score
    for _ in range(workspace.mtry):
        if not draw_random_split(workspace, search.node.rows, size, &split, search.ranks):
            break
        left_size = keep_flagged(search.node.payloads, search.ranks, size, search.chosen_payloads)
        add_weights(search, plain_rows(search, search.chosen_payloads, left_size), search.left)
        score = score_of_left_totals(search, search.left)
        if score > search.argmax.best:
            search.argmax.best = score
            search.best = SplitRecord(split.column, 0, split.value, 0)
            search.ranks, workspace.goes_left = workspace.goes_left, search.ranks
        note_work(&workspace.profiler, size + 16)
    refill(&workspace.pool)
    return 0
