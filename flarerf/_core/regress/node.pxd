"""A regression node, and the state of its search.

R's sums depend on the order in which its sort leaves tied values, and that sort is slow. So a column is first
scored in any order, which gives each score to within an error bound. R's order is found only for comparisons
that the bound leaves open, and for the winner, whose score is reported as importance.
"""
from libc.math cimport INFINITY

from flarerf._core.argmax cimport DOUBLE, Argmax, candidate_wins
from flarerf._core.bounds cimport MAX_APPROXIMATED_ROWS, regression_error
from flarerf._core.memory cimport allocate, doubles_of
from flarerf._core.stream cimport Stream
from flarerf._core.vector cimport (
    DOUBLES, LANES, bit_length, choose, double_vectors_for, larger, last_double, load_doubles, low_bits,
    running_maximum, smaller, splat_double, vdouble, where_before, word,
)

cdef enum:
    LOOKED_UP_ROWS = 32  # `look_up` may read this many items of a table.

cdef struct NodeRows:
    word* rows              # They are in the order of the bag, repeats included.
    double* ys              # Their y. What follows the last is finite, but means nothing.
    Py_ssize_t size
    Py_ssize_t start        # Where R, which keeps all nodes in one list, would have them.
    # NULL, or for each presorted column the node's distinct rows in its order, each with its repeats above it.
    word* lists
    Py_ssize_t list_length

# The best candidate of one column.
cdef struct SplitRecord:
    int column              # It is -1 for none.
    double score            # It is -1 if the column's values are all equal.
    double error            # The score is within this of R's.
    Py_ssize_t left_size    # It is 0 if no candidate was taken, which leaves the score at 0.
    bint order_matters      # Whether different rows may be tied, so that only R's sort gives R's sums.
    # R's threshold outlives the column that set it, so without a candidate these describe an earlier column's.
    int threshold_column    # Its numeric column, or -1 if `threshold` holds the number itself.
    word low                # In that column, the highest rank below the threshold.
    double threshold

cdef struct Search:
    const double* y         # By row, and centred.
    int row_bits            # A list's entry has its row in this many bits.
    word row_mask
    int* list_of            # Per column, its place among the presorted ones, or -1.

    NodeRows node
    double mean             # R's running mean.
    double total            # R takes it as the size times the mean.
    double unsplit          # The total squared, over the size.
    bint constant           # Whether y has one value, so that every order gives the same sums.
    double error            # An approximate score is within this of R's.

    word* ranks             # These two are scratch space.
    word* ordered_rows      # It never holds anything but row numbers.


cdef inline int make_search(Search* self, object plan, Py_ssize_t bag_size, list arena) except -1:
    self.y = doubles_of(plan.y, len(plan.x))
    self.row_bits = bit_length(len(plan.x))
    self.row_mask = low_bits(self.row_bits)
    self.list_of = <int*>allocate(arena, plan.x.shape[1], sizeof(int))
    self.ranks = <word*>allocate(arena, bag_size + 2 * LANES, sizeof(word))
    self.ordered_rows = <word*>allocate(arena, bag_size + 2 * LANES, sizeof(word))
    return 0


cdef inline void begin_search(Search* self, const NodeRows* node, double mean) noexcept nogil:
    cdef Py_ssize_t i, size = node.size
    cdef const double* ys = node.ys
    cdef vdouble first = splat_double(ys[0]), highest = first, lowest = first, own
    for i in range(double_vectors_for(size)):
        own = choose(where_before(size - i * DOUBLES), load_doubles(ys + i * DOUBLES), first)
        highest, lowest = larger(highest, own), smaller(lowest, own)
    cdef double high = last_double(running_maximum(highest, highest))
    cdef double low = -last_double(running_maximum(-lowest, -lowest))
    self.node, self.mean, self.total, self.constant = node[0], mean, size * mean, low == high
    self.unsplit = self.total * self.total / size
    self.error = regression_error(size, max(high, -low)) if size <= MAX_APPROXIMATED_ROWS else INFINITY


cdef inline double exact_score(const Search* self, double left, double right, Py_ssize_t left_size) noexcept nogil:
    return left * left / left_size + right * right / (self.node.size - left_size) - self.unsplit


cdef inline bint score_wins(Argmax* argmax, double score, Stream* stream) noexcept nogil:
    """In randomForest 4.6-12, regression uses no draws, and only a higher score wins."""
    if not stream.old_version:
        return candidate_wins(argmax, score, stream, DOUBLE)
    cdef bint wins = score > argmax.best
    argmax.best = max(argmax.best, score)
    return wins


cdef inline void take_rank(SplitRecord* split, word low) noexcept nogil:
    """Note that a numeric column's threshold follows this rank."""
    split.threshold_column, split.low = split.column, low
