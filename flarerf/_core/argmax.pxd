"""R's argmax with random ties.

R scans candidates in order, and each that reaches the best score so far uses one draw. The value of the draw
matters only for a tie, so a new maximum just skips it. Nor does it matter for a tie that a later maximum beats.
"""
from flarerf._core.stream cimport Stream, skip, uniform

# R holds the probability that a tie wins in single precision while it grows a classification tree.
cdef enum Precision:
    SINGLE
    DOUBLE

cdef struct Argmax:
    double best
    int tie_count  # This is R's counter: 1 at the start, 2 after a new maximum, and one more for each tie.

# An argmax over classes, as far as it can be told without reading a draw.
cdef struct ArgmaxResult:
    int first   # The first class with the highest score.
    int ties    # How many later classes have that score too.
    int draws   # All the draws that R uses. The last `ties` of them choose the winner.


cdef inline bint tie_wins(Argmax* self, Stream* stream, Precision precision) noexcept nogil:
    self.tie_count += 1
    cdef int odds = self.tie_count - stream.old_version
    cdef double probability = <float>1 / <float>odds if precision == SINGLE else 1.0 / odds
    return uniform(stream) < probability


cdef inline bint candidate_wins(Argmax* self, double score, Stream* stream, Precision precision) noexcept nogil:
    if score == self.best:
        return tie_wins(self, stream, precision)
    cdef bint new_maximum = score > self.best
    self.best = score if new_maximum else self.best
    self.tie_count = 2 if new_maximum else self.tie_count
    skip(stream, new_maximum)
    return new_maximum


cdef inline ArgmaxResult argmax_of(const double* scores, int classes) noexcept nogil:
    """R starts from a best of 0, so leading classes with a score of 0 use draws too."""
    cdef double best = 0
    cdef int k, first = 0, draws = 0, at_maximum = 0
    for k in range(classes):
        draws += scores[k] >= best
        first += (k - first) * (scores[k] > best)
        best = scores[k] if scores[k] > best else best
    for k in range(classes):
        at_maximum += scores[k] == best
    return ArgmaxResult(first, at_maximum - 1, draws)


cdef inline ArgmaxResult class_argmax(const double* scores, int classes) noexcept nogil:
    # A constant count of classes lets the compiler unroll the loops.
    if classes == 2:
        return argmax_of(scores, 2)
    if classes == 4:
        return argmax_of(scores, 4)
    return argmax_of(scores, classes)


cdef inline int settle_ties(ArgmaxResult result, Stream* stream, Precision precision) noexcept nogil:
    """Use the draws of a result whose maximum is positive. Returns which of the tied classes wins, from 0."""
    cdef Argmax argmax = Argmax(0, 2)
    cdef int tie, winner = 0
    skip(stream, result.draws - result.ties)
    for tie in range(1, result.ties + 1):
        winner += (tie - winner) * tie_wins(&argmax, stream, precision)
    return winner


cdef inline int tied_class(const double* scores, int first, int number) noexcept nogil:
    """The class that comes `number` places after `first` among those with the same score."""
    cdef int k = first
    while number:
        k += 1
        number -= scores[k] == scores[first]
    return k
