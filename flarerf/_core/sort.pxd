"""Fast sorts of 32-bit words that hold a key above a payload, for when the order of ties is free."""
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from flarerf._core.memory cimport allocate
from flarerf._core.vector cimport (
    LANES, READ_AHEAD, bit_length, blend, lane_numbers, load, low_bits, maximum, minimum, splat, store, swap_lanes,
    vectors_for, vint, word,
)

cdef enum:
    DIGIT_BITS = 11  # The counters of one radix pass stay in the first-level cache.
    GROUP = 4        # This many vectors are sorted together in registers.

ctypedef uint64_t Pair  # A key is in the upper half, and the slot that it came from in the lower.

ctypedef fused Sortable:
    word
    Pair

# Scratch space for sorting. The arrays of words have room for GROUP more vectors, which the network fills.
cdef struct SortSpace:
    word* keys
    word* spare
    word* ordered
    word* slots
    Pair* pairs
    Pair* spare_pairs


cdef inline int make_sort_space(SortSpace* space, Py_ssize_t count, list arena) except -1:
    space.keys = <word*>allocate(arena, count + GROUP * LANES, sizeof(word))
    space.spare = <word*>allocate(arena, count + GROUP * LANES, sizeof(word))
    space.ordered = <word*>allocate(arena, count + GROUP * LANES, sizeof(word))
    space.slots = <word*>allocate(arena, count + LANES, sizeof(word))
    space.pairs = <Pair*>allocate(arena, count + LANES, sizeof(Pair))
    space.spare_pairs = <Pair*>allocate(arena, count, sizeof(Pair))
    return 0


cdef inline Pair pair_of(word key, word slot) noexcept nogil:
    return (<Pair>key << 32) | slot


cdef inline vint exchange(vint v, int flip, int upper_bit) noexcept nogil:
    """One layer of a sorting network: lanes i and i ^ flip meet, and the one with `upper_bit` gets the larger."""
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


cdef inline word claim_place(word* next_free) noexcept nogil:
    next_free[0] += 1
    return next_free[0] - 1


cdef inline void radix_pass(
    const Sortable* source, Sortable* target, Py_ssize_t count, int shift, int bits
) noexcept nogil:
    cdef word starts[1 << DIGIT_BITS]
    cdef Sortable items[READ_AHEAD]
    cdef word places[4]
    cdef word mask = low_bits(bits), total = 0, size
    cdef Py_ssize_t i, j
    memset(starts, 0, sizeof(word) << bits)
    for i in range(count // READ_AHEAD):
        for j in range(READ_AHEAD):
            items[j] = source[READ_AHEAD * i + j]
        for j in range(READ_AHEAD):
            starts[(items[j] >> shift) & mask] += 1
    for i in range(count // READ_AHEAD * READ_AHEAD, count):
        starts[(source[i] >> shift) & mask] += 1
    for i in range(1 << bits):
        size = starts[i]
        starts[i] = total
        total += size
    for i in range(count // 4):
        for j in range(4):
            items[j] = source[4 * i + j]
        for j in range(4):
            places[j] = claim_place(starts + ((items[j] >> shift) & mask))
        for j in range(4):
            target[places[j]] = items[j]
    for i in range(count // 4 * 4, count):
        target[claim_place(starts + ((source[i] >> shift) & mask))] = source[i]


cdef inline int digit_width(int key_bits, int widest) noexcept nogil:
    """The width that covers a key in the fewest and most even digits."""
    cdef int digits = max((key_bits + widest - 1) // widest, 1)
    return (key_bits + digits - 1) // digits


cdef inline void radix_sort(
    Sortable* source, Sortable* target, Py_ssize_t count, int shift, int key_bits
) noexcept nogil:
    """A stable sort by the `key_bits` bits above `shift`, which spoils `source`."""
    cdef int width = digit_width(key_bits, min(max(bit_length(count) - 1, 6), <int>DIGIT_BITS))
    cdef Sortable* result = target
    while key_bits > 0:
        radix_pass(source, target, count, shift, min(width, key_bits))
        source, target = target, source
        shift += width
        key_bits -= width
    if source != result:
        memcpy(result, source, count * sizeof(Sortable))


cdef inline void sort_words(
    word* source, word* target, Py_ssize_t count, int shift, int key_bits
) noexcept nogil:
    """Sort by the `key_bits` bits above `shift` into `target`, spoiling `source`."""
    if count <= (LANES * LANES * 32 if key_bits > 8 else LANES * LANES * 2) // (8 if LANES == 4 else 1):
        network_sort(source, target, count)
    else:
        radix_sort(source, target, count, shift, key_bits)


cdef inline word order_slots(SortSpace* space, Py_ssize_t count, int key_bits) noexcept nogil:
    """Fill `space.ordered` with the slots of `space.keys` by rising key, equal keys in their first order.

    A slot may have its key above it, so this returns the mask that extracts it.
    """
    cdef int slot_bits = bit_length(count - 1)
    cdef const word* keys = space.keys
    cdef word* tagged = space.spare
    cdef Py_ssize_t i
    if key_bits + slot_bits <= 32:
        for i in range(vectors_for(count)):
            store(tagged + i * LANES, (load(keys + i * LANES) << slot_bits) | (lane_numbers() + <word>(i * LANES)))
        sort_words(tagged, space.ordered, count, slot_bits, key_bits)
        return low_bits(slot_bits)
    for i in range(count):
        space.spare_pairs[i] = pair_of(keys[i], i)
    radix_sort(space.spare_pairs, space.pairs, count, 32, key_bits)
    for i in range(count):
        space.ordered[i] = <word>space.pairs[i]
    return 0xffffffffu
