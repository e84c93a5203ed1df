"""Exact scores for a very small node in all its columns at once, one column to a lane.

Each lane repeats R's running sums in R's order, so the scores are R's own for any weights. Ties, which are the
rule in such nodes, then need no slower route.
"""
from libc.math cimport INFINITY

from flarerf._core.argmax cimport SINGLE, candidate_wins
from flarerf._core.classify.node cimport Search
from flarerf._core.classify.tagged_rows cimport CLASS_BITS, MAX_TAGGED_CLASSES, MAX_TAGGED_REPEATS, TaggedRows, lane_of
from flarerf._core.column_sort cimport TAG_BITS, sort_across_columns
from flarerf._core.memory cimport allocate
from flarerf._core.stream cimport Stream, next_output, skip
from flarerf._core.table cimport Table
from flarerf._core.vector cimport (
    DOUBLES, LANES, add_where, choose, double_vectors_for, larger, load_field, low_bits, specialised, splat_double,
    store_doubles, vdouble, vmask, where_above, where_at_least, where_equal, word,
)

cdef enum:
    MAX_EXACT_ROWS = 32

cdef struct ExactLanes:
    bint has_ties          # Whether any column has tied rows whose order matters.
    word* positions        # One vector of columns, sorted again with tied rows in R's order.
    # Per DOUBLES columns and per row, the score of the candidate that follows it. It is minus infinity where
    # there is none, or where an earlier one of the column is higher.
    double* scores
    # The rest is per column.
    double* highest
    double* runner_up      # It equals `highest` if the column has two candidates with that score.
    double* lows           # The rank before the first candidate with the highest score.


cdef inline int make_exact_lanes(ExactLanes* self, Py_ssize_t columns, list arena) except -1:
    self.positions = <word*>allocate(arena, LANES * MAX_EXACT_ROWS, sizeof(word))
    self.scores = <double*>allocate(arena, columns * MAX_EXACT_ROWS, sizeof(double))
    self.highest = <double*>allocate(arena, columns, sizeof(double))
    self.runner_up = <double*>allocate(arena, columns, sizeof(double))
    self.lows = <double*>allocate(arena, columns, sizeof(double))
    return 0


cdef inline specialised score_lanes(
    ExactLanes* self, const Search* search, const word* ranks, const word* tags, Py_ssize_t column, int classes
) noexcept nogil:
    cdef vdouble lefts[MAX_TAGGED_CLASSES]
    cdef vdouble rights[MAX_TAGGED_CLASSES]
    cdef vdouble left_squares = splat_double(0), right_squares = splat_double(search.squares)
    cdef vdouble left_weight = splat_double(0), right_weight = splat_double(search.weight)
    cdef vdouble nothing = splat_double(-INFINITY), highest = nothing, runner_up = nothing, low = splat_double(0)
    cdef vdouble rank = load_field(ranks, TAG_BITS, low_bits(32 - TAG_BITS)), next_rank
    cdef vdouble own_class, weight, left, right, score
    cdef vmask is_class[MAX_TAGGED_CLASSES]
    cdef vmask reaches
    cdef Py_ssize_t i, k, candidates = search.node.size - 1
    cdef double* scores = self.scores + column * candidates
    for k in range(classes):
        lefts[k], rights[k] = splat_double(0), splat_double(search.node.totals[k])
    for i in range(candidates):
        own_class = load_field(tags + i * LANES, 0, MAX_TAGGED_CLASSES - 1)
        weight, left, right = splat_double(search.weights[0]), lefts[0], rights[0]
        for k in range(classes):
            is_class[k] = where_equal(own_class, splat_double(k))
        for k in range(1, classes):
            weight = choose(is_class[k], splat_double(search.weights[k]), weight)
            left = choose(is_class[k], lefts[k], left)
            right = choose(is_class[k], rights[k], right)
        weight *= load_field(tags + i * LANES, CLASS_BITS, MAX_TAGGED_REPEATS)
        for k in range(classes):
            lefts[k] = add_where(is_class[k], lefts[k], weight)
            rights[k] = add_where(is_class[k], rights[k], -weight)
        left_squares += weight * (left + left + weight)
        right_squares += weight * (weight - (right + right))
        left_weight += weight
        right_weight -= weight

        next_rank = load_field(ranks + (i + 1) * LANES, TAG_BITS, low_bits(32 - TAG_BITS))
        score = choose(where_above(next_rank, rank), left_squares / left_weight + right_squares / right_weight, nothing)
        reaches = where_at_least(score, highest)
        store_doubles(scores + i * DOUBLES, choose(reaches, score, nothing))
        low = choose(where_above(score, highest), rank, low)
        runner_up = choose(reaches, highest, runner_up)
        highest = larger(score, highest)
        rank = next_rank
    store_doubles(self.highest + column, highest)
    store_doubles(self.runner_up + column, runner_up)
    store_doubles(self.lows + column, low)


cdef inline void score_exactly(
    ExactLanes* self, const Search* search, const Table* table, const TaggedRows* rows
) noexcept nogil:
    cdef Py_ssize_t i, first, lane, size = search.node.size
    cdef word* ranks = NULL
    cdef word* tagged = NULL
    for i in range(double_vectors_for(table.rows.width)):
        first, lane = i // 2 * LANES, i % 2 * DOUBLES
        if lane == 0:
            ranks = tagged = lane_of(search, first)
            sort_across_columns(table.row_major_ranks + first, rows.starts, rows.tags, size, ranks)
            if self.has_ties and not search.unit:
                tagged = self.positions
                sort_across_columns(table.row_major_positions + first, rows.starts, rows.tags, size, tagged)
        if search.node.class_count <= 2:
            score_lanes(self, search, ranks + lane, tagged + lane, first + lane, 2)
        elif search.node.class_count <= 4:
            score_lanes(self, search, ranks + lane, tagged + lane, first + lane, 4)
        elif search.node.class_count <= 6:
            score_lanes(self, search, ranks + lane, tagged + lane, first + lane, 6)
        else:
            score_lanes(self, search, ranks + lane, tagged + lane, first + lane, 8)


cdef inline specialised enter_exact_column(
    const ExactLanes* self, Search* search, size_t column, Stream* stream
) noexcept nogil:
    cdef Py_ssize_t i, draws = 0, size = search.node.size
    cdef double highest = self.highest[column], best = search.argmax.best
    if highest < best:
        return
    cdef const double* scores = self.scores + (column - column % DOUBLES) * (size - 1) + column % DOUBLES
    cdef const word* ranks = lane_of(search, column)
    if self.runner_up[column] >= max(highest, best):
        for i in range(size - 1):
            if candidate_wins(&search.argmax, scores[i * DOUBLES], stream, SINGLE):
                search.best.column, search.best.low = column, ranks[i * LANES] >> <int>TAG_BITS
        return
    for i in range(size - 1):
        draws += scores[i * DOUBLES] >= best
    # Only the last draw can matter, as a first tie with the best so far. Reading it always saves a branch.
    skip(stream, draws - 1)
    cdef bint wins_tie = next_output(stream) >> 31 <= <word>stream.old_version
    cdef word wins = 0u - <word>((highest > best) | ((highest == best) & wins_tie))
    search.argmax.best = max(highest, best)
    search.best.column ^= (search.best.column ^ <int>column) & wins
    search.best.low ^= (search.best.low ^ <word><int>self.lows[column]) & wins
