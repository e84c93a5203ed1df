"""Approximate scores for one regression column, a vector of candidates at a time.

With d the sum of y - mean over the left rows, R's score is d^2 * size / (left size * right size), but for rounding.
Each function returns false, having used no draw, if the error bound leaves one of the column's comparisons open.
"""
from libc.math cimport INFINITY

from flarerf._core.memory cimport allocate
from flarerf._core.quicksort cimport MAX_RANKED
from flarerf._core.regress.levels cimport Levels, average_levels
from flarerf._core.regress.node cimport LOOKED_UP_ROWS, Search, SplitRecord, take_rank
from flarerf._core.stream cimport Stream, skip
from flarerf._core.table cimport BINS, Column, gather_bins, gather_ranks, rank_of
from flarerf._core.vector cimport (
    DOUBLES, LANES, READ_AHEAD, bit_length, choose, count_bits, double_vectors_for, lane_numbers, larger, load,
    load_as_doubles, load_doubles, load_field, look_up, low_bits, magnitude, mask_bits, move_doubles_up,
    running_maximum, running_total, specialised, splat_double, spread_last, last_double, store, store_doubles,
    vdouble, vectors_for, vint, vmask, where_above, where_at_least, word,
)

cdef enum:
    # Adding to one sum again and again is slow, so a large node spreads its rows over this many copies.
    COPIES = 4

# The argmax of one column.
cdef struct Scan:
    vdouble deviation    # These two are the running sums so far, in every lane.
    vdouble left_size
    vdouble best
    unsigned int close
    unsigned int candidates
    Py_ssize_t maxima
    Py_ssize_t place     # The item that the best candidate follows.
    double best_left_size

# The sum of y and the count of rows, per bin. All are zero between uses.
cdef struct Histogram:
    double* sums
    double* sizes


cdef inline int make_histogram(Histogram* self, list arena) except -1:
    self.sums = <double*>allocate(arena, COPIES * BINS, sizeof(double))
    self.sizes = <double*>allocate(arena, COPIES * BINS, sizeof(double))
    return 0


cdef inline specialised begin_scan(Scan* self) noexcept nogil:
    self[0] = Scan(splat_double(0), splat_double(0), splat_double(0), 0, 0, 0, 0, 0)


cdef inline specialised scan_items(
    Scan* self, const Search* search, Py_ssize_t first, vdouble deviations, vdouble sizes, vmask ends_value
) noexcept nogil:
    """An item is one or more rows of the same value. A candidate follows each that ends its value."""
    cdef vdouble size = splat_double(search.node.size), tolerance = splat_double(2 * search.error)
    cdef vdouble left = running_total(sizes, &self.left_size), deviation = running_total(deviations, &self.deviation)
    cdef vmask valid = ends_value & where_above(size, left)
    cdef vdouble scores = choose(valid, deviation * deviation * size / (left * (size - left)), splat_double(-INFINITY))
    cdef double left_sizes[8]
    self.candidates |= mask_bits(valid)
    if not mask_bits(where_at_least(scores + tolerance, self.best)):
        return
    cdef vdouble rising = running_maximum(scores, self.best), before = move_doubles_up(rising, self.best, 1)
    cdef unsigned int maxima = mask_bits(where_above(scores, before))
    self.close |= mask_bits(where_at_least(tolerance, magnitude(scores - before)))
    self.maxima += count_bits(maxima)
    self.best = spread_last(rising)
    if maxima:
        store_doubles(left_sizes, left)
        self.place, self.best_left_size = first + bit_length(maxima) - 1, left_sizes[bit_length(maxima) - 1]


cdef inline bint finish_scan(const Scan* self, const Search* search, SplitRecord* split, Stream* stream) noexcept nogil:
    if self.close:
        return False
    skip(stream, self.maxima * (not stream.old_version))
    split.score = last_double(self.best) if self.candidates else -1
    split.left_size = <Py_ssize_t>self.best_left_size
    split.error = search.error if self.maxima else 0
    return True


cdef inline bint search_list(
    Search* search, const Column* column, const word* entries, Py_ssize_t count, bint may_tie, SplitRecord* split,
    Stream* stream,
) noexcept nogil:
    """The entries are in the column's order, and each is a row below its repeats."""
    cdef word* ranks = search.ranks
    cdef vdouble repeats, mean = splat_double(search.mean), zero = splat_double(0)
    cdef vmask ends_value = where_at_least(zero, zero)
    cdef unsigned int ties = 0
    cdef Py_ssize_t i
    cdef Scan scan
    begin_scan(&scan)
    if may_tie:
        for i in range(vectors_for(count)):
            store(search.ordered_rows + i * LANES, load(entries + i * LANES) & search.row_mask)
        gather_ranks(column, search.ordered_rows, count, ranks)
        store(ranks + count, lane_numbers() + column.distinct)
    for i in range(double_vectors_for(count - 1)):
        repeats = load_field(entries + i * DOUBLES, search.row_bits, low_bits(32 - search.row_bits))
        if may_tie:
            ends_value = where_above(load_as_doubles(ranks + i * DOUBLES + 1), load_as_doubles(ranks + i * DOUBLES))
            ties |= mask_bits(ends_value) ^ low_bits(DOUBLES)
        scan_items(
            &scan, search, i * DOUBLES,
            (look_up(search.y, LOOKED_UP_ROWS + 1, entries + i * DOUBLES, search.row_mask) - mean) * repeats, repeats,
            ends_value,
        )
    split.order_matters &= ties != 0
    if not finish_scan(&scan, search, split, stream):
        return False
    if split.left_size:
        take_rank(split, rank_of(column, entries[scan.place] & search.row_mask))
    return True


cdef inline specialised scan_histogram(
    Histogram* self, const Search* search, Scan* scan, Py_ssize_t bins, int copies
) noexcept nogil:
    cdef vdouble sums, sizes, zero = splat_double(0)
    cdef Py_ssize_t i, at, copy, vectors = double_vectors_for(bins)
    begin_scan(scan)
    for i in range(vectors):
        sums = sizes = zero
        for copy in range(copies):
            at = (copy * vectors + i) * DOUBLES
            sums += load_doubles(self.sums + at)
            sizes += load_doubles(self.sizes + at)
            store_doubles(self.sums + at, zero)
            store_doubles(self.sizes + at, zero)
        scan_items(scan, search, i * DOUBLES, sums - sizes * search.mean, sizes, where_above(sizes, zero))


cdef inline bint search_histogram(
    Histogram* self, Search* search, const Column* column, SplitRecord* split, Stream* stream
) noexcept nogil:
    """For a numeric column with few values."""
    cdef Py_ssize_t i, j, size = search.node.size, stride = double_vectors_for(column.distinct) * DOUBLES
    cdef bint copied = size > 2 * stride
    cdef word* bins = search.ranks
    cdef const double* ys = search.node.ys
    cdef double* sums = self.sums
    cdef double* sizes = self.sizes
    cdef word ahead[READ_AHEAD]
    cdef vint offsets = lane_numbers() % <word>COPIES * <word>stride
    cdef Scan scan
    gather_bins(column, search.node.rows, size, bins)
    for i in range(vectors_for(size) * copied):
        store(bins + i * LANES, load(bins + i * LANES) + offsets)
    for i in range(size // READ_AHEAD):
        for j in range(READ_AHEAD):
            ahead[j] = bins[i * READ_AHEAD + j]
        for j in range(READ_AHEAD):
            sums[ahead[j]] += ys[i * READ_AHEAD + j]
            sizes[ahead[j]] += 1
    for i in range(size // READ_AHEAD * READ_AHEAD, size):
        sums[bins[i]] += ys[i]
        sizes[bins[i]] += 1
    if copied:
        scan_histogram(self, search, &scan, column.distinct, COPIES)
    else:
        scan_histogram(self, search, &scan, column.distinct, 1)
    if not finish_scan(&scan, search, split, stream):
        return False
    if split.left_size:
        take_rank(split, scan.place)
    return True


cdef inline bint search_levels(
    Histogram* self, Search* search, const Column* factor, SplitRecord* split, Stream* stream
) noexcept nogil:
    """The bins are the ranks of the levels' means."""
    cdef Levels levels
    cdef double means[MAX_RANKED]
    cdef Scan scan
    cdef int level
    cdef double high = INFINITY
    average_levels(&levels, search, factor)
    for level in range(factor.levels):
        self.sums[levels.ranks[level]] += levels.sums[level]
        self.sizes[levels.ranks[level]] += levels.sizes[level]
        means[levels.ranks[level]] = levels.means[level]
    scan_histogram(self, search, &scan, factor.levels, 1)
    if not finish_scan(&scan, search, split, stream):
        return False
    if split.left_size:
        for level in range(factor.levels):
            if (levels.sizes[level] > 0) & (levels.ranks[level] > scan.place):
                high = min(high, levels.means[level])
        split.threshold_column, split.threshold = -1, (means[scan.place] + high) / 2
    return True
