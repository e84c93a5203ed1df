"""Searching a small regression node in all its columns at once, one column to a lane.

Each lane repeats R's arithmetic, with tied rows in the order of the bag. That gives R's own scores up to the first
tie between rows that differ in y, and approximate ones from there on.
"""
from libc.math cimport INFINITY

from flarerf._core.column_sort cimport MAX_NETWORK_ROWS, TAG_BITS, pad_to_block, sort_across_columns
from flarerf._core.memory cimport allocate
from flarerf._core.regress.node cimport Search, SplitRecord
from flarerf._core.stream cimport Stream, skip
from flarerf._core.table cimport Table
from flarerf._core.vector cimport (
    DOUBLES, LANES, add_where, choose, double_vectors_for, lane_numbers, lanes_before, larger, load,
    load_field, look_up, low_bits, magnitude, smaller, specialised, splat_double, store, store_doubles, vdouble,
    vectors_for, vint, vmask, where_above, where_equal, word,
)

cdef struct AcrossColumns:
    Py_ssize_t max_rows
    word* ordered      # Per row, a vector of sorted ranks above their slots.
    # The rest is per column.
    double* highest    # It is -1 if the column has no candidate.
    double* maxima     # How many candidates were a new maximum.
    double* left_sizes
    double* lows
    double* errors     # The error bound of the highest score.
    double* margins    # It is positive if every comparison was settled.


cdef inline int make_across_columns(AcrossColumns* self, const Table* table, list arena) except -1:
    cdef Py_ssize_t columns = vectors_for(table.rows.width) * LANES if table.row_major_ranks != NULL else 0
    self.ordered = <word*>allocate(arena, LANES * MAX_NETWORK_ROWS, sizeof(word))
    self.highest = <double*>allocate(arena, columns, sizeof(double))
    self.maxima = <double*>allocate(arena, columns, sizeof(double))
    self.left_sizes = <double*>allocate(arena, columns, sizeof(double))
    self.lows = <double*>allocate(arena, columns, sizeof(double))
    self.errors = <double*>allocate(arena, columns, sizeof(double))
    self.margins = <double*>allocate(arena, columns, sizeof(double))
    return 0


cdef inline specialised score_lanes(
    AcrossColumns* self, const Search* search, const word* ordered, Py_ssize_t column, int most_rows
) noexcept nogil:
    cdef vdouble zero = splat_double(0), one = splat_double(1), nothing = splat_double(-INFINITY)
    cdef vdouble left = zero, right = splat_double(search.total), left_size = zero
    cdef vdouble right_size = splat_double(search.node.size), unsplit = splat_double(search.unsplit)
    cdef vdouble best = zero, maxima = zero, best_left_size = zero, low = zero, best_tolerance = zero
    cdef vdouble tolerance = zero, tied_tolerance = splat_double(2 * search.error), margin = splat_double(INFINITY)
    cdef vdouble rank = load_field(ordered, TAG_BITS, low_bits(32 - TAG_BITS)), first_rank = rank, next_rank, score
    cdef vdouble y = look_up(search.node.ys, most_rows, ordered, low_bits(TAG_BITS)), next_y
    cdef vmask tied, new_maximum
    cdef const double* ys = search.node.ys
    cdef Py_ssize_t i
    for i in range(1, search.node.size):
        next_rank = load_field(ordered + i * LANES, TAG_BITS, low_bits(32 - TAG_BITS))
        next_y = look_up(ys, most_rows, ordered + i * LANES, low_bits(TAG_BITS))
        left += y
        right -= y
        left_size += one
        right_size -= one
        tied = where_equal(next_rank, rank)
        tolerance = choose(tied & ~where_equal(next_y, y), tied_tolerance, tolerance)
        score = choose(tied, nothing, left * left / left_size + right * right / right_size - unsplit)
        margin = smaller(margin, magnitude(score - best) - tolerance)
        new_maximum = where_above(score, best)
        maxima = add_where(new_maximum, maxima, one)
        best_left_size = choose(new_maximum, left_size, best_left_size)
        low = choose(new_maximum, rank, low)
        best_tolerance = choose(new_maximum, tolerance, best_tolerance)
        best = larger(best, score)
        rank, y = next_rank, next_y
    store_doubles(self.highest + column, choose(where_equal(rank, first_rank), splat_double(-1), best))
    store_doubles(self.maxima + column, maxima)
    store_doubles(self.left_sizes + column, best_left_size)
    store_doubles(self.lows + column, low)
    store_doubles(self.errors + column, best_tolerance * 0.5)
    store_doubles(self.margins + column, margin)


cdef inline void score_all_columns(AcrossColumns* self, const Search* search, const Table* table) noexcept nogil:
    cdef word tags[MAX_NETWORK_ROWS]
    cdef word row_starts[MAX_NETWORK_ROWS]
    cdef vint inside
    cdef Py_ssize_t i, lane, size = search.node.size
    for i in range(vectors_for(size)):
        inside = lanes_before(size - i * LANES)
        store(tags + i * LANES, (lane_numbers() + <word>(i * LANES)) | ~inside)
        store(row_starts + i * LANES, load(search.node.rows + i * LANES) * <word>table.rows.width & inside)
    pad_to_block(row_starts, tags, size)
    for i in range(double_vectors_for(table.rows.width)):
        lane = i % 2 * DOUBLES
        if lane == 0:
            sort_across_columns(table.row_major_ranks + i * DOUBLES, row_starts, tags, size, self.ordered)
        if size <= 16:
            score_lanes(self, search, self.ordered + lane, i * DOUBLES, 16)
        elif size <= 32:
            score_lanes(self, search, self.ordered + lane, i * DOUBLES, 32)
        else:
            score_lanes(self, search, self.ordered + lane, i * DOUBLES, MAX_NETWORK_ROWS)


cdef inline bint read_column(const AcrossColumns* self, SplitRecord* split, Stream* stream) noexcept nogil:
    """False, with no draw used, if the column has a tie or a comparison that the error bound leaves open."""
    cdef int column = split.column
    if not self.margins[column] > 0:
        return False
    skip(stream, <int>self.maxima[column] * (not stream.old_version))
    split.score, split.error, split.left_size = self.highest[column], self.errors[column], <int>self.left_sizes[column]
    split.threshold_column = column if split.left_size else split.threshold_column
    split.low = <int>self.lows[column] if split.left_size else split.low
    return True
