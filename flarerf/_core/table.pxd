"""The training table. Each column is turned once into whole-number ranks, which sort as its values do."""
from libc.stdint cimport int32_t, uint8_t

from flarerf._core.column_sort cimport rows_worth_sorting_across
from flarerf._core.memory cimport allocate, doubles_of, int32s_of
from flarerf._core.vector cimport ALL_BITS, LANES, gather, gather_bytes, prefetch, store, vectors_for, word

cdef enum:
    MAX_LEVELS = 53  # A set of levels must fit the mantissa of a double.
    BINS = 256       # A bin's number fits one byte.
    # A larger table gets no second copy of its ranks, to save memory. They then also fit 24 bits.
    MAX_ROW_MAJOR_CELLS = 1 << 24
    # Classification presorts only a small table, whose ranks, rows and payloads can share a word.
    MAX_LISTED_ROWS = 512
    ENTRY_ROW_SHIFT = 12
    ENTRY_RANK_SHIFT = 21

# Rows to send through trees. A factor's cells hold its codes, from 1.
cdef struct Rows:
    const double* cells    # They lie row after row.
    Py_ssize_t count
    Py_ssize_t width
    const int32_t* levels  # Per column, a factor's number of levels or else 0. It is NULL without factors.

# A rank is a number's place among the column's distinct values, or a factor's code, both from 0.
cdef struct Column:
    int levels            # It is 0 for a numeric column.
    word distinct         # The ranks are below this.
    bint has_ties
    bint has_adjacent     # Whether the midpoint of two of its values may round up to the higher one.
    # Per row, its bin. With at most BINS distinct values the bin is the rank, and `ranks` is not filled.
    # Otherwise the bins are ranges of ranks with about equally many rows.
    uint8_t* bins
    word* bin_starts      # Per bin, the lowest rank that it or a later bin holds. One more marks the end.
    word* ranks           # Per row.
    word* positions       # Per row, its place after R's sort. It is filled only if the order of ties matters.
    word* row_of_rank     # Per rank, one row that has it.
    word* order           # The rows by rising value. It is NULL unless columns are presorted.
    # In a large table, up to this many rows are read from the row-major ranks, which their node has just cached.
    Py_ssize_t row_major_rows
    const word* row_major_ranks
    Py_ssize_t width

cdef struct Table:
    Rows rows
    Column* columns
    bint orders_ties           # Whether results depend on the order in which R's sort leaves equal values.
    # The ranks and positions again, row after row, or NULL. Without ties, a position is the same as a rank.
    word* row_major_ranks
    word* row_major_positions
    word* entries              # NULL, or each column's `order` again, with each row below its rank.


cdef inline Rows rows_of(object cells, object levels) except *:
    if cells is None:
        return Rows(NULL, 0, 0, NULL)
    count, width = cells.shape
    return Rows(doubles_of(cells, count * width), count, width, int32s_of(levels, width))


cdef inline bint is_large(const Rows* rows) noexcept nogil:
    """Whether the table outgrows a core's own cache."""
    return rows.count * rows.width > 1 << 17


cdef inline int make_table(Table* self, Rows rows, object plan, list arena) except -1:
    cdef Py_ssize_t c, cells = rows.count * rows.width
    cdef bint orders_ties = not plan.unit_weights
    cdef uint8_t* bins = <uint8_t*>allocate(arena, cells, 1)
    cdef word* bin_starts = <word*>allocate(arena, (rows.count > BINS) * rows.width * (BINS + 1), sizeof(word))
    cdef word* ranks = <word*>allocate(arena, cells, sizeof(word))
    cdef word* positions = <word*>allocate(arena, orders_ties * cells, sizeof(word))
    cdef word* row_of_rank = <word*>allocate(arena, cells, sizeof(word))
    cdef word* order = <word*>allocate(arena, cells + LANES, sizeof(word)) if plan.presorted else NULL
    self[0] = Table(rows, <Column*>allocate(arena, rows.width, sizeof(Column)), orders_ties, NULL, NULL, NULL)
    if plan.presorted and plan.class_count:
        self.entries = <word*>allocate(arena, cells + LANES, sizeof(word))
    for c in range(rows.width):
        self.columns[c] = Column(
            rows.levels[c] if rows.levels != NULL else 0, 0, False, False, bins + c * rows.count,
            bin_starts + (rows.count > BINS) * c * (BINS + 1), ranks + c * rows.count,
            positions + orders_ties * c * rows.count, row_of_rank + c * rows.count, NULL, 0, NULL, rows.width,
        )
        if order != NULL:
            self.columns[c].order = order + c * rows.count
    cdef Py_ssize_t across_rows = rows_worth_sorting_across(rows.width, plan.mtry, rows.width, rows.width)
    if across_rows > 3 and not plan.random_splits and cells <= MAX_ROW_MAJOR_CELLS:
        self.row_major_ranks = <word*>allocate(arena, cells + LANES, sizeof(word))
        if orders_ties:
            self.row_major_positions = <word*>allocate(arena, cells + LANES, sizeof(word))
        for c in range(rows.width):
            self.columns[c].row_major_rows = across_rows if is_large(&rows) else 0
            self.columns[c].row_major_ranks = self.row_major_ranks + c
    return 0


cdef inline double cell(const Rows* rows, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return rows.cells[row * rows.width + column]


cdef inline bint has_few_values(const Column* column) noexcept nogil:
    return column.distinct <= BINS


cdef inline word rank_of(const Column* column, word row) noexcept nogil:
    return column.bins[row] if has_few_values(column) else column.ranks[row]


# The three gathers work on whole vectors, so the words that follow `rows` must be row numbers too.

cdef inline void gather_words(const word* by_row, const word* rows, Py_ssize_t count, word* found) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(vectors_for(count)):
        store(found + i * LANES, gather(by_row, rows + i * LANES, 1))


cdef inline void gather_bins(const Column* column, const word* rows, Py_ssize_t count, word* found) noexcept nogil:
    cdef const uint8_t* bins = column.bins
    cdef Py_ssize_t i
    for i in range(vectors_for(count)):
        store(found + i * LANES, gather_bytes(bins, rows + i * LANES, ALL_BITS))


cdef inline void gather_ranks(const Column* column, const word* rows, Py_ssize_t count, word* found) noexcept nogil:
    cdef const word* row_major = column.row_major_ranks
    cdef Py_ssize_t i, width = column.width
    if count <= column.row_major_rows:
        for i in range(vectors_for(count)):
            store(found + i * LANES, gather(row_major, rows + i * LANES, width))
    elif has_few_values(column):
        gather_bins(column, rows, count, found)
    else:
        gather_words(column.ranks, rows, count, found)


cdef inline void prefetch_row(const Rows* rows, word row) noexcept nogil:
    """Ask for a row's cells, unless it is so long that most of them will not be read."""
    cdef Py_ssize_t line
    for line in range((rows.width + 14) // 8 * (rows.width <= 64)):
        prefetch(rows.cells + row * rows.width + min(8 * line, rows.width - 1))


cdef inline void prefetch_row_major(const Table* self, const word* rows, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, line, width = self.rows.width
    for i in range(count):
        for line in range((width + 30) // 16):
            prefetch(self.row_major_ranks + rows[i] * width + min(16 * line, width - 1))


cdef inline double value_of_rank(const Table* self, int column, word rank) noexcept nogil:
    return cell(&self.rows, self.columns[column].row_of_rank[rank], column)
