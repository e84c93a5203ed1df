"""The running votes or means of the out-of-bag rows or a test set, and their error after each tree."""
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

from flarerf._core.contest cimport DOUBLE, Forecast, choose_class, forecast
from flarerf._core.regress.grow cimport running_mean
from flarerf._core.stream cimport Stream, skip
from flarerf._core.tree cimport Leaf
from flarerf._core.vector cimport word

cdef struct Ballot:
    int classes
    const double* cutoff  # NULL if all are equal: then counts order the classes as R's shares do
    double* scores

cdef struct Tally:
    Py_ssize_t rows
    int32_t* answers      # per row: how many trees have answered
    double* errors        # per tree: overall and then by class, or the mean square

    Ballot ballot
    const int32_t* labels  # NULL if the classes are not known
    double* votes          # rows x classes
    int32_t* winners       # -1 before a row's first vote
    int32_t* draws         # what each row's contest uses, which changes only with its votes; -1 if tied
    int64_t* judged        # per class: rows with a winner
    int64_t* missed        # per class: rows with a wrong one

    const double* y        # centred; NULL if not known
    double* means


cdef inline const double* scores_for(const Ballot* ballot, const double* votes, double cast) noexcept nogil:
    cdef int k
    if ballot.cutoff == NULL:
        return votes
    for k in range(ballot.classes):
        ballot.scores[k] = (votes[k] / cast) / ballot.cutoff[k]
    return ballot.scores


cdef inline void declare_winner(Tally* tally, Py_ssize_t row, int winner) noexcept nogil:
    cdef int label, former = tally.winners[row]
    if winner != former:
        tally.winners[row] = winner
        if tally.labels != NULL:
            label = tally.labels[row]
            tally.judged[label] += former < 0
            tally.missed[label] += (winner != label) - (former >= 0 and former != label)


cdef inline void count_votes(
    Tally* tally, Py_ssize_t tree, const word* rows, const Leaf* leaves, Py_ssize_t count, Stream* stream
) noexcept nogil:
    """Add a tree's votes for `rows` (NULL for all), then hold every row's contest as R does."""
    cdef int k, classes = tally.ballot.classes
    cdef Py_ssize_t i, row
    cdef int64_t unread = 0, judged = 0, missed = 0
    cdef Forecast outcome
    for i in range(count):
        row = rows[i] if rows != NULL else i
        tally.votes[row * classes + <int>leaves[i].value] += 1
        tally.answers[row] += 1
    for i in range(count):
        row = rows[i] if rows != NULL else i
        outcome = forecast(scores_for(&tally.ballot, tally.votes + row * classes, tally.answers[row]), classes)
        tally.draws[row] = outcome.draws
        if outcome.draws >= 0:
            declare_winner(tally, row, outcome.winner)
    for row in range(tally.rows):
        if tally.draws[row] >= 0:
            unread += tally.draws[row]
            continue
        skip(stream, unread)
        unread = 0
        declare_winner(tally, row, choose_class(
            scores_for(&tally.ballot, tally.votes + row * classes, tally.answers[row]), classes, stream, DOUBLE
        ))
    skip(stream, unread)
    cdef double* errors = tally.errors + tree * (classes + 1)
    for k in range(classes):
        errors[k + 1] = <double>tally.missed[k] / tally.judged[k] if tally.judged[k] else NAN
        judged += tally.judged[k]
        missed += tally.missed[k]
    errors[0] = <double>missed / judged if judged else NAN


cdef inline void average_answers(
    Tally* tally, Py_ssize_t tree, const word* rows, const Leaf* leaves, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i, row, answered = 0
    cdef double squares = 0, error
    for i in range(count):
        row = rows[i] if rows != NULL else i
        tally.means[row] = running_mean(tally.means[row], tally.answers[row], leaves[i].value)
        tally.answers[row] += 1
    if tally.y != NULL:
        for row in range(tally.rows):
            error = (tally.y[row] - tally.means[row]) * (tally.answers[row] > 0)
            squares += error * error
            answered += tally.answers[row] > 0
        tally.errors[tree] = squares / answered if answered else NAN
