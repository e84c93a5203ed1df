"""The order that R's index quicksort gives (Singleton's Algorithm 347 with Peto's pivot).

That sort is not stable, and the order in which it leaves equal values changes the rounding of later sums. It
only ever compares, so ranks serve in place of values. This makes the same swaps in the same partitions. R then
finishes each short range with a stable insertion sort, and here one stable sort of the whole does all of those.
"""
from flarerf._core.sort cimport SortSpace, order_slots
from flarerf._core.vector cimport (
    DOUBLES, LANES, add_where, compress, count_lanes, double_vectors_for, lane_numbers, lanes_above, load,
    load_doubles, low_bits, splat, splat_double, store, store_doubles, vdouble, vectors_for, vint, where_above, word,
)

cdef enum:
    SHORTEST_PARTITIONED = 12  # A shorter range is partitioned only if it begins at the first slot.
    MAX_RANKED = 64

cdef struct Range:
    Py_ssize_t low
    Py_ssize_t high  # The range includes it.


cdef inline void put_in_order(word* keys, word* slots, word* other_keys, word* other_slots) noexcept nogil:
    cdef word swapped = 0u - <word>(keys[0] > other_keys[0])
    cdef word key_change = (keys[0] ^ other_keys[0]) & swapped, slot_change = (slots[0] ^ other_slots[0]) & swapped
    keys[0] ^= key_change
    other_keys[0] ^= key_change
    slots[0] ^= slot_change
    other_slots[0] ^= slot_change


cdef inline Range partition_range(SortSpace* space, Range whole, double fraction) noexcept nogil:
    """Returns where the right part begins as `low`, and where the left part ends as `high`.

    R scans up to a key that is at least the pivot and down to one that is at most the pivot, and swaps the two,
    until the scans cross. Here both kinds of stops are listed first, a vector at a time, and then paired off.
    """
    cdef word* keys = space.keys
    cdef word* slots = space.slots
    cdef Py_ssize_t i, low = whole.low, high = whole.high, middle = low + <Py_ssize_t>((high - low) * fraction)
    put_in_order(keys + low, slots + low, keys + middle, slots + middle)
    put_in_order(keys + middle, slots + middle, keys + high, slots + high)
    put_in_order(keys + low, slots + low, keys + middle, slots + middle)
    cdef word* up_stops = space.spare
    cdef word* down_stops = space.ordered + 1
    cdef vint own, places, pivot = splat(keys[middle])
    cdef unsigned int inside, lanes
    space.ordered[0] = low
    for i in range(vectors_for(high - low - 1)):
        own = load(keys + low + 1 + i * LANES)
        places = lane_numbers() + <word>(low + 1 + i * LANES)
        inside = low_bits(min(high - low - 1 - i * LANES, <Py_ssize_t>LANES))
        lanes = inside & ~lanes_above(pivot, own)
        compress(up_stops, places, lanes)
        up_stops += count_lanes(lanes)
        lanes = inside & ~lanes_above(own, pivot)
        compress(down_stops, places, lanes)
        down_stops += count_lanes(lanes)
    up_stops[0] = high
    up_stops, down_stops = space.spare, down_stops - 1
    cdef Py_ssize_t up = up_stops[0], down = down_stops[0], next_up, next_down
    while up <= down:
        up_stops, down_stops = up_stops + 1, down_stops - 1
        next_up, next_down = up_stops[0], down_stops[0]
        keys[up], keys[down], slots[up], slots[down] = keys[down], keys[up], slots[down], slots[up]
        low, high, up, down = up, down, next_up, next_down
    # A scan also stops at the last pair that was swapped, though never without moving.
    return Range(min(up, max(high, low + 1)), max(down, min(low, high - 1)))


cdef inline void r_order(SortSpace* space, Py_ssize_t count, int key_bits, Py_ssize_t needed) noexcept nogil:
    """Fill `space.ordered` with the slots of `space.keys` in R's order, at least for the first `needed`.

    The keys must be below 2^31, and are spoiled.
    """
    cdef Range waiting[64]  # The longer part waits, so this is never outgrown.
    cdef Range parts, left, right, current = Range(0, count - 1)
    cdef double fraction = 0.375
    cdef Py_ssize_t i, depth = 0, stop = count
    cdef bint fresh = True, left_first
    for i in range(vectors_for(count)):
        store(space.slots + i * LANES, lane_numbers() + <word>(i * LANES))
    while count > 1:
        if fresh:
            fraction += 0.0390625 if fraction < 0.5898437 else -0.21875
        parts = partition_range(space, current, fraction)
        left, right = Range(current.low, parts.high), Range(parts.low, current.high)
        left_first = left.high - left.low <= right.high - right.low
        if right.low >= needed:
            stop, right.high = min(stop, right.low), right.low
        for i in range(2):
            waiting[depth] = current = left if left_first == <bint>i else right
            depth += current.high - current.low >= (SHORTEST_PARTITIONED - 1 if current.low else 1)
        if depth == 0:
            break
        depth -= 1
        current = waiting[depth]
        fresh = current.high < SHORTEST_PARTITIONED - 1
    cdef word slot_mask = order_slots(space, stop, key_bits)
    for i in range(stop):
        space.ordered[i] = space.slots[space.ordered[i] & slot_mask]


cdef inline void rank_few(const double* values, int count, word* ranks) noexcept nogil:
    """Give up to MAX_RANKED values keys that compare as they do. `values` is read to the end of a vector."""
    cdef double counts[MAX_RANKED]
    cdef vdouble own, smaller
    cdef Py_ssize_t i, j
    for i in range(double_vectors_for(count)):
        own, smaller = load_doubles(values + i * DOUBLES), splat_double(0)
        for j in range(count):
            smaller = add_where(where_above(own, splat_double(values[j])), smaller, splat_double(1))
        store_doubles(counts + i * DOUBLES, smaller)
    for i in range(count):
        ranks[i] = <int>counts[i]
