"""A column with two values, such as a dummy variable. It has one candidate, which needs just its left counts."""
from libc.math cimport fabs

from flarerf._core.argmax cimport SINGLE, candidate_wins
from flarerf._core.classify.exact cimport Sides, gini_score
from flarerf._core.classify.histogram cimport count_classes
from flarerf._core.classify.node cimport Search, SplitRecord
from flarerf._core.stream cimport Stream
from flarerf._core.table cimport Column
from flarerf._core.vector cimport ALL_BITS, LANES, gather_bytes, lanes_before, store, vectors_for, word


cdef inline void search_two_values(Search* search, const Column* own, int column, Stream* stream) noexcept nogil:
    """The counts must stand for the weights."""
    cdef word* flags = search.ranks
    cdef word* counts = <word*>search.right
    cdef Py_ssize_t i, k, size = search.node.size
    cdef Sides sides = Sides(0, 0, 0, 0)
    cdef double left, right
    for i in range(vectors_for(size)):
        store(
            flags + i * LANES,
            (gather_bytes(own.bins, search.node.rows + i * LANES, ALL_BITS) - 1u) & lanes_before(size - i * LANES),
        )
    count_classes(search, &search.node, flags, search.draws, counts)
    for k in range(search.node.class_count):
        left, right = <int>counts[k], <int>(search.node.counts[k] - counts[k])
        sides.left_squares += left * left
        sides.right_squares += right * right
        sides.left_weight += left
        sides.right_weight += right
    if sides.left_weight * sides.right_weight == 0:
        return
    cdef double score = gini_score(sides), error = search.error_scale / sides.right_weight
    if not search.unit and fabs(score - search.argmax.best) <= error + search.best.error:
        search.close_call = True
    elif score >= search.argmax.best and candidate_wins(&search.argmax, score, stream, SINGLE):
        search.best = SplitRecord(column, 0, 0, error)
