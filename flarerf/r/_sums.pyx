# cython: language_level=3, boundscheck=False, wraparound=False
"""R's sums, means and variance. Each adds in order, in 80 bits, and rounds to a double at the end."""
from libc.math cimport NAN, isfinite

from flarerf.r.extended cimport Extended, add, divide, from_double, from_integer, multiply, subtract, to_double

cpdef enum Statistic:
    SUM
    ONE_PASS_MEAN  # as in rowMeans()
    MEAN  # as in mean(), which adds the mean of the residuals
    VARIANCE


def reduce_rows(const double[:, :] table, Statistic statistic, double[::1] out):
    cdef Py_ssize_t row
    with nogil:
        for row in range(table.shape[0]):
            out[row] = reduce(table[row], statistic)


cdef double reduce(const double[:] values, Statistic statistic) noexcept nogil:
    cdef Py_ssize_t i, count = values.shape[0]
    cdef Extended total = from_integer(0), mean, deviation
    cdef double not_finite = 0
    for i in range(count):
        if isfinite(values[i]):
            total = add(total, from_double(values[i]))
        else:
            not_finite += values[i]
    if not isfinite(not_finite):
        return NAN if statistic == VARIANCE else not_finite
    if statistic == SUM:
        return to_double(total)
    if count < (2 if statistic == VARIANCE else 1):
        return NAN

    mean = divide(total, from_integer(count))
    if statistic == ONE_PASS_MEAN:
        return to_double(mean)
    total = from_integer(0)
    for i in range(count):
        total = add(total, subtract(from_double(values[i]), mean))
    mean = add(mean, divide(total, from_integer(count)))
    if statistic == MEAN:
        return to_double(mean)

    mean, total = from_double(to_double(mean)), from_integer(0)
    for i in range(count):
        deviation = subtract(from_double(values[i]), mean)
        total = add(total, multiply(deviation, deviation))
    return to_double(divide(total, from_integer(count - 1)))
