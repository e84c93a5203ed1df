"""Sparing a large node most of its sorting, in a column with many values.

A bucket is a range of the column's bins. The counts by class and bucket give the gain at each bucket's edges and
a ceiling on the gain inside it. If that ceiling is below an earlier edge, or below the best split so far, no
candidate in the bucket can win or use a draw. Only the rows of the other buckets, the open ones, are sorted.

A gain is a score less that of the unsplit node. With class shares p, it is
    sum over k of (left_k - p_k * left)^2, times (1 / left + 1 / right).
"""
from libc.stdint cimport uint64_t

from flarerf._core.bounds cimport ceiling_margin
from flarerf._core.classify.counts cimport MAX_PAIRED_CLASSES, scan_entries
from flarerf._core.classify.histogram cimport Histogram, fill_histogram
from flarerf._core.classify.node cimport Search
from flarerf._core.classify.sorted_rows cimport sort_entries
from flarerf._core.partition cimport SET_WORDS
from flarerf._core.table cimport BINS, Column, is_large
from flarerf._core.vector cimport (
    DOUBLES, LANES, MAX_LANES, bit_length, compress, count_lanes, double_vectors_for, lanes_in_set, larger, load,
    load_as_doubles, low_bits, lowest_bit, mask_bits, running_maximum, running_sum, smaller, specialised, splat,
    splat_double, spread_last, store, vdouble, vectors_for, vint, where_at_least, word,
)
from flarerf._core.workspace cimport Workspace

cdef enum:
    MIN_BUCKETED_ROWS = 256
    MIN_HEAVY_DRAWS = 32  # A bucket of a single value with this many draws is scored without collecting its rows.

cdef struct Buckets:
    int shift                                   # A bin shifted by this is its bucket.
    int count
    word before[MAX_PAIRED_CLASSES][BINS + 1]   # Per class and bucket, the draws of all earlier buckets.
    word open[SET_WORDS]                        # The set of open buckets.
    word collected[SET_WORDS]                   # The open buckets whose rows are sorted.


cdef inline void accumulate(Buckets* self, Histogram* histogram, int classes) noexcept nogil:
    cdef vint carried
    cdef word* counters
    cdef Py_ssize_t k, i
    for k in range(classes):
        carried = splat(0)
        for i in range(vectors_for(self.count)):
            counters = histogram.counters + k * histogram.stride + i * LANES
            store(self.before[k] + 1 + i * LANES, running_sum(load(counters), &carried))
            store(counters, splat(0))


cdef inline specialised find_open_buckets(Buckets* self, const Search* search, int classes) noexcept nogil:
    cdef double weights[MAX_PAIRED_CLASSES]
    cdef double shares[MAX_PAIRED_CLASSES]
    cdef vdouble earlier[MAX_PAIRED_CLASSES]
    cdef vdouble inside[MAX_PAIRED_CLASSES]
    cdef double weight = 0, squares = 0, lightest = search.classes.lightest
    cdef vdouble left, right, width, deviation, lowest, highest, edge_squares, most_squares, ceiling
    cdef Py_ssize_t i, k
    for k in range(classes):
        weights[k] = 1 if search.classes.near_unit else search.weights[k]
        shares[k] = <int>search.node.counts[k] * weights[k]
        weight += shares[k]
        squares += shares[k] * shares[k]
    for k in range(classes):
        shares[k] /= weight
    cdef vdouble margin = splat_double(ceiling_margin(search.error_scale, weight, lightest))
    cdef vdouble to_beat = splat_double(max(search.argmax.best - squares / weight, 0.0))
    for i in range(SET_WORDS):
        self.open[i] = 0
    for i in range(double_vectors_for(self.count)):
        left = width = edge_squares = most_squares = splat_double(0)
        for k in range(classes):
            earlier[k] = load_as_doubles(self.before[k] + i * DOUBLES)
            inside[k] = (load_as_doubles(self.before[k] + i * DOUBLES + 1) - earlier[k]) * weights[k]
            earlier[k] *= weights[k]
            left += earlier[k]
            width += inside[k]
        right = splat_double(weight) - left
        for k in range(classes):
            # A class's deviation is highest if its own rows come first in the bucket, and lowest if they come last.
            deviation = earlier[k] - left * shares[k]
            highest = deviation + (inside[k] - inside[k] * shares[k])
            lowest = deviation - (width - inside[k]) * shares[k]
            edge_squares += deviation * deviation
            most_squares += larger(lowest * lowest, highest * highest)
        to_beat = running_maximum(
            edge_squares * weight / larger(left * right, splat_double(lightest * (weight - lightest))), to_beat
        )
        # Near either end the quotients are far too high, but no side gains more than twice its weight.
        ceiling = smaller(most_squares / larger(left, splat_double(lightest)), (left + width) * 2.0)
        ceiling += smaller(most_squares / larger(right - width, splat_double(lightest)), right * 2.0)
        self.open[i * DOUBLES // 32] |= mask_bits(where_at_least(ceiling + margin, to_beat)) << (i * DOUBLES % 32)
        to_beat = spread_last(to_beat)


cdef inline int next_bucket(const word* members, int count, int bucket, bint is_member) noexcept nogil:
    """The first bucket from `bucket` on that is in a set, or that is not. It is `count` if there is none."""
    cdef word rest
    while bucket < count:
        rest = (members[bucket // 32] if is_member else ~members[bucket // 32]) >> (bucket % 32)
        if rest:
            return min(bucket + lowest_bit(rest), count)
        bucket = (bucket | 31) + 1
    return count


cdef inline void choose_collected(Buckets* self, const Column* column, int classes) noexcept nogil:
    cdef int k, bucket
    cdef word draws
    for k in range(SET_WORDS):
        self.collected[k] = self.open[k]
    bucket = next_bucket(self.open, self.count, 0, True) if column.has_ties else self.count
    while bucket < self.count:
        if column.bin_starts[(bucket + 1) << self.shift] == column.bin_starts[bucket << self.shift] + 1:
            draws = 0
            for k in range(classes):
                draws += self.before[k][bucket + 1] - self.before[k][bucket]
            self.collected[bucket // 32] ^= <word>(draws >= MIN_HEAVY_DRAWS) << (bucket % 32)
        bucket = next_bucket(self.open, self.count, bucket + 1, True)


cdef inline Py_ssize_t collect_rows(const Buckets* self, Search* search) noexcept nogil:
    cdef Py_ssize_t i, count = 0, size = search.node.size
    cdef const word* of_row = search.ranks
    cdef const word* rows = search.node.rows
    cdef const word* payloads = search.node.payloads
    cdef word* chosen_rows = search.chosen_rows
    cdef word* chosen_payloads = search.chosen_payloads
    cdef unsigned int lanes
    for i in range(vectors_for(size)):
        lanes = lanes_in_set(load(of_row + i * LANES), self.collected, BINS) & low_bits(min(size - i * LANES, 32))
        compress(chosen_rows + count, load(rows + i * LANES), lanes)
        compress(chosen_payloads + count, load(payloads + i * LANES), lanes)
        count += count_lanes(lanes)
    return count


cdef inline Py_ssize_t entries_below(const word* entries, Py_ssize_t count, uint64_t limit) noexcept nogil:
    cdef Py_ssize_t low = 0, span = count + 1, half
    while span > 1:
        half = span // 2
        low += half * (entries[low + half - 1] < limit)
        span -= half
    return low


cdef inline void search_buckets(
    Buckets* self, Histogram* histogram, Search* search, Workspace* workspace, int column
) noexcept nogil:
    cdef const Column* own = &workspace.table.columns[column]
    cdef int k, first, stop, classes = search.node.class_count
    self.shift = min(max(12 - bit_length(search.node.size), 0), 4)
    self.count = BINS >> self.shift
    fill_histogram(histogram, search, own.bins, self.shift, self.count, is_large(&workspace.table.rows))
    accumulate(self, histogram, classes)
    if classes == 2:
        find_open_buckets(self, search, 2)
    else:
        find_open_buckets(self, search, classes)
    first = next_bucket(self.open, self.count, 0, True)
    if first == self.count:
        return
    choose_collected(self, own, classes)
    cdef Py_ssize_t size, remaining = collect_rows(self, search)
    cdef const word* entries = workspace.space.ordered
    cdef word before[MAX_PAIRED_CLASSES]
    cdef word heavy[MAX_LANES + 1]
    cdef uint64_t next_entry
    cdef bint collected
    if remaining:
        sort_entries(search, workspace, own, search.chosen_rows, search.chosen_payloads, remaining, False)
    while first < self.count:
        collected = (self.collected[first // 32] >> (first % 32)) & 1
        stop = next_bucket(self.collected, self.count, first, False) if collected else first + 1
        for k in range(MAX_PAIRED_CLASSES):
            before[k] = self.before[k][first if collected else stop] if k < classes else 0
        if collected:
            next_entry = <uint64_t>own.bin_starts[stop << self.shift] << search.payload_bits
            size = entries_below(entries, remaining, next_entry)
            scan_entries(search, workspace, column, entries, size, before)
            entries += size
            remaining -= size
        else:
            # The bucket's one candidate follows an entry of its rank that has no draws.
            store(heavy, splat(own.bin_starts[first << self.shift] << search.payload_bits))
            store(heavy + 1, splat(~heavy[0]))
            scan_entries(search, workspace, column, heavy, 1, before)
        first = next_bucket(self.open, self.count, stop, True)
