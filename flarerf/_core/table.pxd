"""The training table, with each column turned once into small whole-number keys that sort as it does."""
from libc.math cimport isfinite
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy

from flarerf._core.memory cimport address_of, take
from flarerf._core.quicksort cimport Pair, r_order
from flarerf._core.sort cimport order_slots
from flarerf._core.vector cimport bit_length, leading_zeros, low_bits, prefetch, word

cdef enum:
    MAX_LEVELS = 53          # a set of levels must fit the mantissa of a double
    BINS = 256
    PRESORTED_KEY_SHIFT = 21  # leaves room for the keys of 2048 rows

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
    word* order        # the rows by rising key
    word* positions    # per rank, where in `order` it begins; NULL if keys are positions themselves
    word* first_equal  # per key, the lowest key of the same value; NULL if keys are ranks
    uint8_t* bins      # per row: which of BINS equal stretches of `order` its value begins in; or NULL
    word* bin_starts   # per bin: no lower bin reaches this key, and no other is below it
    int key_bits
    int levels
    bint has_ties

cdef struct Table:
    Rows rows
    Column* columns
    bint order_ties  # whether the order of tied values matters
    word* tie_room   # for each column's `positions` or `first_equal`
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


cdef inline int make_table(
    Table* table, Rows rows, bint order_ties, bint presorted, bint binned, list arena
) except -1:
    cdef Py_ssize_t c, cells = rows.count * rows.width
    cdef word* keys = <word*>take(arena, cells, sizeof(word))
    cdef word* order = <word*>take(arena, cells, sizeof(word))
    cdef uint8_t* bins = <uint8_t*>take(arena, cells, 1) if binned else NULL
    cdef word* bin_starts = <word*>take(arena, binned * rows.width * BINS, sizeof(word))
    table.rows = rows
    table.columns = <Column*>take(arena, rows.width, sizeof(Column))
    table.order_ties = order_ties
    table.tie_room = <word*>take(arena, cells, sizeof(word))
    table.presorted = <word*>take(arena, cells, sizeof(word)) if presorted else NULL
    for c in range(rows.width):
        table.columns[c].keys = keys + c * rows.count
        table.columns[c].order = order + c * rows.count
        table.columns[c].bins = bins + c * rows.count if binned else NULL
        table.columns[c].bin_starts = bin_starts + binned * c * BINS
        table.columns[c].levels = rows.levels[c] if rows.levels != NULL else 0
    return 0


cdef inline double cell(const Rows* rows, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return rows.cells[row * rows.width + column]


cdef inline void prefetch_rows(const Rows* rows, const word* words, int row_shift, Py_ssize_t count) noexcept nogil:
    """Ask at once for a few short rows of a table that is too large for the cache."""
    cdef Py_ssize_t i, line
    if rows.count * rows.width > 1 << 16 and rows.width <= 64 and count <= 1024:
        for i in range(count):
            for line in range((rows.width + 14) // 8):
                prefetch(rows.cells + (words[i] >> row_shift) * rows.width + min(8 * line, rows.width - 1))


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


cdef inline void sort_rows(word* rows, Py_ssize_t count, const uint64_t* values, SortSpace* space) noexcept nogil:
    """Sort by the highest bits in which the values differ, then each run that those leave tied."""
    cdef uint64_t differences = 0
    cdef Py_ssize_t i, start = 0
    for i in range(1, count):
        differences |= values[rows[i]] ^ values[rows[0]]
    if differences == 0:
        return
    if count == 2:
        if values[rows[0]] > values[rows[1]]:
            rows[0], rows[1] = rows[1], rows[0]
        return
    cdef int length = 64 - leading_zeros(differences)
    cdef int key_bits = min(length, 32 - bit_length(count - 1) if count <= 1024 else 32), shift = length - key_bits
    for i in range(count):
        space.keys[i] = (values[rows[i]] >> shift) & low_bits(key_bits)
    cdef word slot_mask = order_slots(space.keys, count, key_bits, space.spare, space.ordered)
    for i in range(count):
        space.spare[i] = rows[space.ordered[i] & slot_mask]
    memcpy(rows, space.spare, count * sizeof(word))
    if shift == 0:
        return
    for i in range(1, count + 1):
        if i == count or (values[rows[i]] ^ values[rows[i - 1]]) >> shift:
            if i - start > 1:
                sort_rows(rows + start, i - start, values, space)
            start = i


cdef inline void sort_column(const Rows* rows, Py_ssize_t c, word* order, SortSpace* space) noexcept nogil:
    """Fill `order` with the rows by rising value. `space.pairs` is left with each row's sortable bits."""
    cdef uint64_t* values = space.pairs
    cdef Py_ssize_t i
    for i in range(rows.count):
        values[i] = sortable_bits(cell(rows, i, c))
        order[i] = i
    sort_rows(order, rows.count, values, space)


cdef inline word rank_numbers(const Rows* rows, Py_ssize_t c, Column* column, SortSpace* space) noexcept nogil:
    """Set the keys to ranks and fill `column.order`, with its ranks in `space.keys`. Returns the highest."""
    cdef uint64_t* values = space.pairs
    cdef word* order = column.order
    cdef word* keys = column.keys
    cdef word* ranks = space.keys
    cdef Py_ssize_t i, count = rows.count
    cdef word rank = 0
    sort_column(rows, c, order, space)
    ranks[0] = 0
    for i in range(1, count):
        rank += values[order[i]] != values[order[i - 1]]
        ranks[i] = rank
    for i in range(count):
        keys[order[i]] = ranks[i]
    return rank


cdef inline void order_ties_as_r(Column* column, Py_ssize_t count, SortSpace* space) noexcept nogil:
    cdef const word* ranks = space.keys
    cdef Py_ssize_t i
    r_order(column.keys, count, space.pairs, column.order)
    for i in range(count):
        column.keys[column.order[i]] = i
        column.first_equal[i] = column.first_equal[i - 1] if i and ranks[i] == ranks[i - 1] else i
    column.key_bits = bit_length(count - 1)


cdef inline word lowest_equal(const Column* column, word key) noexcept nogil:
    return key if column.first_equal == NULL else column.first_equal[key]


cdef inline word position_of(const Column* column, word key) noexcept nogil:
    return key if column.positions == NULL else column.positions[key]


cdef inline word row_of(const Column* column, word key) noexcept nogil:
    """A row that has this key of a numeric column."""
    return column.order[position_of(column, key)]


cdef inline void fill_bins(Column* column, Py_ssize_t count) noexcept nogil:
    cdef Column own = column[0]  # a copy that the stores below cannot touch
    cdef uint64_t scale = ((<uint64_t>BINS << 32) - 1) // count
    cdef Py_ssize_t i, first
    cdef word key
    for i in range(count):
        own.bins[i] = (position_of(&own, lowest_equal(&own, own.keys[i])) * scale) >> 32
    for i in range(BINS):
        first = ((<uint64_t>i << 32) + scale - 1) // scale
        own.bin_starts[i] = 0xffffffffu
        if first < count:
            key = lowest_equal(&own, own.keys[own.order[first]])
            # A value that begins before this stretch belongs to an earlier bin.
            own.bin_starts[i] = key + (position_of(&own, key) < first)


cdef inline void index_column(Table* table, Py_ssize_t c, SortSpace* space) noexcept nogil:
    cdef Column* column = &table.columns[c]
    cdef Py_ssize_t i, count = table.rows.count
    cdef word* keys = column.keys
    cdef word row
    if column.levels:
        for i in range(count):
            keys[i] = <word>cell(&table.rows, i, c) - 1
        return
    cdef word highest = rank_numbers(&table.rows, c, column, space)
    column.key_bits = bit_length(highest)
    column.has_ties = highest + 1 < count
    column.positions = column.first_equal = NULL
    if column.has_ties and table.order_ties:
        column.first_equal = table.tie_room + c * count
        order_ties_as_r(column, count, space)
    elif column.has_ties:
        column.positions = table.tie_room + c * count
        for i in range(count - 1, -1, -1):
            column.positions[space.keys[i]] = i
    if column.bins != NULL:
        fill_bins(column, count)
    if table.presorted != NULL:
        for i in range(count):
            row = column.order[i]
            table.presorted[c * count + i] = (lowest_equal(column, keys[row]) << PRESORTED_KEY_SHIFT) | row
