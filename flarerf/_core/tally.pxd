"""The running votes or means of the out-of-bag rows or a test set, and their error after each tree."""
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

from flarerf._core.argmax cimport DOUBLE, ArgmaxResult, class_argmax, settle_ties, tied_class
from flarerf._core.memory cimport allocate, doubles_of, int32s_of
from flarerf._core.stream cimport Stream, skip
from flarerf._core.tree cimport Leaf, running_mean
from flarerf._core.vector cimport (
    DOUBLES, LANES, bit_length, compress, count_bits, count_lanes, double_vectors_for, first_lane, lane_numbers,
    lanes_above, load, load_doubles, low_bits, mask_bits, move_doubles_up, running_maximum,
    running_sum, splat, splat_double, spread_last, vdouble, vectors_for, vint, where_above, where_equal, word,
)

cdef enum:
    MAX_UNROLLED_CLASSES = 4

cdef struct Cutoff:
    int classes
    const double* shares  # It is NULL if all are equal, since counts then order the classes as R's ratios do.
    double* scores        # Scratch space.

# After each tree, R runs an argmax for every row that has a vote. A row's result changes only with its votes,
# so it is kept from tree to tree, and only the draws that settle ties are read again.
cdef struct Tally:
    Py_ssize_t rows
    int32_t* answers       # Per row, how many trees have answered.
    double* errors         # Per tree, the error overall and then by class, or else the mean square.

    Cutoff cutoff
    const int32_t* labels  # It is NULL if the classes are not known.
    double* votes          # Rows by classes.
    int32_t* winners       # Per row. It is -1 before the row's first vote.
    word* draws            # These three hold each row's ArgmaxResult.
    word* ties
    int32_t* firsts
    int32_t* lasts         # Per row, the last class that is tied with the first.
    word* pending          # Scratch space: rows, and for tied rows the draws before their end.
    word* pending_draws
    int64_t* judged        # Per class, the rows that have a winner.
    int64_t* missed        # Per class, the rows that have a wrong one.

    const double* y        # It is centred, or NULL if it is not known.
    double* means


cdef inline int make_cutoff(Cutoff* self, object shares, list arena) except -1:
    self.classes = len(shares)
    self.shares = doubles_of(shares if shares.min() < shares.max() else None, self.classes)
    self.scores = <double*>allocate(arena, self.classes, sizeof(double))
    return 0


cdef inline int make_tally(Tally* self, object buffers, object plan, Py_ssize_t trees, list arena) except -1:
    """`buffers` is a `flarerf.forest.buffers.TallyBuffers`."""
    cdef Py_ssize_t rows = len(buffers.answers), classes = plan.class_count
    self.rows = rows
    self.answers = int32s_of(buffers.answers, rows)
    self.errors = doubles_of(buffers.errors, trees * (classes + 1))
    if not classes:
        self.y = doubles_of(buffers.truth, rows)
        self.means = doubles_of(buffers.predicted, rows)
        return 0
    make_cutoff(&self.cutoff, plan.cutoff, arena)
    self.labels = int32s_of(buffers.truth, rows)
    self.votes = doubles_of(buffers.votes, rows * classes)
    self.winners = int32s_of(buffers.predicted, rows)
    self.draws = <word*>allocate(arena, rows + LANES, sizeof(word))
    self.ties = <word*>allocate(arena, rows + LANES, sizeof(word))
    self.firsts = <int32_t*>allocate(arena, rows, sizeof(int32_t))
    self.lasts = <int32_t*>allocate(arena, rows, sizeof(int32_t))
    self.pending = <word*>allocate(arena, rows + LANES, sizeof(word))
    self.pending_draws = <word*>allocate(arena, rows + LANES, sizeof(word))
    self.judged = <int64_t*>allocate(arena, classes, sizeof(int64_t))
    self.missed = <int64_t*>allocate(arena, classes, sizeof(int64_t))
    return 0


cdef inline const double* scores_for(const Cutoff* self, const double* votes, double cast) noexcept nogil:
    cdef int k
    if self.shares == NULL:
        return votes
    for k in range(self.classes):
        self.scores[k] = (votes[k] / cast) / self.shares[k]
    return self.scores


cdef inline ArgmaxResult argmax_of_votes(const double* scores, int classes, int32_t* last) noexcept nogil:
    """This also gives the last class that has the highest score."""
    cdef ArgmaxResult result = ArgmaxResult(0, 0, 0)
    cdef vdouble own, rising, before, best = splat_double(0)
    cdef unsigned int maxima, ties, fresh
    cdef Py_ssize_t i, start, own_last = 0
    if classes <= MAX_UNROLLED_CLASSES or classes < DOUBLES:
        result = class_argmax(scores, classes)
        for i in range(classes):
            own_last = i if scores[i] == scores[result.first] else own_last
        last[0] = own_last
        return result
    for i in range(double_vectors_for(classes)):
        # The last vector overlaps the one before, so that it ends with the last class.
        start = min(i * DOUBLES, classes - DOUBLES)
        own, fresh = load_doubles(scores + start), ~low_bits(i * DOUBLES - start)
        rising = running_maximum(own, best)
        before, best = move_doubles_up(rising, best, 1), spread_last(rising)
        maxima, ties = mask_bits(where_above(own, before)), mask_bits(where_equal(own, before)) & fresh
        result.draws += count_bits(maxima | ties)
        own_last = start + bit_length(maxima | ties) - 1 if maxima | ties else own_last
        result.first = start + bit_length(maxima) - 1 if maxima else result.first
        result.ties = result.ties * (maxima == 0) + count_bits(ties >> bit_length(maxima))
    last[0] = own_last
    return result


cdef inline int choose_class(const Cutoff* cutoff, const double* votes, double cast, Stream* stream) noexcept nogil:
    """One row's winner. Without a stream, a tie goes to the first class."""
    cdef const double* scores = scores_for(cutoff, votes, cast)
    cdef int32_t last
    cdef ArgmaxResult result = argmax_of_votes(scores, cutoff.classes, &last)
    return result.first if stream == NULL else tied_class(scores, result.first, settle_ties(result, stream, DOUBLE))


cdef inline void declare_winner(Tally* self, Py_ssize_t row, int winner) noexcept nogil:
    cdef int label, former = self.winners[row]
    self.winners[row] = winner
    if self.labels != NULL:
        label = self.labels[row]
        self.judged[label] += former < 0
        self.missed[label] += (winner != label) - ((former >= 0) & (former != label))


cdef inline void add_votes(Tally* self, const word* rows, const Leaf* leaves, Py_ssize_t count) noexcept nogil:
    cdef Tally own = self[0]  # The stores below cannot change this copy, so it stays in registers.
    cdef Py_ssize_t i, row, vote, changed = 0, classes = own.cutoff.classes
    cdef ArgmaxResult result
    for i in range(count):
        row, vote = rows[i] if rows != NULL else i, <int>leaves[i].value
        own.votes[row * classes + vote] += 1
        own.answers[row] += 1
    for i in range(count):
        # With equal cutoffs, one more vote for a row's sole winner changes nothing in its argmax.
        row = own.pending[changed] = rows[i] if rows != NULL else i
        changed += (own.winners[row] != <int>leaves[i].value) | (own.ties[row] != 0) | (own.cutoff.shares != NULL)
    for i in range(changed):
        row = own.pending[i]
        result = argmax_of_votes(
            scores_for(&own.cutoff, own.votes + row * classes, own.answers[row]), classes, own.lasts + row
        )
        own.draws[row], own.ties[row], own.firsts[row] = result.draws, result.ties, result.first
        declare_winner(&own, row, result.first)


cdef inline void settle_tied_rows(Tally* self, Stream* stream) noexcept nogil:
    """Use every row's draws in turn, though only those of tied rows are read."""
    cdef Py_ssize_t i, row, tied, block, number, classes = self.cutoff.classes
    cdef vint carried
    cdef unsigned int lanes
    cdef word used
    cdef int winner
    for block in range((self.rows >> 16) + 1):  # The draws of this many rows always fit a word.
        carried, tied, used = splat(0), 0, 0
        for i in range((block << 16) // LANES, vectors_for(min((block + 1) << 16, self.rows))):
            lanes = lanes_above(load(self.ties + i * LANES), splat(0))
            compress(self.pending + tied, lane_numbers() + <word>(i * LANES), lanes)
            compress(self.pending_draws + tied, running_sum(load(self.draws + i * LANES), &carried), lanes)
            tied += count_lanes(lanes)
        for i in range(tied):
            row = self.pending[i]
            number = settle_ties(ArgmaxResult(0, self.ties[row], self.pending_draws[i] - used), stream, DOUBLE)
            used = self.pending_draws[i]
            winner = self.firsts[row] + (self.lasts[row] - self.firsts[row]) * (number > 0)
            if (number > 0) & (number < self.ties[row]):
                winner = tied_class(
                    scores_for(&self.cutoff, self.votes + row * classes, self.answers[row]), self.firsts[row], number
                )
            declare_winner(self, row, winner)
        skip(stream, first_lane(carried) - used)


cdef inline void count_votes(
    Tally* self, Py_ssize_t tree, const word* rows, const Leaf* leaves, Py_ssize_t count, Stream* stream
) noexcept nogil:
    """Add a tree's votes for `rows`, or for all rows if that is NULL, and note the errors that result."""
    cdef int k, classes = self.cutoff.classes
    cdef int64_t judged = 0, missed = 0
    cdef double* errors = self.errors + tree * (classes + 1)
    add_votes(self, rows, leaves, count)
    settle_tied_rows(self, stream)
    for k in range(classes):
        errors[k + 1] = <double>self.missed[k] / self.judged[k] if self.judged[k] else NAN
        judged += self.judged[k]
        missed += self.missed[k]
    errors[0] = <double>missed / judged if judged else NAN


cdef inline void average_answers(
    Tally* self, Py_ssize_t tree, const word* rows, const Leaf* leaves, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i, row, answered = 0
    cdef double squares = 0, error
    for i in range(count):
        row = rows[i] if rows != NULL else i
        self.means[row] = running_mean(self.means[row], self.answers[row], leaves[i].value)
        self.answers[row] += 1
    if self.y != NULL:
        for row in range(self.rows):
            error = (self.y[row] - self.means[row]) * (self.answers[row] > 0)
            squares += error * error
            answered += self.answers[row] > 0
        self.errors[tree] = squares / answered if answered else NAN
