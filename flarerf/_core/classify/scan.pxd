"""The Gini score of a gap exactly as R computes it, and the plain search that scores every gap so."""
from libc.math cimport INFINITY

from flarerf._core.classify.entries cimport FEW_CLASSES, Entries, add_weights
from flarerf._core.contest cimport SINGLE, Contest, wins
from flarerf._core.memory cimport take
from flarerf._core.stream cimport Stream
from flarerf._core.vector cimport word

# Over each side's class totals: the sum of their squares, and their sum.
cdef struct Sides:
    double left_squares
    double right_squares
    double left_weight
    double right_weight

# The search of one node.
cdef struct Search:
    const Entries* entries
    int stride             # room for a node's class totals: at least FEW_CLASSES
    Py_ssize_t size
    const double* totals
    double squares
    double weight

    Contest contest
    bint scored            # false while `contest.best` is out of date, since a screened gap took the lead
    int column             # the leader; -1 if there is none
    const word* ordered    # its entries, if it is numeric
    Py_ssize_t left_size   # how many of them lie before its gap
    double left_levels     # its left set, if it is a factor

    const word* cursor     # the entries of which `passed` have been moved to the left; NULL for none
    Py_ssize_t passed
    Sides sides
    double* left
    double* right


cdef inline int make_search(Search* search, const Entries* entries, list arena) except -1:
    search.entries = entries
    search.stride = max(entries.classes.count, <int>FEW_CLASSES)
    search.left = <double*>take(arena, search.stride, sizeof(double))
    search.right = <double*>take(arena, search.stride, sizeof(double))
    return 0


cdef inline void begin_search(Search* search, const double* totals, Py_ssize_t size) noexcept nogil:
    cdef double squares = 0, weight = 0
    cdef int k
    for k in range(search.stride):
        squares += totals[k] * totals[k]
        weight += totals[k]
    search.size = size
    search.totals = totals
    search.squares = squares
    search.weight = weight
    search.contest.best = -INFINITY
    search.scored = True
    search.column = -1
    search.cursor = NULL


cdef inline Sides all_on_the_right(Search* search) noexcept nogil:
    cdef int k
    for k in range(FEW_CLASSES):  # a fixed count is one vector move
        search.left[k] = 0
        search.right[k] = search.totals[k]
    for k in range(FEW_CLASSES, search.stride):
        search.left[k] = 0
        search.right[k] = search.totals[k]
    return Sides(0, search.squares, 0, search.weight)


cdef inline void move_left(Search* search, Sides* sides, word entry) noexcept nogil:
    cdef word payload = entry & search.entries.payload_mask
    cdef double weight = search.entries.weight_of[payload]
    cdef Py_ssize_t k = search.entries.class_of[payload]
    cdef double left = search.left[k], right = search.right[k]
    sides.left_squares += weight * (2 * left + weight)
    sides.right_squares += weight * (weight - 2 * right)
    sides.left_weight += weight
    sides.right_weight -= weight
    search.left[k] = left + weight
    search.right[k] = right - weight


cdef inline Sides sides_of(const double* left, const double* totals, int classes) noexcept nogil:
    """Computed afresh from the left totals, which equals the running sums only for whole weights."""
    cdef Sides sides = Sides(0, 0, 0, 0)
    cdef int k
    for k in range(classes):
        sides.left_squares += left[k] * left[k]
        sides.right_squares += (totals[k] - left[k]) * (totals[k] - left[k])
        sides.left_weight += left[k]
        sides.right_weight += totals[k] - left[k]
    return sides


cdef inline double score_of(Sides sides) noexcept nogil:
    return sides.left_squares / sides.left_weight + sides.right_squares / sides.right_weight


cdef inline double score_at(Search* search, const word* ordered, Py_ssize_t left_size) noexcept nogil:
    """The score of one gap. Calls on the same entries must not go backwards."""
    cdef Py_ssize_t i
    cdef Sides sides = search.sides
    if search.cursor != ordered:
        search.cursor = ordered
        search.passed = 0
        sides = all_on_the_right(search)
    if search.entries.classes.whole:
        add_weights(search.entries, ordered + search.passed, left_size - search.passed, search.left)
        sides = sides_of(search.left, search.totals, search.stride)
    else:
        for i in range(search.passed, left_size):
            move_left(search, &sides, ordered[i])
    search.passed = left_size
    search.sides = sides
    return score_of(sides)


cdef inline void score_leader(Search* search) noexcept nogil:
    if not search.scored:
        search.contest.best = score_at(search, search.ordered, search.left_size)
        search.scored = True


cdef inline void lead_with(Search* search, int column, const word* ordered, Py_ssize_t left_size) noexcept nogil:
    search.column = column
    search.ordered = ordered
    search.left_size = left_size


cdef inline void scan_column(Search* search, int column, const word* ordered, Stream* stream) noexcept nogil:
    cdef Sides sides = all_on_the_right(search)
    cdef Contest contest = Contest(search.contest.best, 1)
    cdef int key_shift = search.entries.key_shift
    cdef double lightest = <float>1e-5
    cdef Py_ssize_t i, left_size = 0
    for i in range(1, search.size):
        move_left(search, &sides, ordered[i - 1])
        if (ordered[i - 1] ^ ordered[i]) >> key_shift and min(sides.left_weight, sides.right_weight) > lightest:
            left_size = i if wins(&contest, score_of(sides), stream, SINGLE) else left_size
    search.contest.best = contest.best
    if left_size:
        lead_with(search, column, ordered, left_size)
