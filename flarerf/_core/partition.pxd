"""Dealing a list of words into two, in order.

Either output may be NULL, for words that are not wanted, and may be written a vector past its end.
"""
from libc.stdint cimport uint16_t

from flarerf._core.vector cimport (
    LANES, compress, count_lanes, gather, lanes_above, lanes_in_set, load, low_bits, specialised, splat, store,
    vectors_for, vint, word,
)

ctypedef uint16_t Lanes  # one bit per lane of a vector

cdef enum:
    SMALL_SET = 512  # a set of this many numbers fits vector registers
    SMALL_SET_WORDS = 16

# Which words go inside: those marked, or those in a small set.
cdef struct Choice:
    const Lanes* marks
    const word* members
    int shift


cdef inline void toggle(word* members, word number) noexcept nogil:
    members[number // 32] ^= 1u << (number % 32)


cdef inline specialised deal(
    const word* words, Py_ssize_t count, Choice choice, int set_size, word* inside, word* outside, bint keep_inside,
    bint keep_outside,
) noexcept nogil:
    cdef word members[SMALL_SET_WORDS]  # a copy that the stores below cannot touch
    cdef Py_ssize_t i
    cdef unsigned int lanes
    cdef vint v
    cdef word item, number, member
    if set_size:
        for i in range(SMALL_SET_WORDS // LANES):
            store(members + i * LANES, load(choice.members + i * LANES))
    if set_size and LANES == 4:  # without a vector compress, one word at a time is quicker
        for i in range(count):
            item = words[i]
            number = (item >> choice.shift) % SMALL_SET
            member = (members[number // 32] >> (number % 32)) & 1
            if keep_inside:
                inside[0] = item
                inside += member
            if keep_outside:
                outside[0] = item
                outside += 1 - member
        return
    for i in range(vectors_for(count)):
        v = load(words + i * LANES)
        lanes = lanes_in_set(v >> choice.shift, members, set_size) if set_size else choice.marks[i]
        if keep_inside:
            compress(inside, v, lanes)
            inside += count_lanes(lanes)
        if keep_outside:
            compress(outside, v, lanes ^ low_bits(LANES))
            outside += LANES - count_lanes(lanes)


cdef inline specialised deal_wanted(
    const word* words, Py_ssize_t count, Choice choice, int set_size, word* inside, word* outside
) noexcept nogil:
    if outside == NULL:
        deal(words, count, choice, set_size, inside, outside, True, False)
    elif inside == NULL:
        deal(words, count, choice, set_size, inside, outside, False, True)
    else:
        deal(words, count, choice, set_size, inside, outside, True, True)


cdef inline void keep_chosen(
    const word* words, const Lanes* chosen, Py_ssize_t count, word* inside, word* outside
) noexcept nogil:
    deal_wanted(words, count, Choice(chosen, NULL, 0), 0, inside, outside)


cdef inline void keep_members(
    const word* words, Py_ssize_t count, int shift, const word* members, Py_ssize_t size, Lanes* room, word* inside,
    word* outside,
) noexcept nogil:
    """Inside go the words whose number, from `shift` up, is in a set of bits below `size`.

    Up to SMALL_SET, higher bits are ignored and `room` is not needed. Beyond it, even the words just past
    `count` must be numbers below `size`.
    """
    cdef Py_ssize_t i
    cdef vint numbers
    if size <= SMALL_SET // 2:
        deal_wanted(words, count, Choice(NULL, members, shift), SMALL_SET // 2, inside, outside)
    elif size <= SMALL_SET:
        deal_wanted(words, count, Choice(NULL, members, shift), SMALL_SET, inside, outside)
    else:
        # A sweep of its own, since gathers stall behind stores whose addresses wait on the gather before.
        for i in range(vectors_for(count)):
            numbers = load(words + i * LANES) >> shift
            room[i] = lanes_above(splat(0), gather(members, numbers >> 5) << (~numbers & 31u))
        keep_chosen(words, room, count, inside, outside)


cdef inline Py_ssize_t keep_flagged(const word* words, const word* flags, Py_ssize_t count, word* kept) noexcept nogil:
    """Returns how many were kept. The flags must be zero from `count` to the end of its vector."""
    cdef Py_ssize_t i, total = 0
    cdef unsigned int lanes
    for i in range(vectors_for(count)):
        lanes = lanes_above(load(flags + i * LANES), splat(0))
        compress(kept + total, load(words + i * LANES), lanes)
        total += count_lanes(lanes)
    return total


cdef inline Py_ssize_t count_chosen(Lanes* chosen, Py_ssize_t count) noexcept nogil:
    """Also unmarks whatever lies past `count`."""
    cdef Py_ssize_t i, last = vectors_for(count) - 1, total = 0
    chosen[last] &= low_bits(count - last * LANES)
    for i in range(last + 1):
        total += count_lanes(chosen[i])
    return total
