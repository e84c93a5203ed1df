"""Entering a column's candidates into a node's argmax, a vector of them at a time.

Candidates with whole-number sums are first scored in floats. Most columns then prove to have no candidate near the
best, and most others only clear new maxima, whose draws are just counted. Only the rest need scores in doubles.
"""
from libc.math cimport INFINITY

from flarerf._core.argmax cimport SINGLE, tie_wins
from flarerf._core.bounds cimport ULP_TOLERANCE, floats_cover_error
from flarerf._core.classify.node cimport Search, SplitRecord, best_as_bits
from flarerf._core.stream cimport Stream, skip
from flarerf._core.vector cimport (
    DOUBLES, LANES, all_if_less, bit_length, bits_of, choose, count_bits, count_lanes, lanes_above,
    last_double, last_lane, load, load_as_doubles, low_bits, lowest_bit, magnitude, mask_bits, maximum, move_doubles_up,
    move_up, multiply_add, prefix_maximum, running_maximum, specialised, splat, splat_double, store, store_doubles,
    to_float, vdouble, vfloat, vint, where_above, where_at_least, where_equal, word,
)

# For each vector of candidates, `Search.candidate_sums` holds a vector of each of these.
cdef enum Field:
    SCORES        # The bits of the floats, or 0 in a lane that is no candidate.
    RANKS
    LEFT_SQUARES
    RIGHT_SQUARES
    LEFT_DRAWS
    FIELDS

cdef struct Candidates:
    word* end     # The first free word of the sums.
    word draws    # The node's.
    vint highest  # Per lane, the highest score.


cdef inline specialised enter_scores(
    Search* search, int column, vdouble scores, vdouble right_weights, const word* ranks, Stream* stream
) noexcept nogil:
    """The lanes are in the column's order, and one that is no candidate has the score minus infinity.

    With unit weights the scores are R's own. Otherwise this only skips draws and never reads one, so that the
    caller can undo a column that ends with `search.close_call` set.
    """
    cdef vdouble best = splat_double(search.argmax.best), rising = running_maximum(scores, best)
    cdef vdouble before = move_doubles_up(rising, best, 1)
    cdef unsigned int maxima = mask_bits(where_above(scores, before)), ties = 0
    cdef double weights[8]
    cdef int last
    if search.unit:
        ties = mask_bits(where_equal(scores, before))
    else:
        # The right side only gets lighter along a column, so this also covers the error of an earlier lane.
        search.close_call |= mask_bits(where_at_least(
            splat_double(2 * search.error_scale), (magnitude(scores - before) - search.best.error) * right_weights
        )) != 0
    if maxima:
        last = bit_length(maxima) - 1
        skip(stream, count_bits((maxima | ties) & low_bits(last + 1)))
        ties &= ~low_bits(last + 1)
        store_doubles(weights, right_weights)
        search.argmax.best, search.argmax.tie_count = last_double(rising), 2
        search.best = SplitRecord(column, ranks[last], 0, search.error_scale / weights[last])
    while ties:
        if tie_wins(&search.argmax, stream, SINGLE):
            search.best.column, search.best.low = column, ranks[lowest_bit(ties)]
        ties &= ties - 1


cdef inline specialised begin_candidates(Candidates* self, const Search* search) noexcept nogil:
    self.end, self.draws = search.candidate_sums, search.draws
    self.highest = splat(0)


cdef inline specialised add_candidates(
    Candidates* self, vint ranks, vint is_candidate, vint left_squares, vint right_squares, vint left_draws
) noexcept nogil:
    cdef vfloat left = to_float(left_draws), right = to_float(self.draws - left_draws)
    cdef vfloat squares = multiply_add(to_float(left_squares), right, to_float(right_squares) * left)
    cdef vint scores = bits_of(squares / (left * right)) & is_candidate & all_if_less(left_draws, splat(self.draws))
    store(self.end + <int>SCORES * LANES, scores)
    store(self.end + <int>RANKS * LANES, ranks)
    store(self.end + <int>LEFT_SQUARES * LANES, left_squares)
    store(self.end + <int>RIGHT_SQUARES * LANES, right_squares)
    store(self.end + <int>LEFT_DRAWS * LANES, left_draws)
    self.end += <int>FIELDS * LANES
    self.highest = maximum(self.highest, scores)


cdef inline void enter_in_doubles(
    Search* search, int column, const word* end, Stream* stream, bint prefilters
) noexcept nogil:
    cdef const word* vector = search.candidate_sums
    cdef const word* sums
    cdef vdouble left, right, scores
    cdef unsigned int lanes
    cdef int first
    while vector < end:
        lanes = lanes_above(load(vector), splat((best_as_bits(search) - ULP_TOLERANCE - 1) * prefilters))
        while lanes:
            first = lowest_bit(lanes) & DOUBLES
            lanes &= ~low_bits(first + DOUBLES)
            sums = vector + first
            left = load_as_doubles(sums + <int>LEFT_DRAWS * LANES)
            right = splat_double(<int>search.draws) - left
            scores = load_as_doubles(sums + <int>LEFT_SQUARES * LANES) / left
            scores += load_as_doubles(sums + <int>RIGHT_SQUARES * LANES) / right
            scores = choose(where_above(load_as_doubles(sums), splat_double(0)), scores, splat_double(-INFINITY))
            enter_scores(search, column, scores, right, sums + <int>RANKS * LANES, stream)
        vector += <int>FIELDS * LANES


cdef inline specialised enter_all(const Candidates* self, Search* search, int column, Stream* stream) noexcept nogil:
    cdef bint floats_serve = floats_cover_error(search.error_scale, search.weight, search.node.class_count)
    cdef vint own, rising, before, best = splat(best_as_bits(search))
    if floats_serve and not lanes_above(self.highest + <word>(ULP_TOLERANCE + 1), best):
        return
    cdef const word* vector = search.candidate_sums
    cdef Py_ssize_t place = 0, maxima_count = 0
    cdef unsigned int maxima, close = 0
    while vector < self.end:
        own = load(vector)
        rising = prefix_maximum(own)
        before = maximum(move_up(rising, splat(0), 1), best)
        best = maximum(best, last_lane(rising))
        maxima = lanes_above(own, before + <word>ULP_TOLERANCE)
        close |= lanes_above(own + <word>(ULP_TOLERANCE + 1), before) ^ maxima
        maxima_count += count_lanes(maxima)
        place = max(place, (vector - search.candidate_sums + bit_length(maxima) - 1) & -<Py_ssize_t>(maxima != 0))
        vector += <int>FIELDS * LANES
    if close or not floats_serve:
        enter_in_doubles(search, column, self.end, stream, floats_serve)
        return
    vector = search.candidate_sums + place
    cdef double left = <int>vector[<int>LEFT_DRAWS * LANES], right = <int>search.draws - left
    skip(stream, maxima_count)
    search.argmax.best = <int>vector[<int>LEFT_SQUARES * LANES] / left + <int>vector[<int>RIGHT_SQUARES * LANES] / right
    search.argmax.tie_count = 2
    search.best = SplitRecord(column, vector[<int>RANKS * LANES], 0, search.error_scale / right)
