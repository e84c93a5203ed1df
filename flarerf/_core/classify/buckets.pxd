"""Sparing a large node most of its sorting.

Rows are counted into buckets by their column's bins. The counts give the gain at each bucket's edges and
a ceiling on the gain inside it. A bucket whose ceiling is below an earlier edge, or below the leader, holds
no gap that could win or draw, so only the other buckets' rows are sorted and screened.

With shares p of the classes, the gain of a gap is  sum((left_k - p_k * left)^2) * (1/left + 1/right).
"""
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from flarerf._core.classify.entries cimport Entries
from flarerf._core.classify.scan cimport Search
from flarerf._core.classify.screen cimport MAX_SUMMED_CLASSES, Screen, running_sum
from flarerf._core.memory cimport take
from flarerf._core.partition cimport Lanes, count_chosen, keep_chosen
from flarerf._core.table cimport BINS
from flarerf._core.vector cimport (
    AHEAD, LANES, bit_length, bits_of, from_bits, lanes_above, lanes_in_set, last_lane, load, low_bits, lowest_bit,
    maximum, minimum, multiply_add, prefix_maximum, splat, splat_float, store, to_float, vectors_for, vfloat, vint,
    word,
)

cdef enum:
    MIN_BINNED_ROWS = 128

cdef struct Buckets:
    int count
    int shift         # from a bin to its bucket
    float shares[8]
    float margin      # covers all rounding, here and in R
    word* of_row      # per row of the node: its payload, above its bucket
    word* draws       # classes x BINS: in each bucket
    word* running     # classes x BINS: up to and including each bucket
    word open[16]     # the set of buckets that must be searched


cdef inline int make_buckets(Buckets* buckets, Py_ssize_t rows, list arena) except -1:
    buckets.of_row = <word*>take(arena, rows, sizeof(word))
    buckets.draws = <word*>take(arena, MAX_SUMMED_CLASSES * BINS, sizeof(word))
    buckets.running = <word*>take(arena, MAX_SUMMED_CLASSES * BINS, sizeof(word))
    return 0


cdef inline void begin_buckets(Buckets* buckets, const Screen* screen, const Search* search) noexcept nogil:
    cdef int k
    buckets.shift = min(max(12 - bit_length(search.size), 0), 4)
    buckets.count = BINS >> buckets.shift
    buckets.margin = (screen.slack + 128) * 1.2e-7 * search.weight
    for k in range(search.entries.classes.count):
        buckets.shares[k] = search.totals[k] / search.weight


cdef inline void count_into_buckets(
    Buckets* buckets, const Entries* entries, const uint8_t* bins, const word* block, Py_ssize_t size
) noexcept nogil:
    cdef int k, shift = buckets.shift, payload_bits = entries.payload_bits, slot_bits = entries.class_bits + 8
    cdef word slot_mask = low_bits(slot_bits), payload_mask = entries.payload_mask
    cdef word* of_row = buckets.of_row
    cdef word* draws = buckets.draws
    cdef word items[AHEAD]
    cdef Py_ssize_t i, j
    for i in range(size):
        of_row[i] = bins[block[i] >> payload_bits]
    for i in range(vectors_for(size)):
        store(of_row + i * LANES, load(of_row + i * LANES) >> shift | (load(block + i * LANES) & payload_mask) << 8)
    for j in range(AHEAD):
        of_row[size + j] = 0
    for k in range(entries.classes.count):
        for i in range(vectors_for(buckets.count)):
            store(draws + k * BINS + i * LANES, splat(0))
    for i in range((size + AHEAD - 1) // AHEAD):
        for j in range(AHEAD):
            items[j] = of_row[i * AHEAD + j]
        for j in range(AHEAD):
            draws[items[j] & slot_mask] += items[j] >> slot_bits


cdef inline vfloat larger(vfloat a, vfloat b) noexcept nogil:
    """Of numbers that are not negative."""
    return from_bits(maximum(bits_of(a), bits_of(b)))


cdef inline vfloat smaller(vfloat a, vfloat b) noexcept nogil:
    return from_bits(minimum(bits_of(a), bits_of(b)))


cdef inline bint open_buckets(Buckets* buckets, const Screen* screen, const Search* search) noexcept nogil:
    """Find the buckets that must be searched; false if there are none."""
    cdef int k, classes = search.entries.classes.count
    cdef Py_ssize_t i, at
    cdef float top
    memcpy(&top, &screen.top, sizeof(top))
    cdef vint to_beat = bits_of(splat_float(max(top - search.squares / search.weight, 0.0)))
    cdef vint carried[MAX_SUMMED_CLASSES]
    cdef vint own, through, inside, rising
    cdef vfloat weight = splat_float(search.weight), one = splat_float(1)
    cdef vfloat width, left, right, added, start, lowest, highest, squares, most_squares, ceiling
    cdef unsigned int lanes, any_lanes = 0
    memset(buckets.open, 0, sizeof(buckets.open))
    for k in range(classes):
        carried[k] = splat(0)
    for i in range(vectors_for(buckets.count)):
        inside = through = splat(0)
        for k in range(classes):
            at = k * BINS + i * LANES
            own = running_sum(load(buckets.draws + at), carried + k)
            store(buckets.running + at, own)
            inside += load(buckets.draws + at)
            through += own
        width, left = to_float(inside), to_float(through - inside)
        right = weight - left
        squares = most_squares = splat_float(0)
        for k in range(classes):
            own = load(buckets.draws + k * BINS + i * LANES)
            added = to_float(own)
            start = to_float(load(buckets.running + k * BINS + i * LANES) - own) - left * buckets.shares[k]
            highest = start + (added - added * buckets.shares[k])
            lowest = start - (width - added) * buckets.shares[k]
            squares = multiply_add(start, start, squares)
            most_squares += larger(lowest * lowest, highest * highest)
        rising = prefix_maximum(bits_of(squares * weight / larger(left * right, weight - one)))
        # Near either end the first form is far too high, but no side gains more than twice its weight.
        ceiling = smaller(most_squares / larger(left, one), (left + width) + (left + width))
        ceiling += smaller(most_squares / larger(right - width, one), right + right)
        lanes = lanes_above(bits_of(ceiling + buckets.margin), maximum(rising, to_beat))
        to_beat = maximum(to_beat, last_lane(rising))
        buckets.open[i * LANES // 32] |= lanes << (i * LANES % 32)
        any_lanes |= lanes
    return any_lanes != 0


cdef inline Py_ssize_t rows_in_open_buckets(
    const Buckets* buckets, const word* block, Py_ssize_t size, Lanes* chosen, word* kept
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(vectors_for(size)):
        chosen[i] = lanes_in_set(load(buckets.of_row + i * LANES) & 255u, buckets.open, BINS)
    keep_chosen(block, chosen, size, kept, NULL)
    return count_chosen(chosen, size)


cdef inline int next_bucket(const Buckets* buckets, int bucket, bint is_open) noexcept nogil:
    """The first bucket from here on that is open, or shut; `buckets.count` if there is none."""
    cdef word rest
    while bucket < buckets.count:
        rest = (buckets.open[bucket // 32] if is_open else ~buckets.open[bucket // 32]) >> (bucket % 32)
        if rest:
            return min(bucket + lowest_bit(rest), buckets.count)
        bucket = (bucket | 31) + 1
    return buckets.count
