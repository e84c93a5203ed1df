"""Exact scores for a very small node in all its columns at once, one column to a lane.

Each lane repeats R's running sums in R's order, so the scores are R's own for any weights. Ties, which are the
rule in such nodes, then need no slower route.
"""
from libc.math cimport INFINITY

from flarerf._core.argmax cimport SINGLE, candidate_wins
from flarerf._core.classify.node cimport Search
from flarerf._core.classify.tagged_rows cimport (
    CLASS_BITS, MAX_TAGGED_CLASSES, MAX_TAGGED_REPEATS, LaneCounts, TaggedRows, begin_counts, ends_value, lane_of,
    move_item_left,
)
from flarerf._core.column_sort cimport TAG_BITS, sort_across_columns
from flarerf._core.memory cimport allocate
from flarerf._core.stream cimport Stream, next_output, skip
from flarerf._core.table cimport Table
from flarerf._core.vector cimport (
    DOUBLES, LANES, add_where, choose, half_as_doubles, larger, load, load_field, low_bits, specialised,
    splat_double, store_doubles, vdouble, vectors_for, vint, vmask, where_above, where_at_least, where_equal, word,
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
    double* places         # The place of the first candidate with the highest score.

# The last three of those, for DOUBLES columns while they are scored.
cdef struct Maxima:
    vdouble highest
    vdouble runner_up
    vdouble place


cdef inline int make_exact_lanes(ExactLanes* self, Py_ssize_t columns, list arena) except -1:
    self.positions = <word*>allocate(arena, LANES * MAX_EXACT_ROWS, sizeof(word))
    self.scores = <double*>allocate(arena, columns * MAX_EXACT_ROWS, sizeof(double))
    self.highest = <double*>allocate(arena, columns, sizeof(double))
    self.runner_up = <double*>allocate(arena, columns, sizeof(double))
    self.places = <double*>allocate(arena, columns, sizeof(double))
    return 0


cdef inline specialised track(Maxima* self, vdouble score, vdouble place, double* reaching) noexcept nogil:
    cdef vmask reaches = where_at_least(score, self.highest)
    store_doubles(reaching, choose(reaches, score, splat_double(-INFINITY)))
    self.place = choose(where_above(score, self.highest), place, self.place)
    self.runner_up = choose(reaches, self.highest, self.runner_up)
    self.highest = larger(score, self.highest)


cdef inline specialised begin_maxima(Maxima* self) noexcept nogil:
    self.highest = self.runner_up = splat_double(-INFINITY)
    self.place = splat_double(0)


cdef inline specialised store_maxima(ExactLanes* self, const Maxima* maxima, Py_ssize_t column) noexcept nogil:
    store_doubles(self.highest + column, maxima.highest)
    store_doubles(self.runner_up + column, maxima.runner_up)
    store_doubles(self.places + column, maxima.place)


cdef inline specialised score_counts(
    ExactLanes* self, const Search* search, Py_ssize_t column, int pairs, int halves
) noexcept nogil:
    """With unit weights, the sums are whole numbers, and only the quotients need doubles."""
    cdef const word* ordered = lane_of(search, column)
    cdef Py_ssize_t i, half, candidates = search.node.size - 1
    cdef vdouble left, score, place = splat_double(0), draws = splat_double(<int>search.draws)
    cdef Maxima maxima[2]
    cdef LaneCounts counts
    cdef vint is_candidate
    begin_counts(&counts, search, pairs)
    for half in range(halves):
        begin_maxima(maxima + half)
    for i in range(candidates):
        move_item_left(&counts, load(ordered + i * LANES), pairs)
        is_candidate = ends_value(ordered + i * LANES)
        for half in range(halves):
            left = half_as_doubles(counts.left_draws, half)
            score = half_as_doubles(counts.left_squares, half) / left
            score += half_as_doubles(counts.right_squares, half) / (draws - left)
            score = choose(
                where_above(splat_double(0), half_as_doubles(is_candidate, half)), score, splat_double(-INFINITY)
            )
            track(maxima + half, score, place, self.scores + (column + half * DOUBLES) * candidates + i * DOUBLES)
        place += 1.0
    for half in range(halves):
        store_maxima(self, maxima + half, column + half * DOUBLES)


cdef inline specialised score_weights(
    ExactLanes* self, const Search* search, const word* ranks, const word* tags, Py_ssize_t column, int classes
) noexcept nogil:
    cdef vdouble lefts[MAX_TAGGED_CLASSES]
    cdef vdouble rights[MAX_TAGGED_CLASSES]
    cdef vdouble left_squares = splat_double(0), right_squares = splat_double(search.squares)
    cdef vdouble left_weight = splat_double(0), right_weight = splat_double(search.weight)
    cdef vdouble rank = load_field(ranks, TAG_BITS, low_bits(32 - TAG_BITS)), next_rank, place = splat_double(0)
    cdef vdouble own_class, weight, left, right, score
    cdef vmask is_class[MAX_TAGGED_CLASSES]
    cdef Py_ssize_t i, k, candidates = search.node.size - 1
    cdef Maxima maxima
    begin_maxima(&maxima)
    for k in range(classes):
        lefts[k], rights[k] = splat_double(0), splat_double(search.node.totals[k] if k < search.node.class_count else 0)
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
        score = left_squares / left_weight + right_squares / right_weight
        score = choose(where_above(next_rank, rank), score, splat_double(-INFINITY))
        track(&maxima, score, place, self.scores + column * candidates + i * DOUBLES)
        rank = next_rank
        place += 1.0
    store_maxima(self, &maxima, column)


cdef inline specialised score_vector(
    ExactLanes* self, const Search* search, const word* tags, Py_ssize_t column, int halves, int pairs
) noexcept nogil:
    cdef int half
    if not search.unit:
        for half in range(halves):
            score_weights(
                self, search, lane_of(search, column) + half * DOUBLES, tags + half * DOUBLES, column + half * DOUBLES,
                2 * pairs,
            )
    elif halves == 2:
        score_counts(self, search, column, pairs, 2)
    else:
        score_counts(self, search, column, pairs, 1)


cdef inline void score_exactly(
    ExactLanes* self, const Search* search, const Table* table, const TaggedRows* rows
) noexcept nogil:
    cdef Py_ssize_t i, first, size = search.node.size
    cdef word* tags
    cdef int halves
    for i in range(vectors_for(table.rows.width)):
        first = i * LANES
        tags, halves = lane_of(search, first), 1 + (first + DOUBLES < table.rows.width)
        sort_across_columns(table.row_major_ranks + first, rows.starts, rows.tags, size, tags)
        if self.has_ties and not search.unit:
            tags = self.positions
            sort_across_columns(table.row_major_positions + first, rows.starts, rows.tags, size, tags)
        if search.node.class_count <= 2:
            score_vector(self, search, tags, first, halves, 1)
        elif search.node.class_count <= 4:
            score_vector(self, search, tags, first, halves, 2)
        else:
            score_vector(self, search, tags, first, halves, 4)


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
    search.best.low ^= (search.best.low ^ ranks[<int>self.places[column] * LANES] >> <int>TAG_BITS) & wins
