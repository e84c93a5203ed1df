"""Entering a vector of scored candidates into a node's argmax."""
from flarerf._core.argmax cimport SINGLE, tie_wins
from flarerf._core.classify.node cimport Search, SplitRecord
from flarerf._core.stream cimport Stream, skip
from flarerf._core.vector cimport (
    bit_length, count_bits, last_double, low_bits, lowest_bit, magnitude, mask_bits, move_doubles_up, running_maximum,
    specialised, splat_double, store_doubles, vdouble, where_above, where_at_least, where_equal, word,
)


cdef inline specialised enter_candidates(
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
