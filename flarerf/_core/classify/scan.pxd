"""The Gini score of a gap exactly as R computes it, and the plain search that scores every gap so."""
from libc.math cimport INFINITY

from flarerf._core.classify.entries cimport FEW_CLASSES, Entries, add_weights
from flarerf._core.contest cimport SINGLE, Contest, wins
from flarerf._core.memory cimport take
from flarerf._core.stream cimport Stream
from flarerf._core.vector cimport load_quad, quad, specialised, store_quad, sum_each, word

# Over each side's class totals: the sum of their squares, and their sum.
cdef struct Sides:
    double left_squares
    double right_squares
    double left_weight
    double right_weight

# Entries that follow one another in a column's order: all of a node's, or some of a whole node's.
cdef struct Run:
    int column
    const word* entries
    Py_ssize_t count
    const double* before  # the class totals of the entries before them; NULL if they are all

# The search of one node.
cdef struct Search:
    const Entries* entries
    int stride             # room for a node's class totals: at least FEW_CLASSES
    Py_ssize_t size
    const double* totals
    double squares
    double weight
    Sides start            # before any row has moved left
    bint whole             # each class here weighs exactly 1, so all sums are exact and their order is free

    Contest contest
    bint scored            # false while `contest.best` is out of date, since a screened gap took the lead
    Run leader             # its column is -1 if there is none
    Py_ssize_t left_size   # how many of the leader's entries lie before its gap
    double value           # without entries: its left levels, or a random threshold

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


cdef inline void copy_totals(double* target, const double* source, int stride) noexcept nogil:
    """`source` is NULL for zeros."""
    cdef int k
    cdef double[FEW_CLASSES] zeros = [0, 0, 0, 0]
    store_quad(target, load_quad(source if source != NULL else &zeros[0]))
    for k in range(FEW_CLASSES, stride):
        target[k] = source[k] if source != NULL else 0


cdef inline specialised describe_totals(Search* search, const double* totals, int classes) noexcept nogil:
    cdef const double* weights = search.entries.classes.weights
    cdef double squares = 0, weight = 0
    cdef bint whole = True
    cdef int k
    for k in range(classes):
        squares += totals[k] * totals[k]
        weight += totals[k]
        whole &= (totals[k] == 0) | (weights[k] == 1)
    search.squares = squares
    search.weight = weight
    search.start = Sides(0, squares, 0, weight)
    search.whole = whole


cdef inline void begin_search(Search* search, const double* totals, Py_ssize_t size) noexcept nogil:
    if search.stride == FEW_CLASSES:
        describe_totals(search, totals, FEW_CLASSES)
    else:
        describe_totals(search, totals, search.stride)
    search.size = size
    search.totals = totals
    search.contest.best = -INFINITY
    search.scored = True
    search.leader.column = -1
    search.cursor = NULL


cdef inline void all_on_the_right(Search* search) noexcept nogil:
    copy_totals(search.left, NULL, search.stride)
    copy_totals(search.right, search.totals, search.stride)


cdef inline void move_left(
    const Entries* entries, Sides* sides, double* lefts, double* rights, word entry
) noexcept nogil:
    cdef word payload = entry & entries.payload_mask
    cdef double weight = entries.weight_of[payload]
    cdef Py_ssize_t k = entries.class_of[payload]
    cdef double left = lefts[k], right = rights[k]
    sides.left_squares += weight * (2 * left + weight)
    sides.right_squares += weight * (weight - 2 * right)
    sides.left_weight += weight
    sides.right_weight -= weight
    lefts[k] = left + weight
    rights[k] = right - weight


cdef inline void move_many_left(Search* search, const word* words, Py_ssize_t count) noexcept nogil:
    cdef const Entries* entries = search.entries
    cdef Py_ssize_t i
    if entries.spread_of == NULL:
        for i in range(count):
            move_left(entries, &search.sides, search.left, search.right, words[i])
        return
    # All classes take the step, the others with a weight of zero, so that the totals stay in registers.
    cdef quad left = load_quad(search.left), right = load_quad(search.right), sides = load_quad(<double*>&search.sides)
    cdef quad weight
    for i in range(count):
        weight = load_quad(entries.spread_of + <Py_ssize_t>(words[i] & entries.payload_mask) * FEW_CLASSES)
        sides += sum_each(weight * (left + left + weight), weight * (weight - (right + right)), weight, -weight)
        left += weight
        right -= weight
    store_quad(search.left, left)
    store_quad(search.right, right)
    store_quad(<double*>&search.sides, sides)


cdef inline Sides sides_of(const double* left, const double* totals, int classes) noexcept nogil:
    """Computed afresh from the left totals, which equals the running sums only in a whole node."""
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


cdef inline double score_of_left(const Search* search, const double* left) noexcept nogil:
    """With the classes summed in any order, so it is R's score only in a whole node."""
    cdef Sides sides
    if search.stride > FEW_CLASSES:
        return score_of(sides_of(left, search.totals, search.stride))
    cdef quad lefts = load_quad(left), rights = load_quad(search.totals) - lefts
    store_quad(<double*>&sides, sum_each(lefts * lefts, rights * rights, lefts, rights))
    return score_of(sides)


cdef inline double score_at(Search* search, const Run* run, Py_ssize_t left_size) noexcept nogil:
    """The score of one gap. Calls on the same run must not go backwards."""
    if search.cursor != run.entries:
        search.cursor = run.entries
        search.passed = 0
        all_on_the_right(search)
        store_quad(<double*>&search.sides, load_quad(<double*>&search.start))
        if run.before != NULL:
            copy_totals(search.left, run.before, search.stride)
    cdef Py_ssize_t passed = search.passed
    search.passed = left_size
    if search.whole:
        add_weights(search.entries, run.entries + passed, left_size - passed, search.left)
        return score_of_left(search, search.left)
    move_many_left(search, run.entries + passed, left_size - passed)
    return score_of(search.sides)


cdef inline void score_leader(Search* search) noexcept nogil:
    if not search.scored:
        search.contest.best = score_at(search, &search.leader, search.left_size)
        search.scored = True


cdef inline void lead_with(Search* search, const Run* run, Py_ssize_t left_size) noexcept nogil:
    search.leader = run[0]
    search.left_size = left_size


cdef inline void scan_column(Search* search, const Run* run, Stream* stream) noexcept nogil:
    cdef Entries entries = search.entries[0]  # a copy that the stores below cannot touch
    cdef Sides sides = search.start
    cdef Contest contest = Contest(search.contest.best, 1)
    cdef const word* ordered = run.entries
    cdef double* left = search.left
    cdef double* right = search.right
    cdef double lightest = <float>1e-5
    cdef Py_ssize_t i, left_size = 0
    all_on_the_right(search)
    for i in range(1, run.count):
        move_left(&entries, &sides, left, right, ordered[i - 1])
        if (ordered[i - 1] ^ ordered[i]) >> entries.key_shift and min(sides.left_weight, sides.right_weight) > lightest:
            left_size = i if wins(&contest, score_of(sides), stream, SINGLE) else left_size
    search.contest.best = contest.best
    if left_size:
        lead_with(search, run, left_size)
