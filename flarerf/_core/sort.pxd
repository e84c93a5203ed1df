"""Fast sorts of 32-bit words that hold a key above a payload, for when the order of ties is free."""
from libc.string cimport memcpy, memset

from flarerf._core.vector cimport (
    LANES, bit_length, blend, load, low_bits, maximum, minimum, splat, store, swap_lanes, vectors_for, vint,
    word,
)

cdef enum:
    DIGIT_BITS = 11  # the counters of one radix pass stay in the first-level cache
    NETWORK_VECTORS = 32


cdef inline vint exchange(vint v, int flip, int upper_bit) noexcept nogil:
    cdef vint partner = swap_lanes(v, flip)
    return blend(minimum(v, partner), maximum(v, partner), upper_bit)


cdef inline vint finish_bitonic(vint v) noexcept nogil:
    if LANES > 8:
        v = exchange(v, 8, 8)
    if LANES > 4:
        v = exchange(v, 4, 4)
    return exchange(exchange(v, 2, 2), 1, 1)


cdef inline vint sort_lanes(vint v) noexcept nogil:
    v = exchange(exchange(exchange(v, 1, 1), 3, 2), 1, 1)
    if LANES > 4:
        v = exchange(exchange(exchange(v, 7, 4), 2, 2), 1, 1)
    if LANES > 8:
        v = exchange(exchange(exchange(exchange(v, 15, 8), 4, 4), 2, 2), 1, 1)
    return v


cdef inline void network_sort(word* source, word* target, Py_ssize_t count) noexcept nogil:
    """A bitonic network in which every exchange ascends, so vectors past the end can be left out."""
    cdef Py_ssize_t vectors = vectors_for(count), run = 1, step, low, high
    cdef vint a, b
    store(source + count, splat(0xffffffffu))
    for low in range(vectors):
        store(target + low * LANES, sort_lanes(load(source + low * LANES)))
    while run < vectors:
        high = run
        while high < vectors:
            low = high ^ (2 * run - 1)
            a = load(target + low * LANES)
            b = swap_lanes(load(target + high * LANES), LANES - 1)
            store(target + low * LANES, minimum(a, b))
            store(target + high * LANES, maximum(a, b))  # left reversed, which later steps do not mind
            high = (high + 1) | run
        step = run >> 1
        while step:
            high = step
            while high < vectors:
                a = load(target + (high - step) * LANES)
                b = load(target + high * LANES)
                store(target + (high - step) * LANES, minimum(a, b))
                store(target + high * LANES, maximum(a, b))
                high = (high + 1) | step
            step >>= 1
        for low in range(vectors):
            store(target + low * LANES, finish_bitonic(load(target + low * LANES)))
        run *= 2


cdef inline void radix_pass(
    const word* source, word* target, Py_ssize_t count, int shift, int bits
) noexcept nogil:
    cdef word starts[1 << DIGIT_BITS]
    cdef word mask = low_bits(bits), total = 0, size, item
    cdef Py_ssize_t i
    memset(starts, 0, sizeof(word) << bits)
    for i in range(count):
        starts[(source[i] >> shift) & mask] += 1
    for i in range(1 << bits):
        size = starts[i]
        starts[i] = total
        total += size
    for i in range(count):
        item = source[i]
        size = starts[(item >> shift) & mask]
        starts[(item >> shift) & mask] = size + 1
        target[size] = item


cdef inline int digit_width(int key_bits, int widest) noexcept nogil:
    """The width that covers a key in the fewest and most even digits."""
    cdef int digits = max((key_bits + widest - 1) // widest, 1)
    return (key_bits + digits - 1) // digits


cdef inline void radix_sort(
    word* source, word* target, Py_ssize_t count, int shift, int key_bits
) noexcept nogil:
    """Stable."""
    cdef int width = digit_width(key_bits, min(max(bit_length(count) - 1, 6), <int>DIGIT_BITS))
    cdef word* result = target
    while key_bits > 0:
        radix_pass(source, target, count, shift, min(width, key_bits))
        source, target = target, source
        shift += width
        key_bits -= width
    if source != result:
        memcpy(result, source, count * sizeof(word))


cdef inline void sort_words(
    word* source, word* target, Py_ssize_t count, int shift, int key_bits
) noexcept nogil:
    """Sort by the `key_bits` bits above `shift` into `target`, spoiling `source`."""
    if count <= LANES * NETWORK_VECTORS and (count <= 4 * LANES or key_bits > 6):
        network_sort(source, target, count)
    else:
        radix_sort(source, target, count, shift, key_bits)


cdef inline word order_slots(
    const word* keys, Py_ssize_t count, int key_bits, word* spare, word* ordered
) noexcept nogil:
    """Fill `ordered` with the slots of `keys` by rising key. Returns the mask that frees a slot of its key."""
    cdef int slot_bits = bit_length(count - 1), room = 32 - slot_bits, done = 0, width, bits
    cdef word slot_mask = low_bits(slot_bits), slot
    cdef Py_ssize_t i
    if key_bits <= room:
        for i in range(count):
            spare[i] = (keys[i] << slot_bits) | <word>i
        sort_words(spare, ordered, count, slot_bits, key_bits)
        return slot_mask
    # A key that does not fit beside its slot is sorted a piece at a time, lowest first.
    width = digit_width(key_bits, min(room, <int>DIGIT_BITS))
    for i in range(count):
        ordered[i] = i
    while done < key_bits:
        bits = min(room // width * width, key_bits - done)
        for i in range(count):
            slot = ordered[i] & slot_mask
            spare[i] = (keys[slot] >> done << slot_bits) | slot
        radix_sort(spare, ordered, count, slot_bits, bits)
        done += bits
    return slot_mask
