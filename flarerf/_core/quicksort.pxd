"""R's index quicksort (Singleton's Algorithm 347 with Peto's pivot), for when the order of ties matters.

The sort is not stable, and the order in which it leaves equal values changes the rounding of later sums.
It only ever compares, so whole-number ranks serve in place of the values.
"""
from libc.stdint cimport uint64_t

from flarerf._core.vector cimport lowest_bit, word

cdef enum:
    SHORTEST_BLOCK = 8

ctypedef uint64_t Pair  # a key in the upper half, its slot in the lower


cdef inline Pair pair_of(word key, word slot) noexcept nogil:
    return (<Pair>key << 32) | slot


cdef inline word key_in(Pair pair) noexcept nogil:
    return pair >> 32


cdef inline bint put_in_order(Pair* low, Pair* high) noexcept nogil:
    cdef Pair a = low[0], b = high[0]
    cdef bint swapped = key_in(a) > key_in(b)
    low[0] = b if swapped else a
    high[0] = a if swapped else b
    return swapped


cdef inline void insertion_sort(Pair* pairs, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    cdef Py_ssize_t i, hole
    cdef Pair moved
    for i in range(low + 1, high + 1):
        moved = pairs[i]
        hole = i
        while hole > low and key_in(pairs[hole - 1]) > key_in(moved):
            pairs[hole] = pairs[hole - 1]
            hole -= 1
        pairs[hole] = moved


cdef inline void swap_blocks(Pair* pairs, word pivot, Py_ssize_t* up, Py_ssize_t* down) noexcept nogil:
    """Make the swaps that the two scans of a partition would make next, but find them without branches."""
    cdef Py_ssize_t i, j, span = min((down[0] - up[0] - 1) // 2, 63)
    cdef Pair* low = pairs + up[0] + 1
    cdef Pair* high = pairs + down[0] - 1
    cdef uint64_t low_stops = 0, high_stops = 0
    for i in range(span - 1, -1, -1):
        low_stops = 2 * low_stops + (key_in(low[i]) >= pivot)
        high_stops = 2 * high_stops + (key_in(high[-i]) <= pivot)
    while low_stops and high_stops:
        i, j = lowest_bit(low_stops), -lowest_bit(high_stops)
        low[i], high[j] = high[j], low[i]
        low_stops &= low_stops - 1
        high_stops &= high_stops - 1
    up[0] += lowest_bit(low_stops | <uint64_t>1 << span)
    down[0] -= lowest_bit(high_stops | <uint64_t>1 << span)


cdef inline void split_range(
    Pair* pairs, Py_ssize_t low, Py_ssize_t high, double fraction, Py_ssize_t* ends
) noexcept nogil:
    """Partition [low, high] into [low, ends[0]] and [ends[1], high]."""
    cdef Py_ssize_t middle = low + <Py_ssize_t>((high - low) * fraction), up = low, down = high
    put_in_order(pairs + low, pairs + middle)
    put_in_order(pairs + middle, pairs + high)
    put_in_order(pairs + low, pairs + middle)
    cdef word pivot = key_in(pairs[middle])
    while down - up > 2 * SHORTEST_BLOCK:
        swap_blocks(pairs, pivot, &up, &down)
    while True:
        down -= 1
        while key_in(pairs[down]) > pivot:
            down -= 1
        up += 1
        while key_in(pairs[up]) < pivot:
            up += 1
        if up > down:
            break
        pairs[up], pairs[down] = pairs[down], pairs[up]
    ends[0] = down
    ends[1] = up


cdef inline void r_quicksort(Pair* pairs, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t waiting[64][2]  # the longer half waits, so this is never outgrown
    cdef Py_ssize_t ends[2]
    cdef Py_ssize_t low = 0, high = count - 1
    cdef double fraction = 0.375
    cdef int depth = 0
    cdef bint fresh = True
    while True:
        if high - low >= 11 or (fresh and high > low):
            if fresh:
                fraction += 0.0390625 if fraction < 0.5898437 else -0.21875
            split_range(pairs, low, high, fraction, ends)
            if ends[0] - low <= high - ends[1]:
                waiting[depth][0], waiting[depth][1] = ends[1], high
                high = ends[0]
            else:
                waiting[depth][0], waiting[depth][1] = low, ends[0]
                low = ends[1]
            depth += 1
        else:
            insertion_sort(pairs, low, high)
            if depth == 0:
                return
            depth -= 1
            low, high = waiting[depth][0], waiting[depth][1]
        fresh = low == 0 and high < 11


cdef inline void r_order(const word* keys, Py_ssize_t count, Pair* pairs, word* ordered) noexcept nogil:
    """Fill `ordered` with the slots of `keys` in the order that R's sort gives."""
    cdef Py_ssize_t i
    for i in range(count):
        pairs[i] = pair_of(keys[i], i)
    r_quicksort(pairs, count)
    for i in range(count):
        ordered[i] = <word>pairs[i]


cdef inline void rank_few(const double* values, int count, word* ranks) noexcept nogil:
    """Keys that compare as the values do."""
    cdef int i, j
    cdef Py_ssize_t smaller
    for i in range(count):
        smaller = 0
        for j in range(count):
            smaller += values[j] < values[i]
        ranks[i] = smaller
