"""Stable partition of a list of words into two lists, a vector at a time.

An output may be written up to a vector past its end.
"""
from libc.stdint cimport uint16_t, uint64_t

from flarerf._core.table cimport Column, gather_ranks
from flarerf._core.vector cimport (
    DOUBLES, LANES, all_if_equal, all_if_less, compress, compress_doubles, count_lanes, double_vectors_for,
    lanes_above, lanes_before, load, load_doubles, low_bits, minimum, minimum_of_lanes, splat, store, vdouble,
    vectors_for, vint, word,
)

ctypedef uint16_t Lanes  # It holds one bit for each lane of a vector.

cdef enum:
    SET_WORDS = 16  # This many words hold the largest set that `lanes_in_set` takes.


cdef inline vint in_level_set(vint codes, uint64_t levels) noexcept nogil:
    """All bits are set in the lanes whose code, from 0, is one of the bits of `levels`."""
    cdef vint in_low = all_if_equal(codes & 32u, splat(0))
    cdef vint half = (splat(<word>levels) & in_low) | (splat(levels >> 32) & ~in_low)
    return splat(0) - ((half >> (codes & 31u)) & 1u)


cdef inline word mark_left_rows(
    const Column* column, const word* rows, Py_ssize_t size, word low, uint64_t levels, word* goes_left
) noexcept nogil:
    """Flag the rows whose rank is at most `low` or, in a factor, is one of the `levels`.

    For a numeric column, this returns the lowest rank that goes right.
    """
    cdef bint factor = column.levels
    cdef vint ranks, inside, left, high = splat(0xffffffffu)
    cdef Py_ssize_t i
    gather_ranks(column, rows, size, goes_left)
    for i in range(vectors_for(size)):
        ranks, inside = load(goes_left + i * LANES), lanes_before(size - i * LANES)
        left = in_level_set(ranks, levels) if factor else all_if_less(ranks, splat(low + 1))
        high = minimum(high, ranks | left | ~inside)
        store(goes_left + i * LANES, left & inside)
    return minimum_of_lanes(high)


cdef inline Py_ssize_t count_flags(const word* flags, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(vectors_for(size)):
        count += count_lanes(lanes_above(splat(0), load(flags + i * LANES)))
    return count


cdef inline void partition(
    const word* words, const word* goes_left, Py_ssize_t count, word* left, word* right
) noexcept nogil:
    """`goes_left` has all bits set for the words that do, and none for the others."""
    cdef Py_ssize_t i
    cdef unsigned int lanes
    cdef vint v
    for i in range(vectors_for(count)):
        v = load(words + i * LANES)
        lanes = lanes_above(splat(0), load(goes_left + i * LANES))
        compress(left, v, lanes)
        compress(right, v, lanes ^ low_bits(LANES))
        left += count_lanes(lanes)
        right += LANES - count_lanes(lanes)


cdef inline void partition_doubles(
    const double* values, const word* goes_left, Py_ssize_t count, double* left, double* right
) noexcept nogil:
    cdef Py_ssize_t i
    cdef unsigned int lanes
    cdef vdouble v
    for i in range(double_vectors_for(count)):
        v = load_doubles(values + i * DOUBLES)
        lanes = lanes_above(splat(0), load(goes_left + i * DOUBLES)) & low_bits(DOUBLES)
        compress_doubles(left, v, lanes)
        compress_doubles(right, v, lanes ^ low_bits(DOUBLES))
        left += count_lanes(lanes)
        right += DOUBLES - count_lanes(lanes)


cdef inline void partition_by_lanes(
    const word* words, const Lanes* goes_left, Py_ssize_t count, word* left, word* right
) noexcept nogil:
    """The same, from one bit per word."""
    cdef Py_ssize_t i
    cdef vint v
    cdef unsigned int lanes
    for i in range(vectors_for(count)):
        v, lanes = load(words + i * LANES), goes_left[i]
        compress(left, v, lanes)
        compress(right, v, lanes ^ low_bits(LANES))
        left += count_lanes(lanes)
        right += LANES - count_lanes(lanes)


cdef inline Py_ssize_t keep_flagged(const word* words, const word* flags, Py_ssize_t count, word* kept) noexcept nogil:
    """Keep the words whose flag has all bits set, and count them. Flags must be 0 to the end of their vector."""
    cdef Py_ssize_t i, total = 0
    cdef unsigned int lanes
    for i in range(vectors_for(count)):
        lanes = lanes_above(splat(0), load(flags + i * LANES))
        compress(kept + total, load(words + i * LANES), lanes)
        total += count_lanes(lanes)
    return total
