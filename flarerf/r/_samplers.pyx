# cython: language_level=3, boundscheck=False, wraparound=False
"""The arithmetic of R's weighted `sample` and of `rnorm`. The callers draw the uniform numbers."""
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int64_t

# The normal quantile is Wichura's algorithm AS 241 (1988). Each array has the eight coefficients of a numerator
# and then those of its denominator, from the highest power down.
cdef double[16] CENTRE = [
    2.5090809287301226727e+3, 3.3430575583588128105e+4, 6.7265770927008700853e+4, 4.5921953931549871457e+4,
    1.3731693765509461125e+4, 1.9715909503065514427e+3, 1.3314166789178437745e+2, 3.3871328727963666080e+0,
    5.2264952788528545610e+3, 2.8729085735721942674e+4, 3.9307895800092710610e+4, 2.1213794301586595867e+4,
    5.3941960214247511077e+3, 6.8718700749205790830e+2, 4.2313330701600911252e+1, 1.0,
]
cdef double[16] TAIL = [
    7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1, 1.27045825245236838258e+0,
    3.64784832476320460504e+0, 5.76949722146069140550e+0, 4.63033784615654529590e+0, 1.42343711074968357734e+0,
    1.05075007164441684324e-9, 5.47593808499534494600e-4, 1.51986665636164571966e-2, 1.48103976427480074590e-1,
    6.89767334985100004550e-1, 1.67638483018380384940e+0, 2.05319162663775882187e+0, 1.0,
]
cdef double[16] FAR_TAIL = [
    2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.24266094738807843860e-3, 2.65321895265761230930e-2,
    2.96560571828504891230e-1, 1.78482653991729133580e+0, 5.46378491116411436990e+0, 6.65790464350110377720e+0,
    2.04426310338993978564e-15, 1.42151175831644588870e-7, 1.84631831751005468180e-5, 7.86869131145613259100e-4,
    1.48753612908506148525e-2, 1.36929880922735805310e-1, 5.99832206555887937690e-1, 1.0,
]


def to_normal_quantiles(double[::1] values):
    """Replace probabilities by their quantiles. A library's version may fuse operations, and so round otherwise."""
    cdef Py_ssize_t i
    cdef double offset, r, size
    for i in range(values.shape[0]):
        offset = values[i] - 0.5
        if fabs(offset) <= 0.425:
            r = 0.180625 - offset * offset
            values[i] = offset * polynomial(CENTRE, r) / polynomial(&CENTRE[8], r)
            continue
        r = sqrt(-log(min(values[i], 1 - values[i])))
        if r <= 5:
            size = polynomial(TAIL, r - 1.6) / polynomial(&TAIL[8], r - 1.6)
        else:
            size = polynomial(FAR_TAIL, r - 5) / polynomial(&FAR_TAIL[8], r - 5)
        values[i] = -size if offset < 0 else size


cdef inline double polynomial(const double* coefficients, double x) noexcept nogil:
    cdef double value = coefficients[0]
    cdef int i
    for i in range(1, 8):
        value = value * x + coefficients[i]
    return value


def sort_downwards(double[::1] weights, int64_t[::1] items):
    """Heapsort both by weight. It is not stable, and the order in which it leaves ties decides R's draws."""
    cdef Py_ssize_t at, count = weights.shape[0]
    for at in reversed(range(count // 2)):
        sift_down(&weights[0], &items[0], at, count)
    for at in reversed(range(1, count)):
        swap(&weights[0], &items[0], 0, at)
        sift_down(&weights[0], &items[0], 0, at)


cdef void sift_down(double* weights, int64_t* items, Py_ssize_t parent, Py_ssize_t count) noexcept nogil:
    """Restore a heap that has its smallest weight on top."""
    cdef Py_ssize_t child = 2 * parent + 1
    while child < count:
        child += child + 1 < count and weights[child + 1] < weights[child]
        if not weights[parent] > weights[child]:
            break
        swap(weights, items, parent, child)
        parent, child = child, 2 * child + 1


cdef inline void swap(double* weights, int64_t* items, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    weights[a], weights[b] = weights[b], weights[a]
    items[a], items[b] = items[b], items[a]


def take_without_replacement(double[::1] weights, int64_t[::1] items, const double[::1] uniforms):
    """Move the items that are drawn to the front, in the order of their draws. The others keep their order."""
    cdef Py_ssize_t draw, at, taken, last = weights.shape[0] - 1
    cdef double running, total = 1
    for draw in range(uniforms.shape[0]):
        taken, running = draw, weights[draw]
        while taken < last and running < total * uniforms[draw]:
            taken += 1
            running += weights[taken]
        total -= weights[taken]
        for at in range(taken, draw, -1):
            swap(&weights[0], &items[0], at, at - 1)


def fill_aliases(double[::1] heights, const int64_t[::1] order, Py_ssize_t short_count, int64_t[::1] aliases):
    """Walker's alias table. `heights` average 1, and `order` lists the `short_count` items below 1 first.

    Each short item is filled up to 1 from the first tall item, which joins the short ones when it falls below 1.
    """
    cdef Py_ssize_t at, tall = short_count, count = heights.shape[0]
    for at in range(count - 1):
        if short_count == 0 or tall == count:
            break
        aliases[order[at]] = order[tall]
        heights[order[tall]] += heights[order[at]] - 1
        tall += heights[order[tall]] < 1


def pair_indices_with_uniforms(const double[::1] draws, int64_t count, int64_t[::1] indices, double[::1] uniforms):
    """Read `draws` as an index below `count` by R's rejection method, then a uniform number, and so on in turn.

    Return how many pairs were filled before the draws or the room ran out, and how many draws those used.
    """
    cdef int bits = int(count - 1).bit_length(), chunks = bits // 16 + 1
    cdef Py_ssize_t pairs = 0, used = 0, at = 0
    cdef int64_t index
    while pairs < indices.shape[0] and at + chunks < draws.shape[0]:
        index = 0
        for _ in range(chunks):
            index = index << 16 | <int64_t>(65536 * draws[at])
            at += 1
        index &= (<int64_t>1 << bits) - 1
        if index < count:
            indices[pairs], uniforms[pairs] = index, draws[at]
            at += 1
            pairs, used = pairs + 1, at
    return pairs, used
