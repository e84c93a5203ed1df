"""The training table, with each column turned once into small whole-number keys that sort as it does."""
from libc.math cimport isfinite
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from flarerf._core.memory cimport address_of, take
from flarerf._core.quicksort cimport Pair, pair_of, r_order, r_quicksort
from flarerf._core.sort cimport order_slots
from flarerf._core.vector cimport bit_length, word

cdef enum:
    MAX_LEVELS = 53          # a set of levels must fit the mantissa of a double
    PRESORTED_KEY_SHIFT = 21
    MAX_PRESORTED_ROWS = 2048

# Rows to route through trees. A factor's cells hold its codes, from 1.
cdef struct Rows:
    const double* cells    # row after row
    Py_ssize_t count
    Py_ssize_t width
    const int32_t* levels  # per column: a factor's number of levels, or 0. NULL if there is no factor

# A key is a factor's code from 0, or a number's rank among the column's distinct values. Where ties
# must keep R's order, it is instead the row's position in that order, and `first_equal` finds the ties.
cdef struct Column:
    word* keys         # per row
    word* row_of_key   # a row that has this key
    word* first_equal  # per key, the lowest key of the same value; NULL if keys are ranks
    int key_bits
    int levels
    bint has_ties

cdef struct Table:
    Rows rows
    Column* columns
    word* tie_runs   # room for each column's `first_equal`; NULL if the order of ties is free
    word* presorted  # NULL, or column after column in sorted order: lowest equal key above the row

cdef struct SortSpace:
    word* keys
    word* spare
    word* ordered
    Pair* pairs


cdef inline Rows rows_of(object cells, object levels) except *:
    if cells is None:
        return Rows(NULL, 0, 0, NULL)
    return Rows(<double*>address_of(cells), cells.shape[0], cells.shape[1], <int32_t*>address_of(levels))


cdef inline int make_sort_space(SortSpace* space, Py_ssize_t count, list arena) except -1:
    space.keys = <word*>take(arena, count, sizeof(word))
    space.spare = <word*>take(arena, count, sizeof(word))
    space.ordered = <word*>take(arena, count, sizeof(word))
    space.pairs = <Pair*>take(arena, count, sizeof(Pair))
    return 0


cdef inline int make_table(Table* table, Rows rows, bint order_ties, bint presort, list arena) except -1:
    cdef Py_ssize_t c, cells = rows.count * rows.width
    cdef word* keys = <word*>take(arena, cells, sizeof(word))
    cdef word* row_of_key = <word*>take(arena, cells, sizeof(word))
    table.rows = rows
    table.columns = <Column*>take(arena, rows.width, sizeof(Column))
    table.tie_runs = <word*>take(arena, cells, sizeof(word)) if order_ties else NULL
    table.presorted = <word*>take(arena, cells, sizeof(word)) if presort else NULL
    for c in range(rows.width):
        table.columns[c].keys = keys + c * rows.count
        table.columns[c].row_of_key = row_of_key + c * rows.count
        table.columns[c].levels = rows.levels[c] if rows.levels != NULL else 0
    return 0


cdef inline double cell(const Rows* rows, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return rows.cells[row * rows.width + column]


cdef inline double threshold_between(double low, double high) noexcept nogil:
    """R's midpoint, unless that overflows or rounds up to `high` and so fails to separate the two."""
    cdef double middle = 0.5 * (low + high)
    if not isfinite(middle):
        middle = 0.5 * low + 0.5 * high
    return middle if middle < high else low


cdef inline uint64_t sortable_bits(double value) noexcept nogil:
    cdef uint64_t bits
    value += 0.0  # -0.0 becomes 0.0
    memcpy(&bits, &value, sizeof(bits))
    return bits ^ ((0 - (bits >> 63)) | (<uint64_t>1 << 63))


cdef inline word rank_numbers(const Rows* rows, Py_ssize_t c, Column* column, SortSpace* space) noexcept nogil:
    """Set the keys to ranks and `space.ordered` to the rows in order. Returns the highest rank."""
    cdef Py_ssize_t i, start = 0, end, count = rows.count
    cdef word* upper = space.keys
    cdef word* lower = column.keys
    cdef word* ordered = space.ordered
    cdef uint64_t bits
    cdef word row, slot_mask, differences, rank = 0, previous
    for i in range(count):
        bits = sortable_bits(cell(rows, i, c))
        upper[i] = bits >> 32
        lower[i] = <word>bits
    # The upper halves nearly always decide; only runs that they leave tied look at the lower ones.
    slot_mask = order_slots(upper, count, 32, space.spare, ordered)
    for i in range(count):
        ordered[i] &= slot_mask
    while start < count:
        end = start + 1
        differences = 0
        while end < count and upper[ordered[end]] == upper[ordered[start]]:
            differences |= lower[ordered[end]] ^ lower[ordered[start]]
            end += 1
        if differences:
            for i in range(start, end):
                space.pairs[i - start] = pair_of(lower[ordered[i]], ordered[i])
            r_quicksort(space.pairs, end - start)
            for i in range(start, end):
                ordered[i] = <word>space.pairs[i - start]
        previous = lower[ordered[start]]
        for i in range(start, end):
            row = ordered[i]
            rank += lower[row] != previous
            previous = lower[row]
            column.keys[row] = rank
            column.row_of_key[rank] = row
        rank += 1
        start = end
    return rank - 1


cdef inline void order_ties_as_r(Column* column, Py_ssize_t count, SortSpace* space) noexcept nogil:
    cdef Py_ssize_t i
    cdef word row, first = 0, rank = 0
    r_order(column.keys, count, space.pairs, space.ordered)
    for i in range(count):
        row = space.ordered[i]
        if column.keys[row] != rank:
            rank = column.keys[row]
            first = i
        column.keys[row] = i
        column.row_of_key[i] = row
        column.first_equal[i] = first
    column.key_bits = bit_length(count - 1)


cdef inline word lowest_equal(const Column* column, word key) noexcept nogil:
    return key if column.first_equal == NULL else column.first_equal[key]


cdef inline void index_column(Table* table, Py_ssize_t c, SortSpace* space) noexcept nogil:
    cdef Column* column = &table.columns[c]
    cdef Py_ssize_t i, count = table.rows.count
    cdef word row, highest
    if column.levels:
        for i in range(count):
            column.keys[i] = <word>cell(&table.rows, i, c) - 1
        return
    highest = rank_numbers(&table.rows, c, column, space)
    column.key_bits = bit_length(highest)
    column.has_ties = highest + 1 < count
    column.first_equal = NULL
    if column.has_ties and table.tie_runs != NULL:
        column.first_equal = table.tie_runs + c * count
        order_ties_as_r(column, count, space)
    if table.presorted != NULL:
        for i in range(count):
            row = space.ordered[i]
            table.presorted[c * count + i] = (lowest_equal(column, column.keys[row]) << PRESORTED_KEY_SHIFT) | row
