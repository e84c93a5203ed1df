"""The error bounds on which the fast routes rest. docs/exactness.md derives each under the same name."""
from libc.math cimport fabs

cdef enum:
    MAX_COUNTED_DRAWS = 1 << 26   # Up to here, a sum of squared counts is exact in a double.
    MAX_APPROXIMATED_ROWS = 1 << 22  # Up to here, a regression node's second-order errors are negligible.
    NEAR_UNIT_ERROR = 512
    WEIGHTED_ERROR = 32
    ULP_TOLERANCE = 16
    CEILING_ERROR = 512
    REGRESSION_ERROR = 40


cdef inline double roundoff() noexcept nogil:
    """The most that rounding to a double changes a number, relative to its size: 2^-53."""
    return 1.0 / 9007199254740992.0


cdef inline bint is_near_unit(double class_weight) noexcept nogil:
    return fabs(class_weight - 1) <= 2 * roundoff()


cdef inline bint weights_allow_counting(double draws, double weight, double lightest) noexcept nogil:
    """Whether the right side's weight keeps its leading digits, and stays clear of R's limit of 1e-5."""
    return lightest > 1e-3 and draws * weight <= lightest * 1e12


cdef inline double gini_error_scale(double draws, double weight, bint near_unit) noexcept nogil:
    """A Gini score from counts differs from R's by at most this, divided by the right side's weight."""
    return (<double>NEAR_UNIT_ERROR if near_unit else draws * <double>WEIGHTED_ERROR) * roundoff() * weight * weight


cdef inline bint floats_cover_error(double error_scale, double weight, int classes) noexcept nogil:
    """Whether R's own rounding is small enough for ULP_TOLERANCE to cover it beside that of the floats."""
    return error_scale * classes <= weight / (1 << 23)


cdef inline double single_precision_error(double score) noexcept nogil:
    """A score that was computed in floats differs from R's by at most this."""
    return score * <double>ULP_TOLERANCE / (1 << 25)


cdef inline double ceiling_margin(double error_scale, double weight, double lightest) noexcept nogil:
    """A bucket whose ceiling is this far below another candidate's gain holds no candidate that R would draw for."""
    return (2 * error_scale + <double>CEILING_ERROR * roundoff() * weight * weight) / lightest


cdef inline double regression_error(double size, double largest) noexcept nogil:
    """The most by which an approximate regression score differs from R's, where no |y| is above `largest`."""
    return <double>REGRESSION_ERROR * roundoff() * (size * largest) * (size * largest) + 1e-300
