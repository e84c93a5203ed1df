"""The vector search: it gives the plain search's result and draws, but scores few gaps exactly.

All gaps are first scored in single precision. Positive floats order as their bits do, so a score is
kept as bits and `slack`, twice the most that any score can be out, is counted in units of the last
place. A gap more than `slack` above all before it is a record and just uses a draw; one more than
`slack` below is out; only the few in between are scored exactly.
"""
from libc.math cimport rint
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from flarerf._core.classify.entries cimport PLAIN, Entries
from flarerf._core.classify.scan cimport Search, lead_with, score_at, score_leader
from flarerf._core.contest cimport SINGLE, wins
from flarerf._core.memory cimport take
from flarerf._core.stream cimport Stream, skip
from flarerf._core.vector cimport (
    LANES, all_if_equal, all_if_less, bits_of, count_bits, lane_numbers, lanes_above, last_lane, leading_zeros,
    load, low_bits, lowest_bit, maximum, move_up, multiply_add, prefix_maximum, prefix_sum, shift_or_zero,
    specialised, splat, splat_float, store, to_float, vectors_for, vfloat, vint, word,
)

cdef enum:
    MAX_SCREENED_CLASSES = 8
    MIN_SCREENED_ROWS = 5  # smaller nodes are mostly ties

cdef struct Screen:
    bint usable
    bint weighted   # some class weight is not 1 even in single precision
    double lightest_weight
    float weights[8]
    float counts[8]  # the node's draws per class
    int field_bits   # the width that holds any of those counts
    word slack
    word top         # the highest score of the node so far
    word* scores     # per gap; 0 between tied values


cdef inline int make_screen(Screen* screen, const Entries* entries, Py_ssize_t rows, list arena) except -1:
    cdef int k
    screen.scores = <word*>take(arena, rows, sizeof(word))
    screen.usable = entries.classes.count <= MAX_SCREENED_CLASSES
    screen.weighted = False
    screen.lightest_weight = 1
    for k in range(MAX_SCREENED_CLASSES):
        screen.counts[k] = 0
        screen.weights[k] = entries.classes.weights[k] if k < entries.classes.count else 1
        screen.weighted |= screen.weights[k] != 1
        screen.lightest_weight = min(screen.lightest_weight, screen.weights[k])
    # R passes over gaps with under 1e-5 on a side, which only the plain search checks.
    screen.usable &= screen.lightest_weight > 1e-3
    return 0


cdef inline bint begin_screen(Screen* screen, const Search* search) noexcept nogil:
    """Prepare for a node; false if it needs the plain search."""
    cdef const Entries* entries = search.entries
    if search.size < MIN_SCREENED_ROWS or not screen.usable or entries.layout == PLAIN:
        return False
    cdef int k, classes = entries.classes.count
    cdef float most = 0
    for k in range(classes):
        screen.counts[k] = rint(search.totals[k] / entries.classes.weights[k]) if screen.weighted \
            else search.totals[k]
        most = max(most, screen.counts[k])
    # A score takes at most 12 roundings with up to four unit weights, and 32 otherwise.
    cdef double slack = 64 if screen.weighted or classes > 4 else 24
    if not entries.classes.whole:
        # R's own running sums drift from the true score by up to 16 eps * rows * weight^2 / lightest,
        # and a score is at least weight / classes.
        slack += 1 + 6e-8 * (search.size + entries.most_repeats) * search.weight * classes / screen.lightest_weight
    screen.slack = <word>min(slack, 1e5)
    screen.top = screen.slack + 1
    screen.field_bits = 8 if most < 256 else 16 if most < 65536 else 32
    return slack < 1e5 and most < 1 << 22


cdef inline specialised score_gaps(
    const Screen* screen, const Search* search, const word* ordered, vint* highest,
    int classes, int field_bits, bint weighted,
) noexcept nogil:
    """Class counts travel as fields of a word, so that one prefix sum serves several classes."""
    cdef int fields = 32 // field_bits, k
    cdef int class_bits = search.entries.class_bits, key_shift = search.entries.key_shift
    cdef word payload_mask = search.entries.payload_mask
    cdef word* scores = screen.scores
    cdef Py_ssize_t i, gaps = search.size - 1
    cdef vint carried[MAX_SCREENED_CLASSES]
    cdef vfloat counts[MAX_SCREENED_CLASSES]
    cdef vint entry, repeats, place, running, score, packed = splat(0), top = splat(0)
    cdef vint remaining = splat(gaps) - lane_numbers()
    cdef vfloat left, right, left_squares, right_squares, left_weight, right_weight, all_draws = splat_float(0)
    for k in range(classes):
        carried[k] = splat(0)
        counts[k] = splat_float(screen.counts[k])
        all_draws += counts[k]
    for i in range(vectors_for(gaps)):
        entry = load(ordered + i * LANES)
        repeats = (entry & payload_mask) >> class_bits
        place = (entry & low_bits(class_bits)) * <word>field_bits
        left_squares = right_squares = left_weight = right_weight = splat_float(-0.0)
        for k in range(classes):
            if k % fields == 0:
                running = prefix_sum(shift_or_zero(repeats, place - <word>(k * field_bits)))
                packed = running + carried[k]
                carried[k] += last_lane(running)
            left = to_float((packed >> (k % fields * field_bits)) & low_bits(field_bits))
            right = counts[k] - left
            if weighted:
                left *= screen.weights[k]
                right *= screen.weights[k]
                right_weight += right
            left_squares = multiply_add(left, left, left_squares)
            right_squares = multiply_add(right, right, right_squares)
            left_weight += left
        if not weighted:
            right_weight = all_draws - left_weight
        score = bits_of(
            multiply_add(left_squares, right_weight, right_squares * left_weight) / (left_weight * right_weight)
        )
        score &= ~all_if_equal((entry ^ load(ordered + i * LANES + 1)) >> key_shift, splat(0))
        score &= all_if_less(splat(0), remaining)
        remaining -= <word>LANES
        store(scores + i * LANES, score)
        top = maximum(top, score)
    highest[0] = top


cdef inline bint has_contender(const Screen* screen, const Search* search, const word* ordered) noexcept nogil:
    cdef int classes = search.entries.classes.count
    cdef vint highest
    if screen.weighted or classes > 4 or screen.field_bits == 32:
        if classes == 2:
            score_gaps(screen, search, ordered, &highest, 2, 32, True)
        elif classes <= 4:
            score_gaps(screen, search, ordered, &highest, 4, 32, True)
        else:
            score_gaps(screen, search, ordered, &highest, 8, 32, True)
    elif classes == 2:
        score_gaps(screen, search, ordered, &highest, 2, 16, False)
    elif screen.field_bits == 8:
        score_gaps(screen, search, ordered, &highest, 4, 8, False)
    else:
        score_gaps(screen, search, ordered, &highest, 4, 16, False)
    return lanes_above(highest, splat(screen.top - screen.slack - 1)) != 0


cdef inline void take_records(
    Search* search, int column, const word* ordered, Py_ssize_t first_gap, uint64_t records, Stream* stream
) noexcept nogil:
    if records:
        skip(stream, count_bits(records))
        lead_with(search, column, ordered, first_gap + 64 - leading_zeros(records))
        search.contest.turns = 2
        search.scored = False


cdef inline void screen_column(
    Screen* screen, Search* search, int column, const word* ordered, Stream* stream
) noexcept nogil:
    if not has_contender(screen, search, ordered):
        return
    cdef Py_ssize_t start = 0, i, gaps = search.size - 1, left_size
    cdef vint scores, rising, before, top = splat(screen.top), slack = splat(screen.slack)
    cdef uint64_t records, close, earlier
    search.contest.turns = 1
    search.cursor = NULL
    while start < gaps:
        records = close = 0
        for i in range(vectors_for(min(gaps - start, 64))):
            scores = load(screen.scores + start + i * LANES)
            rising = prefix_maximum(scores)
            before = maximum(move_up(rising, splat(0), 1), top)
            top = maximum(top, last_lane(rising))
            records |= <uint64_t>lanes_above(scores, before + slack) << (i * LANES)
            close |= <uint64_t>lanes_above(scores + slack + 1u, before) << (i * LANES)
        close &= ~records
        while close:
            earlier = (close - 1) & ~close
            take_records(search, column, ordered, start, records & earlier, stream)
            records &= ~earlier
            score_leader(search)
            left_size = start + lowest_bit(close) + 1
            if wins(&search.contest, score_at(search, ordered, left_size), stream, SINGLE):
                lead_with(search, column, ordered, left_size)
            close &= close - 1
        take_records(search, column, ordered, start, records, stream)
        start += 64
    memcpy(&screen.top, &top, sizeof(word))
