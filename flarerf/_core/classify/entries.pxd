"""A node's rows as 32-bit words, and how to get them in the order of a column.

A word's payload gives its row's class and bag weight. Each tree takes the quickest layout that fits:

    layout     a node's block holds             in a column's order
    PRESORTED  key | number in bag | payload    already there: the block holds every column, sorted
    PACKED     row | payload                    key | payload, sorted when the column is drawn
    PLAIN      row (which is the payload)       a bit that flips where the value changes | row

In every layout two neighbours in a column's order are tied if they agree from `key_shift` up.
"""
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from flarerf._core.memory cimport take
from flarerf._core.partition cimport SMALL_SET, Lanes, keep_chosen
from flarerf._core.sort cimport order_slots, sort_words
from flarerf._core.table cimport PRESORTED_KEY_SHIFT, Column, SortSpace, Table, lowest_equal, position_of
from flarerf._core.vector cimport (
    LANES, bit_length, gather, lanes_above, load, load_quad, low_bits, quad, splat, store, store_quad, vectors_for,
    vint, word,
)

cdef enum Layout:
    PRESORTED
    PACKED
    PLAIN

cdef enum:
    NUMBER_SHIFT = 12
    MAX_PAYLOAD_BITS = 16
    FEW_CLASSES = 4  # their totals fit one quad

cdef struct Classes:
    int count
    const int32_t* of_row
    const double* weights  # what one draw of the class adds to a total
    bint whole             # every weight is exactly 1

cdef struct Entries:
    Layout layout
    Classes classes
    int class_bits    # outside PLAIN, a payload is the bag count above the class
    int payload_bits
    word payload_mask
    int key_shift
    int most_repeats
    Py_ssize_t bag_rows  # distinct
    Py_ssize_t lists     # lists of rows in a node's block
    double* weight_of    # by payload
    int32_t* class_of    # by payload
    double* spread_of    # by payload, the weight in its class's place among FEW_CLASSES; NULL if not kept
    double* spread_room
    word* tags           # by row


cdef inline int make_entries(Entries* entries, Classes classes, Py_ssize_t rows, list arena) except -1:
    cdef Py_ssize_t payloads = 1 << MAX_PAYLOAD_BITS
    cdef double* weights = <double*>take(arena, classes.count + FEW_CLASSES, sizeof(double))
    memcpy(weights, classes.weights, classes.count * sizeof(double))
    entries.classes = classes
    entries.classes.weights = weights  # padded, for loops over FEW_CLASSES
    entries.class_bits = bit_length(classes.count - 1)
    entries.weight_of = <double*>take(arena, max(rows, payloads), sizeof(double))
    entries.class_of = <int32_t*>take(arena, max(rows, payloads), sizeof(int32_t))
    entries.spread_room = <double*>take(arena, payloads * FEW_CLASSES, sizeof(double))
    entries.tags = <word*>take(arena, rows, sizeof(word))
    return 0


cdef inline double weight_of_draws(const Classes* classes, int k, Py_ssize_t draws) noexcept nogil:
    """Added one by one, as R does: that rounds differently from a product."""
    cdef double total = 0
    if classes.weights[k] == 1:
        return draws
    for _ in range(draws):
        total += classes.weights[k]
    return total


cdef inline void choose_layout(Entries* entries, const Table* table, const int32_t* counts) noexcept nogil:
    cdef Py_ssize_t row
    cdef int most = 0, distinct = 0
    for row in range(table.rows.count):
        most = max(most, counts[row])
        distinct += counts[row] > 0
    cdef int bits = entries.class_bits + bit_length(most)
    # Factors are summed in the order of the parent's split column, which only PLAIN hands down.
    cdef bint row_order_matters = table.rows.levels != NULL and not entries.classes.whole
    entries.most_repeats = most
    entries.bag_rows = distinct
    entries.lists = 1
    if table.presorted != NULL and distinct <= SMALL_SET and bits <= NUMBER_SHIFT:
        entries.layout = PRESORTED
        entries.key_shift = PRESORTED_KEY_SHIFT
        entries.lists = table.rows.width
    elif bits <= min(32 - bit_length(table.rows.count - 1), <int>MAX_PAYLOAD_BITS) and not row_order_matters:
        entries.layout = PACKED
        entries.key_shift = bits
    else:
        entries.layout = PLAIN
        entries.key_shift = bits = 31
    entries.payload_bits = bits
    entries.payload_mask = low_bits(bits)


cdef inline void describe_payloads(Entries* entries) noexcept nogil:
    cdef int k, j, repeats, payload
    cdef double weight
    entries.spread_of = entries.spread_room if entries.classes.count <= FEW_CLASSES else NULL
    for k in range(entries.classes.count):
        weight = 0
        for repeats in range(1, entries.most_repeats + 1):
            weight += entries.classes.weights[k]
            payload = (repeats << entries.class_bits) | k
            entries.weight_of[payload] = weight
            entries.class_of[payload] = k
            if entries.spread_of != NULL:
                for j in range(FEW_CLASSES):
                    entries.spread_of[payload * FEW_CLASSES + j] = weight if j == k else 0


cdef inline void fill_root(
    Entries* entries, const Table* table, const int32_t* counts, word* block, word* spare, Lanes* chosen
) noexcept nogil:
    """Choose the layout for this bag and write the root's block."""
    choose_layout(entries, table, counts)
    cdef const int32_t* classes = entries.classes.of_row
    cdef Py_ssize_t row, i, rows = table.rows.count
    cdef word number = 0, payload
    cdef int class_bits = entries.class_bits, payload_bits = entries.payload_bits
    cdef word* tags = entries.tags
    cdef const word* presorted = table.presorted
    cdef vint found
    if entries.layout == PLAIN:
        entries.spread_of = NULL
        for row in range(rows):
            entries.class_of[row] = classes[row]
            entries.weight_of[row] = weight_of_draws(&entries.classes, classes[row], counts[row])
            block[number] = row
            number += counts[row] > 0
        return
    describe_payloads(entries)
    if entries.layout == PACKED:
        for row in range(rows):
            block[number] = (<word>row << payload_bits) | (counts[row] << class_bits) | classes[row]
            number += counts[row] > 0
        return
    for row in range(rows):
        payload = (counts[row] << class_bits) | classes[row]
        tags[row] = ((number << NUMBER_SHIFT) | payload) * (counts[row] > 0)
        number += counts[row] > 0
    # Two sweeps: a gather stalls behind stores whose addresses wait on the gather before.
    for i in range(vectors_for(rows * entries.lists)):
        found = gather(tags, load(presorted + i * LANES) & low_bits(PRESORTED_KEY_SHIFT))
        store(spare + i * LANES, (load(presorted + i * LANES) & ~low_bits(PRESORTED_KEY_SHIFT)) | found)
        chosen[i] = lanes_above(found, splat(0))
    keep_chosen(spare, chosen, rows * entries.lists, block, NULL)


cdef inline int row_shift(const Entries* entries) noexcept nogil:
    """Where the row begins in a word of a PACKED or PLAIN block."""
    return entries.payload_bits if entries.layout == PACKED else 0


cdef inline void sort_packed(
    const Entries* entries, const Column* column, const word* block, Py_ssize_t size, word* spare, word* ordered
) noexcept nogil:
    cdef int shift = entries.payload_bits
    cdef word mask = entries.payload_mask
    cdef const word* keys = column.keys
    cdef Py_ssize_t i
    for i in range(size):
        spare[i] = (keys[block[i] >> shift] << shift) | (block[i] & mask)
    sort_words(spare, ordered, size, shift, column.key_bits)
    if column.first_equal != NULL:
        for i in range(size):
            ordered[i] = (column.first_equal[ordered[i] >> shift] << shift) | (ordered[i] & mask)


cdef inline void sort_plain(
    const Column* column, const word* block, Py_ssize_t size, SortSpace* space, word* ordered
) noexcept nogil:
    cdef Py_ssize_t i
    cdef word slot, key, previous = 0, flip = 0
    for i in range(size):
        space.keys[i] = column.keys[block[i]]
    cdef word slot_mask = order_slots(space.keys, size, column.key_bits, space.spare, ordered)
    for i in range(size):
        slot = ordered[i] & slot_mask
        key = lowest_equal(column, space.keys[slot])
        flip ^= <word>(key != previous) << 31
        previous = key
        ordered[i] = flip | block[slot]


cdef inline word position_in(const Entries* entries, const Column* column, word entry) noexcept nogil:
    """A place in the column's order that holds this entry's value."""
    if entries.layout == PLAIN:
        return position_of(column, column.keys[entry & entries.payload_mask])
    return position_of(column, entry >> entries.key_shift)


cdef inline void add_weights(
    const Entries* entries, const word* words, Py_ssize_t count, double* totals
) noexcept nogil:
    """Add the rows' weights to their classes' totals, in order. `totals` has room for FEW_CLASSES."""
    cdef word mask = entries.payload_mask
    cdef Py_ssize_t i
    if entries.spread_of == NULL:
        for i in range(count):
            totals[entries.class_of[words[i] & mask]] += entries.weight_of[words[i] & mask]
        return
    # Adding zero to the other classes changes nothing, and keeps all totals in a register.
    cdef quad sums = load_quad(totals)
    for i in range(count):
        sums += load_quad(entries.spread_of + <Py_ssize_t>(words[i] & mask) * FEW_CLASSES)
    store_quad(totals, sums)
