"""The search of one node: drawing its columns, and sending each the quickest way that is exact."""
from flarerf._core.bag cimport draw_column, refill
from flarerf._core.classify.buckets cimport (
    MIN_BINNED_ROWS, Buckets, begin_buckets, count_into_buckets, make_buckets, next_bucket, open_buckets,
    rows_in_open_buckets,
)
from flarerf._core.classify.entries cimport PACKED, PRESORTED, Entries, add_weights, row_shift, sort_packed, sort_plain
from flarerf._core.classify.factor cimport RANDOM_SETS, LevelSums, search_factor
from flarerf._core.classify.scan cimport (
    Run, Search, begin_search, copy_totals, make_search, scan_column, score_of_left,
)
from flarerf._core.classify.screen cimport (
    MAX_SUMMED_CLASSES, Screen, begin_screen, make_screen, raise_top, screen_run,
)
from flarerf._core.cut cimport Cut, draw_cut
from flarerf._core.memory cimport take
from flarerf._core.partition cimport keep_flagged
from flarerf._core.table cimport BINS, MAX_LEVELS, Column
from flarerf._core.vector cimport LANES, lanes_above, load, splat, vectors_for, word
from flarerf._core.watch cimport SEARCH, SORT, lap, note_work
from flarerf._core.workshop cimport Workshop

cdef struct Searcher:
    Search search
    Screen screen
    Buckets buckets
    LevelSums level_sums
    word* sorted_lists[2]  # the leader keeps one while the next column is sorted into the other
    word* free_list
    double leader_before[8]


cdef inline int make_searcher(Searcher* own, const Entries* entries, Py_ssize_t rows, list arena) except -1:
    make_search(&own.search, entries, arena)
    make_screen(&own.screen, entries, rows, arena)
    make_buckets(&own.buckets, rows, arena)
    own.level_sums.by_level = <double*>take(arena, MAX_LEVELS * entries.classes.count, sizeof(double))
    own.level_sums.by_set = <double*>take(arena, RANDOM_SETS * entries.classes.count, sizeof(double))
    own.sorted_lists[0] = <word*>take(arena, rows, sizeof(word))
    own.sorted_lists[1] = own.free_list = <word*>take(arena, rows, sizeof(word))
    return 0


cdef inline Run sorted_run(
    Searcher* own, Workshop* shop, int column, const word* rows, Py_ssize_t count
) noexcept nogil:
    cdef const Entries* entries = own.search.entries
    lap(&shop.watch, SEARCH)
    if entries.layout == PACKED:
        sort_packed(entries, &shop.table.columns[column], rows, count, shop.space.spare, own.free_list)
    else:
        sort_plain(&shop.table.columns[column], rows, count, &shop.space, own.free_list)
    lap(&shop.watch, SORT)
    return Run(column, own.free_list, count, NULL)


cdef inline Py_ssize_t entries_below(const Run* run, word key, int key_shift) noexcept nogil:
    cdef Py_ssize_t low = 0, span = run.count + 1, half
    while span > 1:
        half = span // 2
        low += half * (run.entries[low + half - 1] >> key_shift < key)
        span -= half
    return low


cdef inline void screen_open_buckets(Searcher* own, Workshop* shop, int column, const word* block) noexcept nogil:
    cdef Search* search = &own.search
    cdef const Buckets* buckets = &own.buckets
    cdef Py_ssize_t count = rows_in_open_buckets(buckets, block, search.size, shop.chosen, shop.space.keys)
    cdef Run rest = sorted_run(own, shop, column, shop.space.keys, count), run = rest
    cdef const word* bin_starts = shop.table.columns[column].bin_starts
    cdef double before[MAX_SUMMED_CLASSES]
    cdef int k, first, end = 0
    while rest.count:
        first = next_bucket(buckets, end, True)
        end = next_bucket(buckets, first, False)
        for k in range(MAX_SUMMED_CLASSES):
            before[k] = buckets.running[k * BINS + first] - buckets.draws[k * BINS + first]
        run = Run(column, rest.entries, rest.count, &before[0])
        if end < buckets.count:
            run.count = entries_below(&rest, bin_starts[end << buckets.shift], search.entries.key_shift)
        if run.count > 1:
            screen_run(&own.screen, search, &run, &shop.stream)
        if search.leader.before == before:
            copy_totals(own.leader_before, before, MAX_SUMMED_CLASSES)
            search.leader.before = own.leader_before
        rest.entries += run.count
        rest.count -= run.count


cdef inline int cut_node(
    Searcher* own, Workshop* shop, const double* totals, const word* block, Py_ssize_t size
) except -1 nogil:
    """Take the best of `mtry` random cuts, and leave its left rows marked in `shop.chosen`."""
    cdef Search* search = &own.search
    cdef word* goes_left = own.sorted_lists[0]
    cdef word* leader_left = own.sorted_lists[1]
    cdef word* left_rows = shop.space.spare
    cdef Py_ssize_t i
    cdef double score
    cdef Cut cut
    begin_search(search, totals, size)
    for _ in range(shop.mtry):
        if not draw_cut(shop, block, row_shift(search.entries), size, &cut, goes_left):
            break
        copy_totals(search.left, NULL, search.stride)
        add_weights(search.entries, left_rows, keep_flagged(block, goes_left, size, left_rows), search.left)
        score = score_of_left(search, search.left)
        if score > search.contest.best:
            search.contest.best = score
            search.leader = Run(cut.column, NULL, 0, NULL)
            search.value = cut.value
            goes_left, leader_left = leader_left, goes_left
        note_work(&shop.watch, size + 16)
    refill(&shop.pool)
    for i in range(vectors_for(size)):
        shop.chosen[i] = lanes_above(load(leader_left + i * LANES), splat(0))
    return 0


cdef inline int search_node(
    Searcher* own, Workshop* shop, const double* totals, const word* block, Py_ssize_t size
) except -1 nogil:
    cdef Search* search = &own.search
    cdef const Entries* entries = search.entries
    cdef const Column* columns = shop.table.columns
    cdef bint factors = shop.table.rows.levels != NULL
    cdef Run run
    cdef int column
    begin_search(search, totals, size)
    cdef bint screened = begin_screen(&own.screen, search)
    cdef bint bucketed = screened and entries.layout == PACKED and size >= MIN_BINNED_ROWS
    bucketed &= not own.screen.weighted and entries.classes.count <= MAX_SUMMED_CLASSES
    if bucketed:
        begin_buckets(&own.buckets, &own.screen, search)
    for _ in range(shop.mtry):
        column = draw_column(&shop.pool, &shop.stream)
        search.contest.turns = 1
        if entries.layout == PRESORTED:
            run = Run(column, block + column * size, size, NULL)
        else:
            note_work(&shop.watch, size)
            if factors and columns[column].levels:
                search_factor(search, &own.level_sums, column, &columns[column], block, &shop.stream)
                raise_top(&own.screen, search.contest.best)
                continue
            if search.leader.column >= 0 and own.free_list <= search.leader.entries < own.free_list + size:
                own.free_list = own.sorted_lists[own.free_list == own.sorted_lists[0]]
            if bucketed:
                count_into_buckets(&own.buckets, entries, columns[column].bins, block, size)
                if not open_buckets(&own.buckets, &own.screen, search):
                    continue
                if search.whole:  # otherwise R's sums depend on the order of all the rows
                    screen_open_buckets(own, shop, column, block)
                    continue
            run = sorted_run(own, shop, column, block, size)
        if screened:
            screen_run(&own.screen, search, &run, &shop.stream)
        else:
            scan_column(search, &run, &shop.stream)
    refill(&shop.pool)
    return note_work(&shop.watch, (16 + search.stride) * shop.mtry + size * entries.lists)
