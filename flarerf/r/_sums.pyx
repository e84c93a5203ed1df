# cython: language_level=3, boundscheck=False, wraparound=False
"""R's sums, means, variance and correlation. Each adds in order, in 80 bits, and rounds to a double at the end."""
from libc.math cimport NAN, isfinite

from flarerf.r.extended cimport (
    Extended, add, divide, from_double, from_integer, multiply, square_root, subtract, to_double,
)

cpdef enum Statistic:
    SUM
    ONE_PASS_MEAN  # as in rowMeans()
    MEAN  # as in mean(), which adds the mean of the residuals
    VARIANCE

cdef Extended ZERO = from_integer(0)


def reduce_rows(const double[:, :] table, Statistic statistic, double[::1] out):
    cdef Py_ssize_t row
    with nogil:
        for row in range(table.shape[0]):
            out[row] = reduce(table[row], statistic)


def correlation(const double[:] x, const double[:] y):
    """R's `cor(x, y, use="pairwise.complete.obs")` for finite numbers; NaN if either is constant."""
    if x.shape[0] < 2:
        return NAN
    cdef Extended count = from_integer(x.shape[0])
    cdef Extended x_mean = divide(sum_about(x, ZERO), count), y_mean = divide(sum_about(y, ZERO), count)
    cdef Extended spreads = multiply(
        square_root(covariance(x, x_mean, x, x_mean)), square_root(covariance(y, y_mean, y, y_mean))
    )
    if spreads.significand == 0:
        return NAN
    return min(max(to_double(divide(covariance(x, x_mean, y, y_mean), spreads)), -1.0), 1.0)


cdef double reduce(const double[:] values, Statistic statistic) noexcept nogil:
    cdef Py_ssize_t i
    cdef double not_finite = 0
    for i in range(values.shape[0]):
        if not isfinite(values[i]):
            not_finite += values[i]
    if not isfinite(not_finite):
        return NAN if statistic == VARIANCE else not_finite
    cdef Extended total = sum_about(values, ZERO), count = from_integer(values.shape[0]), mean
    if statistic == SUM:
        return to_double(total)
    if values.shape[0] < (2 if statistic == VARIANCE else 1):
        return NAN
    mean = divide(total, count)
    if statistic == ONE_PASS_MEAN:
        return to_double(mean)
    mean = from_double(to_double(add(mean, divide(sum_about(values, mean), count))))
    return to_double(mean if statistic == MEAN else covariance(values, mean, values, mean))


cdef inline Extended sum_about(const double[:] values, Extended centre) noexcept nogil:
    cdef Extended total = ZERO
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        total = add(total, subtract(from_double(values[i]), centre))
    return total


cdef Extended covariance(const double[:] x, Extended x_mean, const double[:] y, Extended y_mean) noexcept nogil:
    cdef Extended total = ZERO
    cdef Py_ssize_t i
    for i in range(x.shape[0]):
        total = add(total, multiply(subtract(from_double(x[i]), x_mean), subtract(from_double(y[i]), y_mean)))
    return divide(total, from_integer(x.shape[0] - 1))
