"""A factor in regression. R gives each level the mean of y in the node, and splits those means like numbers."""
from flarerf._core.quicksort cimport MAX_RANKED, rank_few
from flarerf._core.regress.node cimport Search
from flarerf._core.table cimport Column, gather_bins
from flarerf._core.vector cimport (
    DOUBLES, READ_AHEAD, double_vectors_for, larger, load_doubles, splat_double, store_doubles, word,
)

cdef struct Levels:
    double sums[MAX_RANKED]
    double sizes[MAX_RANKED]
    double means[MAX_RANKED]  # An absent level has 0.
    word ranks[MAX_RANKED]    # They compare as the means do.


cdef inline void average_levels(Levels* self, Search* search, const Column* factor) noexcept nogil:
    """This also leaves each row's level in `search.ranks`."""
    cdef Py_ssize_t i, j, size = search.node.size
    cdef const word* codes = search.ranks
    cdef const double* ys = search.node.ys
    cdef word ahead[READ_AHEAD]
    gather_bins(factor, search.node.rows, size, search.ranks)
    for i in range(double_vectors_for(factor.levels)):
        store_doubles(self.sums + i * DOUBLES, splat_double(0))
        store_doubles(self.sizes + i * DOUBLES, splat_double(0))
    for i in range(size // READ_AHEAD):
        for j in range(READ_AHEAD):
            ahead[j] = codes[i * READ_AHEAD + j]
        for j in range(READ_AHEAD):
            self.sums[ahead[j]] += ys[i * READ_AHEAD + j]
            self.sizes[ahead[j]] += 1
    for i in range(size // READ_AHEAD * READ_AHEAD, size):
        self.sums[codes[i]] += ys[i]
        self.sizes[codes[i]] += 1
    for i in range(double_vectors_for(factor.levels)):
        store_doubles(
            self.means + i * DOUBLES,
            load_doubles(self.sums + i * DOUBLES) / larger(load_doubles(self.sizes + i * DOUBLES), splat_double(1)),
        )
    rank_few(self.means, factor.levels, self.ranks)
