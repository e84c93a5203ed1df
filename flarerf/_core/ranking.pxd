"""Filling a table's ranks, bins and positions from its cells."""
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from flarerf._core.memory cimport allocate
from flarerf._core.quicksort cimport r_order
from flarerf._core.sort cimport SortSpace, order_slots
from flarerf._core.table cimport BINS, ENTRY_RANK_SHIFT, ENTRY_ROW_SHIFT, Column, Rows, Table, cell, rank_of
from flarerf._core.vector cimport bit_length, leading_zeros, low_bits, prefetch, word

cdef enum:
    READ_TOGETHER = 4  # Neighbouring columns share cache lines, so this many are read in one pass.
    HASH_BITS = 12
    TRANSPOSED_ROWS = 64  # This many rows of the row-major copy stay in the cache while every column adds to them.

cdef struct Ranker:
    uint64_t* read    # For READ_TOGETHER columns, each row's value as bits that order as the numbers do.
    uint64_t* values  # Those of the column at hand.
    word* order
    SortSpace* space


cdef inline int make_ranker(Ranker* self, Py_ssize_t rows, SortSpace* space, list arena) except -1:
    self.read = <uint64_t*>allocate(arena, READ_TOGETHER * rows, sizeof(uint64_t))
    self.order = <word*>allocate(arena, rows, sizeof(word))
    self.space = space
    return 0


cdef inline uint64_t sortable_bits(double value) noexcept nogil:
    cdef uint64_t bits
    value += 0.0  # This turns -0.0 into 0.0.
    memcpy(&bits, &value, sizeof(bits))
    return bits ^ ((0 - (bits >> 63)) | (<uint64_t>1 << 63))


cdef inline bint are_adjacent(uint64_t low, uint64_t high) noexcept nogil:
    """Whether two sortable bits differ, but may have no double between them. The bits of -0.0 lie unused."""
    return high - low - 1 < 2


cdef inline void read_column(Ranker* self, const Rows* rows, Py_ssize_t c, int turn) noexcept nogil:
    """Columns must be read one after another. `turn` counts them from 0 to READ_TOGETHER - 1, again and again."""
    cdef uint64_t* read = self.read
    cdef Rows own = rows[0]
    cdef Py_ssize_t i, j
    self.values = read + turn * own.count
    for i in range(own.count if turn == 0 else 0):
        prefetch(own.cells + min(i + 32, own.count - 1) * own.width + c)
        for j in range(READ_TOGETHER):
            read[j * own.count + i] = sortable_bits(cell(&own, i, min(c + j, own.width - 1)))


cdef inline void sort_rows(word* rows, Py_ssize_t count, const uint64_t* values, SortSpace* space) noexcept nogil:
    """Sort by the highest bits in which the values differ, and then each range that those bits leave tied."""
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
    cdef word slot_mask = order_slots(space, count, key_bits)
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


cdef inline void sort_column(Ranker* self, Py_ssize_t count) noexcept nogil:
    """Fill `order` with the rows by rising value."""
    cdef Py_ssize_t i
    for i in range(count):
        self.order[i] = i
    sort_rows(self.order, count, self.values, self.space)


cdef inline bint rank_few_values(Ranker* self, Column* column, Py_ssize_t count) noexcept nogil:
    """Find the distinct values with a hash table, and sort only those. False if there are more than BINS."""
    cdef const uint64_t* values = self.values
    cdef uint64_t seen[1 << HASH_BITS]  # No finite number has the sortable bits 0, so that marks a free slot.
    cdef uint8_t rank_in_slot[1 << HASH_BITS]
    cdef word* slots = self.order
    cdef word* first_rows = column.row_of_rank
    cdef uint8_t* bins = column.bins
    cdef int bits = min(bit_length(count) + 1, <int>HASH_BITS)
    cdef Py_ssize_t row, distinct = 0
    cdef word slot
    memset(seen, 0, sizeof(uint64_t) << bits)
    for row in range(count):
        slot = ((values[row] ^ (values[row] >> 32)) * 0x9e3779b97f4a7c15ULL) >> (64 - bits)
        while seen[slot] != values[row]:
            if seen[slot]:
                slot = (slot + 1) & low_bits(bits)
            elif distinct == BINS:
                return False
            else:
                seen[slot] = values[row]
                first_rows[distinct] = row
                distinct += 1
        slots[row] = slot
    sort_rows(first_rows, distinct, values, self.space)
    for row in range(distinct):
        rank_in_slot[slots[first_rows[row]]] = row
        column.has_adjacent |= row > 0 and are_adjacent(values[first_rows[row - 1]], values[first_rows[row]])
    for row in range(count):
        bins[row] = rank_in_slot[slots[row]]
    column.distinct = distinct
    return True


cdef inline void rank_many_values(Ranker* self, Column* column, Py_ssize_t count) noexcept nogil:
    sort_column(self, count)
    cdef Column own = column[0]  # The stores below cannot change this copy, so it stays in registers.
    cdef const uint64_t* values = self.values
    cdef const word* order = self.order
    cdef word* sorted_ranks = self.space.keys
    cdef word* starts = self.space.spare
    cdef uint8_t* bin_of_rank = <uint8_t*>self.space.ordered
    cdef uint64_t scale = ((<uint64_t>BINS << 32) - 1) // (2 * count)
    cdef Py_ssize_t i, rank = 0
    cdef bint adjacent = False
    sorted_ranks[0] = 0
    for i in range(1, count):
        rank += values[order[i]] != values[order[i - 1]]
        adjacent |= are_adjacent(values[order[i - 1]], values[order[i]])
        sorted_ranks[i] = rank
    column.distinct, column.has_adjacent = rank + 1, adjacent
    starts[rank + 1] = count
    for i in range(count - 1, -1, -1):
        own.ranks[order[i]] = sorted_ranks[i]
        starts[sorted_ranks[i]] = i
    for i in range(BINS + 1):
        own.bin_starts[i] = column.distinct
    # A value goes to the bin in which the middle of its rows lies, so a very common one has a bin to itself.
    for rank in range(rank, -1, -1):
        bin_of_rank[rank] = ((starts[rank] + starts[rank + 1]) * scale) >> 32
        own.bin_starts[bin_of_rank[rank]] = rank
        own.row_of_rank[rank] = order[starts[rank]]
    for i in range(BINS - 1, -1, -1):
        own.bin_starts[i] = min(own.bin_starts[i], own.bin_starts[i + 1])
    for i in range(count):
        own.bins[i] = bin_of_rank[own.ranks[i]]


cdef inline void find_positions(Column* column, Py_ssize_t count, SortSpace* space) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        space.keys[i] = rank_of(column, i)
    r_order(space, count, bit_length(column.distinct - 1), count)
    for i in range(count):
        column.positions[space.ordered[i]] = i


cdef inline void list_entries(Table* table, Py_ssize_t c, SortSpace* space) noexcept nogil:
    cdef Column* column = &table.columns[c]
    cdef Py_ssize_t i, count = table.rows.count
    cdef word row
    for i in range(count):
        space.keys[i] = column.positions[i] if column.has_ties and table.orders_ties else rank_of(column, i)
    cdef word slot_mask = order_slots(space, count, bit_length(count))
    for i in range(count):
        column.order[i] = row = space.ordered[i] & slot_mask
        table.entries[c * count + i] = rank_of(column, row) << <int>ENTRY_RANK_SHIFT | row << <int>ENTRY_ROW_SHIFT


cdef inline void rank_column(Ranker* self, Table* table, Py_ssize_t c, int turn) noexcept nogil:
    cdef Column* column = &table.columns[c]
    cdef Py_ssize_t row, count = table.rows.count
    read_column(self, &table.rows, c, turn)
    if column.levels:
        column.distinct = column.levels
        for row in range(count):
            column.bins[row] = <int>cell(&table.rows, row, c) - 1
        return
    column.has_adjacent = False
    if not rank_few_values(self, column, count):
        rank_many_values(self, column, count)
        if column.order != NULL:
            memcpy(column.order, self.order, count * sizeof(word))
    column.has_ties = column.distinct < count
    if column.has_ties and table.orders_ties:
        find_positions(column, count, self.space)
    if table.entries != NULL:
        list_entries(table, c, self.space)


cdef inline void copy_row_major(Table* table, Py_ssize_t first_column, Py_ssize_t stop_column) noexcept nogil:
    cdef Py_ssize_t block, c, row, start, stop, width = table.rows.width
    cdef word* ranks = table.row_major_ranks
    cdef word* positions = table.row_major_positions
    cdef Column column
    if ranks == NULL:
        return
    for block in range((table.rows.count + TRANSPOSED_ROWS - 1) // TRANSPOSED_ROWS):
        start = block * TRANSPOSED_ROWS
        stop = min(start + TRANSPOSED_ROWS, table.rows.count)
        for c in range(first_column, stop_column):
            column = table.columns[c]
            for row in range(start, stop):
                ranks[row * width + c] = rank_of(&column, row)
            if positions != NULL:
                for row in range(start, stop):
                    positions[row * width + c] = column.positions[row] if column.has_ties else rank_of(&column, row)
