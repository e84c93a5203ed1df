"""Approximate scores for a small node in all its columns at once, one column to a lane.

Scores do not depend on the stream, so they are found before any column is drawn. What is left for a drawn column
is to count its draws. The scores are floats, kept as their bits, and two of them are a close call if those differ
by at most ULP_TOLERANCE.
"""
from libc.string cimport memcpy

from flarerf._core.bounds cimport ULP_TOLERANCE, single_precision_error
from flarerf._core.classify.node cimport Search, SplitRecord, best_as_bits
from flarerf._core.classify.tagged_rows cimport (
    LaneCounts, TaggedRows, begin_counts, ends_value, lane_of, move_item_left,
)
from flarerf._core.column_sort cimport MAX_NETWORK_ROWS, TAG_BITS, sort_across_columns
from flarerf._core.memory cimport allocate
from flarerf._core.stream cimport Stream, skip
from flarerf._core.table cimport Table
from flarerf._core.vector cimport (
    LANES, bits_of, choose_if_below, choose_if_less, load, maximum, multiply_add, specialised, splat, splat_float,
    store, to_float, vectors_for, vfloat, vint, word,
)

cdef struct ApproximateLanes:
    # Per vector of columns and per candidate, two vectors: the highest score before it, and that one's place.
    word* earlier
    # The rest is per column.
    word* highest    # It is 0 if the column has no candidate.
    word* places     # The place of the candidate with that score.
    word* counts     # How many candidates were a new maximum.
    word* close      # The highest maximum that a later candidate came close to, or 0.


cdef inline int make_approximate_lanes(ApproximateLanes* self, Py_ssize_t columns, list arena) except -1:
    self.earlier = <word*>allocate(arena, 2 * columns * MAX_NETWORK_ROWS, sizeof(word))
    self.highest = <word*>allocate(arena, columns, sizeof(word))
    self.places = <word*>allocate(arena, columns, sizeof(word))
    self.counts = <word*>allocate(arena, columns, sizeof(word))
    self.close = <word*>allocate(arena, columns, sizeof(word))
    return 0


cdef inline specialised score_lanes(
    ApproximateLanes* self, const Search* search, Py_ssize_t column, int pairs
) noexcept nogil:
    cdef const word* ordered = lane_of(search, column)
    cdef Py_ssize_t i, candidates = search.node.size - 1
    cdef word* earlier = self.earlier + 2 * column * candidates
    cdef vint score, zero = splat(0), highest = zero, count = zero, close = zero, best_place = zero
    cdef vfloat left, right, squares, draws = splat_float(<int>search.draws)
    cdef LaneCounts counts
    begin_counts(&counts, search, pairs)
    for i in range(candidates):
        move_item_left(&counts, load(ordered + i * LANES), pairs)
        left = to_float(counts.left_draws)
        right = draws - left
        squares = multiply_add(to_float(counts.left_squares), right, to_float(counts.right_squares) * left)
        store(earlier + 2 * i * LANES, bits_of(squares / (left * right)) & ends_value(ordered + i * LANES))
    # This is a pass of its own, so that its steps do not hold up the processor while they wait for each division.
    for i in range(candidates):
        score = load(earlier + 2 * i * LANES)
        close = choose_if_below(score + <word>ULP_TOLERANCE - highest, splat(2 * ULP_TOLERANCE + 1), highest, close)
        store(earlier + 2 * i * LANES, highest)
        store(earlier + (2 * i + 1) * LANES, best_place)
        count = choose_if_less(highest, score, count + 1u, count)
        best_place = choose_if_less(highest, score, splat(i), best_place)
        highest = maximum(highest, score)
    store(self.highest + column, highest)
    store(self.counts + column, count)
    store(self.close + column, close)
    store(self.places + column, best_place)


cdef inline void score_approximately(
    ApproximateLanes* self, const Search* search, const Table* table, const TaggedRows* rows
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(vectors_for(table.rows.width)):
        sort_across_columns(
            table.row_major_ranks + i * LANES, rows.starts, rows.tags, search.node.size, lane_of(search, i * LANES)
        )
        if search.node.class_count <= 2:
            score_lanes(self, search, i * LANES, 1)
        elif search.node.class_count <= 4:
            score_lanes(self, search, i * LANES, 2)
        elif search.node.class_count <= 6:
            score_lanes(self, search, i * LANES, 3)
        else:
            score_lanes(self, search, i * LANES, 4)


cdef inline bint enter_approximate_column(
    const ApproximateLanes* self, Search* search, size_t column, Stream* stream
) noexcept nogil:
    """False, with no draw used, if the column has a close call at or above the best score so far."""
    cdef word lowest = best_as_bits(search) - ULP_TOLERANCE, highest = self.highest[column], draws = self.counts[column]
    cdef float single
    if highest < lowest:
        return True
    if self.close[column] + ULP_TOLERANCE >= lowest:
        return False
    cdef const word* earlier = self.earlier + 2 * (column - column % LANES) * (search.node.size - 1) + column % LANES
    cdef word score = highest, place = self.places[column]
    if search.best.column >= 0:
        # The column's new maxima are followed back from the last, until one falls short of the best so far.
        draws = 0
        while score > lowest + 2 * ULP_TOLERANCE:
            draws += 1
            score, place = earlier[2 * place * LANES], earlier[(2 * place + 1) * LANES]
        if score >= lowest:
            return False
    skip(stream, draws)
    memcpy(&single, &highest, sizeof(word))
    search.argmax.best = single
    place = self.places[column]
    search.best = SplitRecord(
        column, lane_of(search, column)[place * LANES] >> <int>TAG_BITS, 0, single_precision_error(single)
    )
    return True
