"""Handing a node's rows to its children, in order. Each function may write a vector past either child."""
from libc.stdint cimport uint64_t

from flarerf._core.classify.entries cimport MAX_NUMBERED_ROWS, NUMBER_SHIFT, Entries, row_shift
from flarerf._core.vector cimport (
    LANES, compress, count_lanes, lanes_in_set, load, low_bits, specialised, vectors_for, vint, word,
)

cdef enum:
    SET_WORDS = 16  # MAX_NUMBERED_ROWS bits


cdef inline specialised sift(
    const word* block, Py_ssize_t count, const word* members, int set_size, word* inside, word* outside,
    bint both,
) noexcept nogil:
    """Every list of the block keeps the same number of rows, so all are split in one sweep."""
    cdef word local_members[SET_WORDS]  # a copy that the stores below cannot touch
    cdef Py_ssize_t i
    cdef vint words
    cdef unsigned int chosen
    cdef int taken
    for i in range(SET_WORDS):
        local_members[i] = members[i]
    for i in range(vectors_for(count)):
        words = load(block + i * LANES)
        chosen = lanes_in_set(words >> NUMBER_SHIFT, local_members, set_size)
        taken = count_lanes(chosen)
        compress(inside, words, chosen)
        inside += taken
        if both:
            compress(outside, words, chosen ^ low_bits(LANES))
            outside += LANES - taken


cdef inline void split_presorted(
    const Entries* entries, const word* block, Py_ssize_t size, const word* ordered, Py_ssize_t left_size,
    word* left, word* right,
) noexcept nogil:
    """One of `left` and `right` may be NULL, for a leaf, which needs no rows."""
    cdef word members[SET_WORDS]
    cdef Py_ssize_t i, marked = left_size
    cdef word number, flip = 0
    cdef word* inside = left
    cdef word* outside = right
    if 2 * left_size > size:  # list the smaller side
        ordered += left_size
        marked = size - left_size
        inside, outside = right, left
    if inside == NULL:
        inside, outside = outside, inside
        flip = 0xffffffffu
    for i in range(SET_WORDS):
        members[i] = flip
    for i in range(marked):
        number = (ordered[i] >> NUMBER_SHIFT) % MAX_NUMBERED_ROWS
        members[number // 32] ^= 1u << (number % 32)
    size *= entries.lists
    if entries.bag_rows > 256 and outside == NULL:
        sift(block, size, members, 512, inside, outside, False)
    elif entries.bag_rows > 256:
        sift(block, size, members, 512, inside, outside, True)
    elif outside == NULL:
        sift(block, size, members, 256, inside, outside, False)
    else:
        sift(block, size, members, 256, inside, outside, True)


cdef inline Py_ssize_t split_by_key(
    const Entries* entries, const word* block, Py_ssize_t size, const word* keys, word first_right_key,
    uint64_t left_levels, word* left, word* right,
) noexcept nogil:
    """Rows go left if their key is below `first_right_key` or, where that is 0, in `left_levels`."""
    cdef int shift = row_shift(entries)
    cdef Py_ssize_t i, left_size = 0
    cdef word item, key
    for i in range(size):
        item = block[i]
        key = keys[item >> shift]
        left[left_size] = item
        right[i - left_size] = item
        left_size += key < first_right_key if first_right_key else (left_levels >> key) & 1 != 0
    return left_size
