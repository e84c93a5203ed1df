"""Fast sorts of 32-bit words that hold a key above a payload, for when the order of ties is free."""
from libc.string cimport memcpy, memset

from flarerf._core.vector cimport (
    AHEAD, LANES, bit_length, blend, load, low_bits, maximum, minimum, splat, store, swap_lanes, vint, word,
)

cdef enum:
    DIGIT_BITS = 11  # the counters of one radix pass stay in the first-level cache
    GROUP = 4  # vectors that are sorted together in registers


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


cdef inline void order_pair(vint* low, vint* high, int flip) noexcept nogil:
    """A flipped `high` is left reversed, which later steps do not mind."""
    cdef vint a = low[0], b = swap_lanes(high[0], flip)
    low[0] = minimum(a, b)
    high[0] = maximum(a, b)


cdef inline void sort_two(const word* source, vint* v) noexcept nogil:
    v[0], v[1] = sort_lanes(load(source)), sort_lanes(load(source + LANES))
    order_pair(v, v + 1, LANES - 1)
    v[0], v[1] = finish_bitonic(v[0]), finish_bitonic(v[1])


cdef inline void finish_group(vint* v, word* target) noexcept nogil:
    cdef int i
    order_pair(v, v + 1, 0)
    order_pair(v + 2, v + 3, 0)
    for i in range(GROUP):
        store(target + i * LANES, finish_bitonic(v[i]))


cdef inline void order_groups(word* low, word* high, bint mirrored) noexcept nogil:
    cdef vint a, b
    cdef int i, partner
    for i in range(GROUP):
        partner = GROUP - 1 - i if mirrored else i
        a, b = load(low + i * LANES), load(high + partner * LANES)
        order_pair(&a, &b, LANES - 1 if mirrored else 0)
        store(low + i * LANES, a)
        store(high + partner * LANES, b)


cdef inline void network_sort(word* source, word* target, Py_ssize_t count) noexcept nogil:
    """A bitonic network in which every exchange ascends, so groups past the end can be left out."""
    cdef Py_ssize_t span = GROUP * LANES, groups = (count + span - 1) // span, run = 1, step, i, j
    cdef vint v[GROUP]
    for i in range(GROUP):
        store(source + count + i * LANES, splat(0xffffffffu))
    if count <= LANES:
        store(target, sort_lanes(load(source)))
        return
    if count <= 2 * LANES:
        sort_two(source, v)
        store(target, v[0])
        store(target + LANES, v[1])
        return
    for i in range(groups):
        sort_two(source + i * span, v)
        sort_two(source + i * span + 2 * LANES, v + 2)
        order_pair(v, v + 3, LANES - 1)
        order_pair(v + 1, v + 2, LANES - 1)
        finish_group(v, target + i * span)
    while run < groups:
        i = run
        while i < groups:
            order_groups(target + (i ^ (2 * run - 1)) * span, target + i * span, True)
            i = (i + 1) | run
        step = run // 2
        while step:
            i = step
            while i < groups:
                order_groups(target + (i - step) * span, target + i * span, False)
                i = (i + 1) | step
            step //= 2
        for i in range(groups):
            for j in range(GROUP):
                v[j] = load(target + i * span + j * LANES)
            order_pair(v, v + 2, 0)
            order_pair(v + 1, v + 3, 0)
            finish_group(v, target + i * span)
        run *= 2


cdef inline word take_place(word* next_free) noexcept nogil:
    next_free[0] += 1
    return next_free[0] - 1


cdef inline void radix_pass(
    const word* source, word* target, Py_ssize_t count, int shift, int bits
) noexcept nogil:
    cdef word starts[1 << DIGIT_BITS]
    cdef word items[AHEAD]
    cdef word places[4]
    cdef word mask = low_bits(bits), total = 0, size
    cdef Py_ssize_t i, j
    memset(starts, 0, sizeof(word) << bits)
    for i in range(count // AHEAD):
        for j in range(AHEAD):
            items[j] = source[AHEAD * i + j]
        for j in range(AHEAD):
            starts[(items[j] >> shift) & mask] += 1
    for i in range(count // AHEAD * AHEAD, count):
        starts[(source[i] >> shift) & mask] += 1
    for i in range(1 << bits):
        size = starts[i]
        starts[i] = total
        total += size
    for i in range(count // 4):
        for j in range(4):
            items[j] = source[4 * i + j]
        for j in range(4):
            places[j] = take_place(starts + ((items[j] >> shift) & mask))
        for j in range(4):
            target[places[j]] = items[j]
    for i in range(count // 4 * 4, count):
        target[take_place(starts + ((source[i] >> shift) & mask))] = source[i]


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
    if count <= (LANES * LANES * 32 if key_bits > 8 else LANES * LANES * 2) // (8 if LANES == 4 else 1):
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
