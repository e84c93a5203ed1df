"""R's way of choosing the highest score, with ties settled by draws.

Every candidate that reaches the best so far uses one draw. The value of that draw matters only for a
tie, so a new record just skips it.
"""
from libc.stdint cimport uint64_t

from flarerf._core.stream cimport Stream, skip, uniform
from flarerf._core.vector cimport (
    LANES, lanes_above, last_lane, load, maximum, move_up, prefix_maximum, splat, vectors_for, vint, word,
)

cdef enum Precision:  # of the chance 1/t that a tie wins
    SINGLE
    DOUBLE

cdef struct Contest:
    double best
    int turns  # R's t: 1 at the start, 2 after a record, one more for each tie

# A contest over classes, as far as it can be told without drawing.
cdef struct Forecast:
    int winner
    int draws  # -1 if the top is tied, so that it must really be run


cdef inline bint wins_tie(Contest* contest, Stream* stream, Precision precision) noexcept nogil:
    contest.turns += 1
    cdef double chance = <float>1 / <float>contest.turns if precision == SINGLE else 1.0 / contest.turns
    return uniform(stream) < chance


cdef inline bint wins(Contest* contest, double score, Stream* stream, Precision precision) noexcept nogil:
    if score == contest.best:
        return wins_tie(contest, stream, precision)
    cdef bint record = score > contest.best
    contest.best = score if record else contest.best
    contest.turns = 2 if record else contest.turns
    skip(stream, record)
    return record


cdef inline void mark_rises(
    const word* scores, Py_ssize_t count, word slack, vint* top, uint64_t* records, uint64_t* close
) noexcept nogil:
    """Compare up to 64 rough scores with the highest before each, which starts at `top` in every lane.

    `records` gets a bit for each that is more than `slack` above, and `close` for each within `slack`.
    """
    cdef vint own, rising, before
    cdef uint64_t above = 0, reaching = 0
    cdef Py_ssize_t i
    for i in range(vectors_for(min(count, 64))):
        own = load(scores + i * LANES)
        rising = prefix_maximum(own)
        before = maximum(move_up(rising, splat(0), 1), top[0])
        top[0] = maximum(top[0], last_lane(rising))
        above |= <uint64_t>lanes_above(own, before + slack) << (i * LANES)
        reaching |= <uint64_t>lanes_above(own + (slack + 1u), before) << (i * LANES)
    records[0] = above
    close[0] = reaching & ~above


cdef inline Forecast forecast_for(const double* scores, int classes) noexcept nogil:
    cdef double best = 0
    cdef int k, winner = 0, draws = 0, at_top = 0
    for k in range(classes):
        draws += scores[k] >= best
        best = scores[k] if scores[k] > best else best
    for k in range(classes):
        at_top += scores[k] == best
        winner += k * (scores[k] == best)
    return Forecast(winner, draws if at_top == 1 else -1)


cdef inline Forecast forecast(const double* scores, int classes) noexcept nogil:
    if classes == 2:  # a constant count unrolls the loops
        return forecast_for(scores, 2)
    if classes == 4:
        return forecast_for(scores, 4)
    return forecast_for(scores, classes)


cdef inline int choose_class(
    const double* scores, int classes, Stream* stream, Precision precision
) noexcept nogil:
    """The winning class, or -1 if all scores are zero and no draw took one."""
    cdef Forecast outcome = forecast(scores, classes)
    if outcome.draws >= 0:
        skip(stream, outcome.draws)
        return outcome.winner
    cdef Contest contest = Contest(0, 1)
    cdef int k, winner = -1
    for k in range(classes):
        if wins(&contest, scores[k], stream, precision):
            winner = k
    return winner
