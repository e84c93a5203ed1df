"""Counting a node's draws by class and bin, which needs no sort."""
from libc.stdint cimport uint8_t, uint64_t

from flarerf._core.classify.counts cimport MAX_COUNTED_CLASSES
from flarerf._core.classify.node cimport HALF_WORD, NodeRows, Search, class_stride
from flarerf._core.memory cimport allocate
from flarerf._core.table cimport BINS
from flarerf._core.vector cimport (
    ALL_BITS, LANES, READ_AHEAD, gather_bytes, lane_numbers, lanes_before, load, low_bits, prefetch, shift_into_half,
    splat, store, sum_of_lanes, vectors_for, vint, word,
)

cdef enum:
    # Adding to one counter again and again is slow, so a large node spreads its rows over this many copies.
    COPIES = 4
    PREFETCHED_VECTORS = 4
    MAX_MASKED_CLASSES = 8  # With more, one plain pass over the rows beats a vector pass for each pair of classes.

cdef struct Histogram:
    word* counters      # Per class, `stride` counters. All are zero between uses.
    Py_ssize_t stride
    word* items         # Per row of the node, its repeats in the high 16 bits and its counter in the low 16.


cdef inline int make_histogram(Histogram* self, int classes, Py_ssize_t rows, list arena) except -1:
    cdef int counted = min(class_stride(classes), <int>MAX_COUNTED_CLASSES)
    self.counters = <word*>allocate(arena, counted * COPIES * BINS, sizeof(word))
    self.items = <word*>allocate(arena, rows + 2 * LANES, sizeof(word))
    return 0


cdef inline void count_classes(
    const Search* search, const NodeRows* node, const word* flags, word draws, word* counts
) noexcept nogil:
    """Count by class the draws of the flagged rows, or of all if `flags` is NULL. `draws` bounds their sum."""
    cdef int class_bits = search.classes.bits, per_word = 2 if draws < HALF_WORD else 1
    cdef word total, class_mask = search.classes.mask, payload_mask = low_bits(search.payload_bits)
    cdef vint payloads, repeats, chosen, sums
    cdef Py_ssize_t i, k = 0
    if node.class_count > MAX_MASKED_CLASSES:
        for k in range(class_stride(node.class_count)):
            counts[k] = 0
        for i in range(node.size):
            counts[node.payloads[i] & class_mask] += (node.payloads[i] >> class_bits) & (flags[i] if flags else ~0u)
        return
    store(counts, splat(0))
    while k < node.class_count:
        sums = splat(0)
        for i in range(vectors_for(node.size)):
            payloads = load(node.payloads + i * LANES)
            chosen = load(flags + i * LANES) if flags != NULL else lanes_before(node.size - i * LANES)
            repeats = ((payloads & payload_mask) >> class_bits) & chosen
            sums += shift_into_half(repeats, ((payloads & class_mask) - <word>k) << (6 - per_word))
        total = sum_of_lanes(sums)
        counts[k], counts[k + 1] = total & low_bits(32 // per_word), <uint64_t>total >> (32 // per_word)
        k += per_word


cdef inline void fill_histogram(
    Histogram* self, Search* search, const uint8_t* bins, int shift, Py_ssize_t bin_count, bint prefetches
) noexcept nogil:
    """Count by bin >> shift, and leave that number for each row in `search.ranks`."""
    cdef Py_ssize_t i, j, size = search.node.size, stride = vectors_for(bin_count) * LANES
    cdef Py_ssize_t length = stride * search.node.class_count
    cdef bint copied = size > 2 * length
    cdef int class_bits = search.classes.bits
    cdef word class_mask = search.classes.mask
    cdef vint payloads, found, own, inside, copy = (lane_numbers() % <word>COPIES) * <word>(copied * length)
    cdef const word* rows = search.node.rows
    cdef const word* node_payloads = search.node.payloads
    cdef word* of_row = search.ranks
    cdef word* items = self.items
    cdef word* counters = self.counters
    cdef word ahead[READ_AHEAD]
    self.stride = stride
    for i in range(vectors_for(size)):
        if prefetches:
            for j in range(LANES):
                prefetch(bins + rows[min((i + PREFETCHED_VECTORS) * LANES, size) + j])
        found = gather_bytes(bins, rows + i * LANES, ALL_BITS) >> shift
        store(of_row + i * LANES, found)
        payloads, inside = load(node_payloads + i * LANES), lanes_before(size - i * LANES)
        own = (payloads >> class_bits << 16) | ((payloads & class_mask) * <word>stride + found + copy)
        store(items + i * LANES, (own & inside) | (lane_numbers() & ~inside))
    if LANES < READ_AHEAD:
        store(items + vectors_for(size) * LANES, lane_numbers())
    for i in range((size + READ_AHEAD - 1) // READ_AHEAD):
        for j in range(READ_AHEAD):
            ahead[j] = items[i * READ_AHEAD + j]
        for j in range(READ_AHEAD):
            counters[ahead[j] & 0xffffu] += ahead[j] >> 16
    if copied:
        for i in range(vectors_for(length)):
            own = load(counters + i * LANES)
            for j in range(1, COPIES):
                own += load(counters + j * length + i * LANES)
                store(counters + j * length + i * LANES, splat(0))
            store(counters + i * LANES, own)
